// Package clock is how the library waits: sleeps, deadlines, and the progress events
// of a long wait. Below [Skip], sleeps are counted instead of slept.
package clock

import (
	"context"
	"errors"
	"fmt"
	"math/rand" // and not v2, so that the simulation can seed it
	"time"

	"github.com/cloudmut/cloudmut/internal/ctxkey"
)

// DefaultTimeout bounds a call that has neither a Timeout nor a deadline.
const DefaultTimeout = time.Hour

// Now is the time, with what the call that owns ctx has skipped added on.
func Now(ctx context.Context) time.Time { return time.Now().Add(skippedOf(ctx).total()) }

// Since is the time from t, which came from [Now], to now.
func Since(ctx context.Context, t time.Time) time.Duration { return Now(ctx).Sub(t) }

// Or reads a duration option: 0 is the default, and a negative one is none at all.
func Or(d, byDefault time.Duration) time.Duration {
	if d == 0 {
		return byDefault
	}
	return max(d, 0)
}

// Range reads a pair of options that bound a pause. A default never overrides
// the option that is set. ok is false if both are set, and the wrong way round.
func Range(minOption, maxOption, minDefault, maxDefault time.Duration) (lo, hi time.Duration, ok bool) {
	lo, hi = Or(minOption, minDefault), Or(maxOption, maxDefault)
	if maxOption == 0 {
		hi = max(lo, hi)
	}
	return min(lo, hi), hi, maxOption <= 0 || minOption <= maxOption
}

// Spread returns a server's retryAfter, made longer at random by up to a quarter, or 30 s, so
// that the callers who were told the same do not come back together. It uses
// at most half of what would remain of timeLeft, which leaves time for the call.
func Spread(retryAfter, timeLeft time.Duration) time.Duration {
	if retryAfter <= 0 || retryAfter >= timeLeft {
		return retryAfter
	}
	most := min(retryAfter/4, 30*time.Second, (timeLeft-retryAfter)/2)
	return retryAfter + time.Duration(rand.Int63n(int64(most)+1))
}

// WithTimeout begins a call that may take d. With a d of 0 it may take until
// ctx's deadline or, without one, DefaultTimeout.
func WithTimeout(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	cancel := func() {}
	if _, bounded := ctx.Deadline(); d > 0 || !bounded {
		ctx, cancel = context.WithTimeout(ctx, Or(d, DefaultTimeout))
	}
	if parent := skippedOf(ctx); parent != nil {
		deadline, _ := Deadline(ctx)
		ctx = parent.nest(ctx, deadline)
	}
	return ctx, cancel
}

// Deadline is ctx's deadline on the clock that [Now] reads.
func Deadline(ctx context.Context) (time.Time, bool) {
	deadline, ok := ctx.Deadline()
	if s := skippedOf(ctx); ok && s != nil {
		deadline = deadline.Add(s.total())
		if !s.deadline.IsZero() && s.deadline.Before(deadline) {
			deadline = s.deadline
		}
	}
	return deadline, ok
}

// Left is the time to the deadline of ctx, which came from [WithTimeout].
func Left(ctx context.Context) time.Duration {
	deadline, _ := Deadline(ctx)
	return deadline.Sub(Now(ctx))
}

// Err is nil while ctx lasts. After that it matches both ctx.Err() and context.Cause(ctx).
func Err(ctx context.Context) error {
	err := ctx.Err()
	if err == nil {
		if skippedOf(ctx).pastDeadline() {
			return context.DeadlineExceeded
		}
		return nil
	}
	cause := context.Cause(ctx)
	if errors.Is(cause, err) {
		return cause
	}
	return &ended{err, cause}
}

// ended is a context's error with its cause. Those of one context match each other.
type ended struct{ err, cause error }

func (e *ended) Error() string   { return fmt.Sprintf("%v: %v", e.err, e.cause) }
func (e *ended) Unwrap() []error { return []error{e.err, e.cause} }

func (e *ended) Is(target error) bool {
	other, ok := target.(*ended)
	return ok && errors.Is(e.err, other.err) && errors.Is(e.cause, other.cause)
}

// Sleep waits for d, or until ctx ends, and returns [Err].
func Sleep(ctx context.Context, d time.Duration) error {
	if s := skippedOf(ctx); s != nil {
		s.skip(d)
	} else {
		Pause(ctx, d)
	}
	return Err(ctx)
}

// Pause is a sleep that is never skipped, for waiting on what takes real time.
// It reports whether ctx outlasted d.
func Pause(ctx context.Context, d time.Duration) bool {
	// A timer that ties with the deadline would let one more step start with no time for it.
	if deadline, ok := ctx.Deadline(); ok && d >= time.Until(deadline) {
		<-ctx.Done()
	} else if d > 0 {
		timer := time.NewTimer(d)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

// Detach returns the context for work that callers share: it has ctx's
// values, but not its locks, its attempt, its deadline or its cancellation.
func Detach(ctx context.Context) context.Context {
	ctx = ctxkey.WithoutCaller(context.WithoutCancel(ctx))
	if parent := skippedOf(ctx); parent != nil {
		ctx = parent.nest(ctx, time.Time{})
	}
	return ctx
}
