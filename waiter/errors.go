package waiter

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/tag"
)

var (
	// ErrTimeout means that Timeout, or the context's deadline, came first. The
	// error matches context.DeadlineExceeded too.
	ErrTimeout = errors.New("timed out")
	// ErrFailed means that the operation itself failed, and not a poll.
	ErrFailed = outcome.ErrFailed
	// ErrUnexpectedState means that the state was empty, or in none of the lists of [States].
	ErrUnexpectedState = errors.New("unexpected state")
)

// Failed marks err as the operation's own failure, and not a poll's. The result
// matches [ErrFailed], keeps err's kind, and is not Ambiguous, so the change may
// be sent again. [Until], [UntilGone], [ForState], and a Mutation's Apply and
// Await all honour it. Failed(nil) is nil.
func Failed(err error) error { return outcome.MarkFailed(err) }

// An Error is a wait that failed. It matches [ErrTimeout], [ErrFailed],
// [ErrUnexpectedState] or the context's error, where that was the reason.
type Error struct {
	State   string // the last seen, if any
	Elapsed time.Duration
	Err     error // the operation's own error, or else the last poll's; nil if there was none

	reasons []error
	wanted  string          // what the wait was for, if it did not get there
	failure *outcome.Result // nil for a wait that got no answer
}

func (e *Error) Error() string {
	var b strings.Builder
	fmt.Fprintf(&b, "after waiting %v", tag.Round(e.Elapsed))
	if e.wanted != "" {
		fmt.Fprintf(&b, " for %s", e.wanted)
	}
	if e.State != "" {
		fmt.Fprintf(&b, ", in state %s", tag.Quote(e.State))
	}
	for _, reason := range e.reasons {
		fmt.Fprintf(&b, ": %v", reason)
	}
	if e.Err != nil && e.failure == nil {
		b.WriteString(": the last poll failed")
	}
	if e.Err != nil {
		fmt.Fprintf(&b, ": %v", e.Err)
	}
	return outcome.AttachTag(b.String(), e.Verdict())
}

// Unwrap returns Err, and then the reasons why the wait ended.
func (e *Error) Unwrap() []error { return outcome.UnwrapList(e.Err, e.reasons) }

// Verdict is that of the operation's own error if it failed. Otherwise it is Unknown, Ambiguous and Final.
func (e *Error) Verdict() classify.Verdict {
	if e.failure != nil {
		return e.failure.Verdict()
	}
	return outcome.New(outcome.Accepted, e.Err).Verdict()
}

// timeout is a context's deadline, as ErrTimeout.
type timeout struct{ ended error }

func (t timeout) Error() string        { return fmt.Sprintf("%v (%v)", ErrTimeout, t.ended) }
func (t timeout) Is(target error) bool { return target == ErrTimeout }
func (t timeout) Unwrap() error        { return t.ended }
