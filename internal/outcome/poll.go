package outcome

import (
	"fmt"
	"time"
)

// A Poll is what one of our own checks for waiter.Until returns in the place of its
// error, to say more than a user's check can. Until takes it apart, so no caller sees it.
type Poll struct {
	State     string        // for events and errors
	NotBefore time.Duration // the pause that the service asked for
	Err       error         // the check's real error, or nil
}

func (p Poll) Error() string { return fmt.Sprintf("in state %q: %v", p.State, p.Err) }

// PollOf returns the Poll that a check's error is or, for any other error, a Poll with only Err set.
func PollOf(err error) Poll {
	if p, ok := err.(Poll); ok { //nolint:errorlint // A Poll is never wrapped.
		return p
	}
	return Poll{Err: err}
}
