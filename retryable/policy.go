package retryable

import (
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/ratelimit"
	"github.com/cloudmut/cloudmut/internal/retry"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/throttle"
)

// A Policy says what is retried, how often and for how long. The zero value
// suits most cloud calls. A negative delay or window means "not at all".
type Policy struct {
	Timeout        time.Duration // for all attempts. 0: the context's deadline or, without one, an hour
	AttemptTimeout time.Duration // 0: no limit of its own. Its expiry is Transient and Ambiguous
	MaxAttempts    int           // 0: no limit
	// MinDelay and MaxDelay bound the pause, which doubles and is jittered.
	// 0: 0.5 s and 30 s. With a negative MinDelay the first retry follows at once,
	// and unless MaxDelay is set so do nine more, and the rest after 100 ms. An error's RetryAfter is a
	// floor, even above MaxDelay; up to a quarter, or 30 s, is added at random.
	MinDelay, MaxDelay time.Duration
	For                Windows
	VerifyFor          time.Duration  // how long "it did not happen" must hold to be believed. 0: 30 s
	Rules              classify.Rules // tried before the built-in ones
	// VerifyFirst starts DoVerified or Run as if an attempt had just been
	// ambiguous: for a caller that may have died after sending. With no find or
	// Verify, or in Do or an Idempotent Run, it is an error.
	VerifyFirst bool
	// Throttle paces the attempts with those of every other call that names it. A
	// retry keeps its place in the queue. The wait counts toward Timeout, and not
	// toward AttemptTimeout. DoVerified's find does not wait for it. nil: none.
	Throttle *throttle.Throttle
}

// Windows says how long each kind is retried, from the first error of that kind. Kinds
// that are not listed are never retried. If the service asks for a longer pause than a
// default window has left, that window starts again after the pause, once.
type Windows struct {
	Busy, Throttled time.Duration // 0: until Timeout
	Transient       time.Duration // 0: 5 min
	Propagating     time.Duration // 0: 2 min
	// Outdated is for an op that reads again each time, and NotFound for one that
	// needs what was just created. When the time is up, the error keeps its
	// kind: do not hand it to code that takes NotFound for a deletion. 0: not retried.
	Outdated, NotFound time.Duration
}

// Once returns a Policy that retries nothing. Unlike a MaxAttempts of 1 it does
// not make the error Final, which leaves the retrying to a caller that uses [Policy.Next].
func Once() Policy {
	return Policy{For: Windows{Busy: -1, Throttled: -1, Transient: -1, Propagating: -1}}
}

// Validate returns an error that names the first invalid field of p, if any.
// Every function that takes a Policy does this before it sends anything.
func (p Policy) Validate() error {
	_, err := p.checked()
	return err
}

// Next is for callers that must not sleep, such as a controller. It says whether
// to try again after err ended attempt number attempt, counted from 1, and when.
// The operation must be safe to repeat.
//
// Next keeps no state, so it takes the time spent to be the sum of the earlier
// pauses, and counts that against the kind's window and a Timeout that is set.
// So count from 1 again when the kind changes. It ignores Throttle.
func (p Policy) Next(err error, attempt int) (time.Duration, bool) {
	p.Throttle = nil
	policy, invalid := p.checked()
	if invalid != nil {
		return 0, false
	}
	return policy.Next(err, attempt)
}

func init() {
	retry.PolicyOf = func(p retry.Public) (retry.Policy, error) { return p.(Policy).checked() }
}

// checked returns p with its defaults, or an error that names the first invalid field.
func (p Policy) checked() (retry.Policy, error) {
	delays, ordered := retry.NewDelays(p.MinDelay, p.MaxDelay)
	switch {
	case p.Timeout < 0:
		return retry.Policy{}, tag.Misuse("retryable: Policy.Timeout is negative")
	case p.AttemptTimeout < 0:
		return retry.Policy{}, tag.Misuse("retryable: Policy.AttemptTimeout is negative")
	case p.MaxAttempts < 0:
		return retry.Policy{}, tag.Misuse("retryable: Policy.MaxAttempts is negative")
	case !ordered:
		return retry.Policy{}, tag.Misuse("retryable: Policy.MinDelay (%v) is more than MaxDelay (%v)", p.MinDelay, p.MaxDelay)
	}
	throttle := ratelimit.Of(p.Throttle)
	return retry.Policy{
		Caller:      outcome.Caller{Rules: throttle.Rules(p.Rules), Timeout: p.AttemptTimeout},
		OwnRules:    p.Rules,
		Throttle:    throttle,
		Timeout:     p.Timeout,
		MaxAttempts: p.MaxAttempts,
		Delays:      delays,
		Windows: retry.Windows{
			classify.Busy:        retry.NewWindow(p.For.Busy, retry.Forever),
			classify.Throttled:   retry.NewWindow(p.For.Throttled, retry.Forever),
			classify.Transient:   retry.NewWindow(p.For.Transient, 5*time.Minute),
			classify.Propagating: retry.NewWindow(p.For.Propagating, 2*time.Minute),
			classify.Outdated:    retry.NewWindow(p.For.Outdated, 0),
			classify.NotFound:    retry.NewWindow(p.For.NotFound, 0),
		},
		VerifyFor:   clock.Or(p.VerifyFor, 30*time.Second),
		VerifyFirst: p.VerifyFirst,
		GaveUp:      gaveUp,
	}, nil
}
