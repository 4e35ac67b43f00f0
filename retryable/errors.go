package retryable

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/internal/verdict"
)

// ErrAmbiguous means that a change which is not safe to repeat may have taken
// effect, and there was no telling. Read the resource before trying again.
var ErrAmbiguous = errors.New("the change may have been made")

// An Error means that the loop gave up. It also matches [ErrAmbiguous], or the
// context's error, where that was the reason.
type Error struct {
	Attempts int
	Elapsed  time.Duration
	Err      error // the last real one

	reasons []error
	verdict *classify.Verdict // nil in an Error that was made elsewhere
}

func (e *Error) Error() string {
	var b strings.Builder
	fmt.Fprintf(&b, "gave up after %d attempt", e.Attempts)
	if e.Attempts != 1 {
		b.WriteByte('s')
	}
	fmt.Fprintf(&b, " in %v", tag.Round(e.Elapsed))
	for _, reason := range e.reasons {
		fmt.Fprintf(&b, " (%v)", reason)
	}
	if e.Err != nil {
		fmt.Fprintf(&b, ": %v", e.Err)
	}
	return verdict.Seal(b.String(), e.Verdict())
}

// Unwrap returns Err, and then the reasons for giving up.
func (e *Error) Unwrap() []error { return verdict.Causes(e.Err, e.reasons) }

// Verdict is that of Err, but Final, and Ambiguous if any attempt was.
func (e *Error) Verdict() classify.Verdict {
	var v classify.Verdict
	if e.verdict != nil {
		v = *e.verdict
	} else {
		v = classify.Of(e.Err)
	}
	v.Final = true
	return v
}
