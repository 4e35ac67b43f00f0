package retry

import (
	"errors"
	"math"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/ratelimit"
)

// Forever is the length of a window that only the loop's Timeout ends.
const Forever = time.Duration(math.MaxInt64)

// A Policy is what a retryable.Policy comes to, once it is checked and has its defaults.
type Policy struct {
	// Caller makes one attempt, with the AttemptTimeout, and the Rules followed by the Throttle's.
	Caller   outcome.Caller
	OwnRules classify.Rules // without the Throttle's
	Throttle ratelimit.Throttle

	Timeout     time.Duration
	MaxAttempts int
	Delays      Delays
	Windows     Windows
	// WrongState, unless it is 0, shortens the window for a Busy that names no passing state.
	WrongState time.Duration
	// KeepHalf has an interceptor begin no attempt in the second half of the time to the caller's deadline.
	KeepHalf bool
	// SDKRepeats says that the SDK above an interceptor may send a refusal again at once, and needs the time for that.
	SDKRepeats  bool
	VerifyFor   time.Duration
	VerifyFirst bool

	// GaveUp makes the retryable.Error for a loop that gave up.
	GaveUp func(Summary) error
}

// Public is a retryable.Policy, whose package imports this one.
type Public interface{ Validate() error }

// PolicyOf checks a retryable.Policy. Its error names the first invalid field.
// Package retryable sets it, so that it need not export a way in.
var PolicyOf func(Public) (Policy, error)

// Windows says, by classify.Kind, how long errors are retried.
type Windows [classify.Invalid + 1]Window

// A Window is how long errors of one kind are retried, from the first. The zero Window is not at all.
type Window struct {
	Length  time.Duration
	Default bool // the user did not choose it
}

// NewWindow reads an option for which 0 is byDefault.
func NewWindow(option, byDefault time.Duration) Window {
	return Window{clock.Or(option, byDefault), option == 0}
}

// Of returns the window for k, which may be a kind that a Rule has made up.
func (w *Windows) Of(k classify.Kind) Window {
	if int(k) >= len(w) {
		return Window{}
	}
	return w[k]
}

// SetDefault gives k another default.
func (w *Windows) SetDefault(k classify.Kind, length time.Duration) {
	if w[k].Default {
		w[k].Length = length
	}
}

// Never has the kinds not retried, whatever the user chose.
func (w *Windows) Never(kinds ...classify.Kind) {
	for _, k := range kinds {
		w[k] = Window{}
	}
}

// ForPolls returns p for the polls of an operation that was accepted.
func (p Policy) ForPolls() Policy {
	p.Windows.Never(classify.Outdated, classify.NotFound)
	// Giving up would leave the operation running, and two faults an hour apart are not an outage.
	p.Windows.SetDefault(classify.Transient, Forever)
	return p
}

// retries reports whether p ever retries err, of which v is the verdict.
func (p *Policy) retries(err error, v classify.Verdict) bool {
	var permanent *backoff.PermanentError
	return p.Windows.Of(v.Kind).Length > 0 && !v.Final && !errors.As(err, &permanent)
}

func (p *Policy) isLastAttempt(attempt int) bool {
	return p.MaxAttempts > 0 && attempt >= p.MaxAttempts
}

// Next is retryable.Policy.Next.
func (p *Policy) Next(err error, attempt int) (time.Duration, bool) {
	v := p.Caller.Rules.Of(err)
	attempt = max(attempt, 1)
	if !p.retries(err, v) || p.isLastAttempt(attempt) {
		return 0, false
	}
	window := p.Windows.Of(v.Kind)
	if window.Default && attempt == 1 && v.RetryAfter >= window.Length && v.RetryAfter <= longestStated {
		window.Length += v.RetryAfter // as in a Loop, which does it once
	}
	left := min(window.Length, clock.Or(p.Timeout, Forever))
	if left != Forever {
		left -= p.Delays.sumBefore(attempt)
	}
	if left <= 0 || v.RetryAfter > left {
		return 0, false
	}
	return max(p.Delays.pause(attempt), clock.Spread(v.RetryAfter, left)), true
}
