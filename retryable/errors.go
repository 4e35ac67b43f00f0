package retryable

import (
	"fmt"
	"strings"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/retry"
	"github.com/cloudmut/cloudmut/internal/tag"
)

// ErrAmbiguous means that a change which is not safe to repeat may have taken
// effect, and there was no way to find out. Read the resource before trying again.
var ErrAmbiguous = retry.ErrAmbiguous

// An Error means that the loop gave up. It also matches [ErrAmbiguous], or the
// context's error, where that was the reason.
type Error struct {
	Attempts int
	Elapsed  time.Duration
	Err      error // of the last attempt that the context did not cut short

	summary *retry.Summary // nil in an Error that was made outside the library
}

func gaveUp(s retry.Summary) error {
	return &Error{Attempts: s.Attempts, Elapsed: s.Elapsed, Err: s.Result.Err, summary: &s}
}

// reasons is why the loop gave up, besides Err.
func (e *Error) reasons() []error {
	if e.summary == nil {
		return nil
	}
	return e.summary.Reasons
}

func (e *Error) Error() string {
	var b strings.Builder
	fmt.Fprintf(&b, "gave up after %d attempt", e.Attempts)
	if e.Attempts != 1 {
		b.WriteByte('s')
	}
	fmt.Fprintf(&b, " in %v", tag.Round(e.Elapsed))
	for _, reason := range e.reasons() {
		fmt.Fprintf(&b, " (%v)", reason)
	}
	if e.Err != nil {
		fmt.Fprintf(&b, ": %v", e.Err)
	}
	return outcome.AttachTag(b.String(), e.Verdict())
}

// Unwrap returns Err, and then the reasons for giving up.
func (e *Error) Unwrap() []error { return outcome.UnwrapList(e.Err, e.reasons()) }

// Verdict is that of Err, but Final, and Ambiguous if any attempt was.
func (e *Error) Verdict() classify.Verdict {
	if e.summary != nil {
		return e.summary.Result.Verdict()
	}
	v := classify.Of(e.Err)
	v.Final = true
	return v
}

// errorOf is the error that a loop ends with, or nil.
func errorOf(s retry.Summary) error {
	if s.GaveUp {
		return gaveUp(s)
	}
	return s.WithReasons().ToError()
}
