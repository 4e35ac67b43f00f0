package retry

import (
	"cmp"
	"errors"
	"math"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/ratelimit"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/throttle"
)

// Options has the fields of retryable.Policy, where they are documented. This
// package cannot import that one, so callers convert:
//
//	retry.Options[retryable.Windows](p).Policy()
type Options[W ~windows] struct {
	Timeout            time.Duration
	AttemptTimeout     time.Duration
	MaxAttempts        int
	MinDelay, MaxDelay time.Duration
	For                W
	VerifyFor          time.Duration
	Rules              classify.Rules
	VerifyFirst        bool
	Throttle           *throttle.Throttle
}

// windows has the fields of retryable.Windows.
type windows = struct{ Busy, Throttled, Transient, Propagating, Outdated, NotFound time.Duration }

// A Policy is Options that have been checked.
type Policy struct {
	// Caller makes one attempt, with the AttemptTimeout, and the Rules followed by the Throttle's.
	Caller outcome.Caller

	timeout     time.Duration
	maxAttempts int
	delays      delays
	windows     windows
	verifyFor   time.Duration
	verifyFirst bool
	throttle    *throttle.Throttle
	ownRules    classify.Rules // without the Throttle's
}

// Policy returns o with its defaults, or an error that names the first invalid field.
func (o Options[W]) Policy() (Policy, error) {
	d, ordered := newDelays(o.MinDelay, o.MaxDelay)
	switch {
	case o.Timeout < 0:
		return Policy{}, tag.Misuse("retryable: Policy.Timeout is negative")
	case o.AttemptTimeout < 0:
		return Policy{}, tag.Misuse("retryable: Policy.AttemptTimeout is negative")
	case o.MaxAttempts < 0:
		return Policy{}, tag.Misuse("retryable: Policy.MaxAttempts is negative")
	case !ordered:
		return Policy{}, tag.Misuse("retryable: Policy.MinDelay (%v) is more than MaxDelay (%v)", o.MinDelay, o.MaxDelay)
	}
	return Policy{
		Caller:      outcome.Caller{Rules: ratelimit.Of(o.Throttle).Rules(o.Rules), Timeout: o.AttemptTimeout},
		timeout:     o.Timeout,
		maxAttempts: o.MaxAttempts,
		delays:      d,
		windows:     windows(o.For),
		verifyFor:   clock.Or(o.VerifyFor, 30*time.Second),
		verifyFirst: o.VerifyFirst,
		throttle:    o.Throttle,
		ownRules:    o.Rules,
	}, nil
}

// ForPolls returns p for the polls of an operation that was accepted.
func (p Policy) ForPolls() Policy {
	p.windows.Outdated, p.windows.NotFound = 0, 0
	// Giving up would leave the operation running, and two faults an hour apart are not an outage.
	p.windows.Transient = cmp.Or(p.windows.Transient, forever)
	return p
}

const forever = time.Duration(math.MaxInt64)

// Window is how long errors of kind k are retried. 0: not at all.
func (p Policy) Window(k classify.Kind) time.Duration {
	switch w := p.windows; k {
	case classify.Busy:
		return clock.Or(w.Busy, forever)
	case classify.Throttled:
		return clock.Or(w.Throttled, forever)
	case classify.Transient:
		return clock.Or(w.Transient, 5*time.Minute)
	case classify.Propagating:
		return clock.Or(w.Propagating, 2*time.Minute)
	case classify.Outdated:
		return clock.Or(w.Outdated, 0)
	case classify.NotFound:
		return clock.Or(w.NotFound, 0)
	default:
		return 0
	}
}

// retries reports whether p ever retries err, of which v is the verdict.
func (p Policy) retries(err error, v classify.Verdict) bool {
	var permanent *backoff.PermanentError
	return p.Window(v.Kind) > 0 && !v.Final && !errors.As(err, &permanent)
}

func (p Policy) isLastAttempt(attempt int) bool { return p.maxAttempts > 0 && attempt >= p.maxAttempts }

// Next is retryable.Policy.Next.
func (p Policy) Next(err error, attempt int) (time.Duration, bool) {
	v := p.Caller.Rules.Of(err)
	attempt = max(attempt, 1)
	if !p.retries(err, v) || p.isLastAttempt(attempt) {
		return 0, false
	}
	left := min(p.Window(v.Kind), clock.Or(p.timeout, forever))
	if left != forever {
		left -= p.delays.sumBefore(attempt)
	}
	if left <= 0 || v.RetryAfter > left {
		return 0, false
	}
	return max(p.delays.pause(attempt), clock.Spread(v.RetryAfter, left)), true
}
