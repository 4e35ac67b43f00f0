package retryable

import (
	"errors"
	"math"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/tag"
)

// A Policy says what is retried, how often and for how long. The zero value
// suits most cloud calls. A negative delay or window means "not at all".
type Policy struct {
	Timeout        time.Duration // for all attempts. 0: the context's deadline or, without one, an hour
	AttemptTimeout time.Duration // 0: no limit of its own. Its expiry is Transient and Ambiguous
	MaxAttempts    int           // 0: no limit
	// MinDelay and MaxDelay bound the pause, which doubles and is jittered.
	// 0: 0.5 s and 30 s. An error's RetryAfter is a floor, even above MaxDelay.
	MinDelay, MaxDelay time.Duration
	For                Windows
	VerifyFor          time.Duration  // how long "it did not happen" must hold to be believed. 0: 30 s
	Rules              classify.Rules // tried before the built-in ones
}

// Windows says how long each kind is retried, from its first sighting. Kinds
// that are not listed are never retried.
type Windows struct {
	Busy, Throttled time.Duration // 0: until Timeout
	Transient       time.Duration // 0: 5 min
	Propagating     time.Duration // 0: 2 min
	// Outdated is for an op that reads again each time, and NotFound for one that
	// needs what was just created. When the window closes, the error keeps its
	// kind: do not hand it to code that takes NotFound for a deletion. 0: not retried.
	Outdated, NotFound time.Duration
}

// Once returns a Policy that retries nothing. Unlike a MaxAttempts of 1 it does
// not make the error Final, which leaves the retrying to a caller that uses [Policy.Next].
func Once() Policy {
	return Policy{For: Windows{Busy: -1, Throttled: -1, Transient: -1, Propagating: -1}}
}

const forever = time.Duration(math.MaxInt64)

func (w Windows) of(k classify.Kind) time.Duration {
	switch k {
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

// Validate returns an error that names the first nonsensical field of p, if any.
// Every function that takes a Policy does this before it sends anything.
func (p Policy) Validate() error {
	switch _, _, ordered := p.delayRange(); {
	case p.Timeout < 0:
		return tag.Misuse("retryable: Policy.Timeout is negative")
	case p.AttemptTimeout < 0:
		return tag.Misuse("retryable: Policy.AttemptTimeout is negative")
	case p.MaxAttempts < 0:
		return tag.Misuse("retryable: Policy.MaxAttempts is negative")
	case !ordered:
		return tag.Misuse("retryable: Policy.MinDelay (%v) is more than MaxDelay (%v)", p.MinDelay, p.MaxDelay)
	}
	return nil
}

// Next is for callers that must not sleep, such as a controller. It says whether
// to try again after err ended attempt number attempt, counted from 1, and when.
// The operation must be safe to repeat.
//
// Next keeps no state, so it takes the time spent to be the sum of the earlier
// pauses, and counts that against the kind's window and a Timeout that is set.
// So count from 1 again when the kind changes.
func (p Policy) Next(err error, attempt int) (time.Duration, bool) {
	v := p.Rules.Of(err)
	attempt = max(attempt, 1)
	if p.Validate() != nil || !p.retries(err, v) || p.MaxAttempts > 0 && attempt >= p.MaxAttempts {
		return 0, false
	}
	pause, spent := p.delays().nth(attempt)
	limit := min(p.For.of(v.Kind), clock.Or(p.Timeout, forever))
	if limit != forever && (spent >= limit || v.RetryAfter > limit-spent) {
		return 0, false
	}
	return max(pause, v.RetryAfter), true
}

// retries reports whether p ever retries err, of which v is the verdict.
func (p Policy) retries(err error, v classify.Verdict) bool {
	var permanent *backoff.PermanentError
	return p.For.of(v.Kind) > 0 && !v.Final && !errors.As(err, &permanent)
}
