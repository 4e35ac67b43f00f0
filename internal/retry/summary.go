package retry

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/outcome"
)

// ErrAmbiguous is retryable.ErrAmbiguous.
var ErrAmbiguous = errors.New("the change may have been made")

// A Summary is how a loop ended.
type Summary struct {
	Result   outcome.Result // the last real error, with the effect of all attempts
	Attempts int
	Elapsed  time.Duration
	GaveUp   bool    // it ran out of attempts or time, or could not verify
	Reasons  []error // what else the caller's error must match: the end of the context, and ErrAmbiguous
}

// Summary is for a loop whose Next has returned false.
func (l *Loop) Summary() Summary {
	s := Summary{
		Result:   l.lastReal.After(l.effect),
		Attempts: l.attempts,
		Elapsed:  clock.Since(l.ctx, l.began),
		GaveUp:   l.stop > notRetried,
	}
	if s.Result.Err == nil {
		return s
	}
	if s.GaveUp {
		s.Result = s.Result.GaveUp()
		if l.cutShortErr != nil || clock.Err(l.caller) != nil {
			s.Result = s.Result.WithoutExistence() // the window for NotFound did not run its course
		}
	}
	if ended := l.contextError(); ended != nil && (s.GaveUp || !errors.Is(s.Result.Err, ended)) {
		s.Reasons = append(s.Reasons, ended)
	}
	if l.stop == undecided {
		s.Reasons = append(s.Reasons, l.whyUndecided())
	}
	return s
}

// contextError returns the end of the context, if that has come or is why the loop stopped.
func (l *Loop) contextError() error {
	switch ended := clock.Err(l.ctx); {
	case ended == nil && l.cutShortErr != nil:
		return l.cutShortErr
	case ended == nil && l.stop == outOfTime && l.lastReal.Judged.RetryAfter > 0:
		return fmt.Errorf("%w: the server asks for a pause of %v", context.DeadlineExceeded, l.lastReal.Judged.RetryAfter)
	case ended == nil && l.stop == outOfTime:
		return context.DeadlineExceeded
	case ended != nil && errors.Is(l.cutShortErr, ended):
		return l.cutShortErr // it also says what was cut short
	default:
		return ended
	}
}

func (l *Loop) whyUndecided() error {
	if l.findErr == nil || errors.Is(clock.Err(l.ctx), l.findErr) {
		return ErrAmbiguous
	}
	return fmt.Errorf("%w, and looking for it failed: %w", ErrAmbiguous, l.findErr)
}

// WithReasons returns the Result with the Reasons in its error.
func (s Summary) WithReasons() outcome.Result {
	r := s.Result
	for _, reason := range slices.Backward(s.Reasons) {
		r.Err = &withReason{r.Err, reason}
	}
	return r
}

type withReason struct{ err, reason error }

func (e *withReason) Error() string { return fmt.Sprintf("%v: %v", e.reason, e.err) }

// Unwrap has the real error first, so that errors.As finds that one.
func (e *withReason) Unwrap() []error { return []error{e.err, e.reason} }
