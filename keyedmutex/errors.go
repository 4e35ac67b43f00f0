package keyedmutex

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/queue"
)

var (
	// ErrLocked means that a key was taken or cooling down, and the request would not wait, or no longer.
	ErrLocked = errors.New("the key is locked")
	// ErrDeadlock means that the request would have waited for itself.
	ErrDeadlock = errors.New("deadlock")
	// ErrLost means that a Backend's lease ended while it was held, so another process may have the key.
	ErrLost = errors.New("the lock's lease was lost")
)

// An Error says which key could not be had, and who was in the way. To package
// classify it is Busy if the key was locked or time ran out, Transient if the
// back end had an outage, Unknown otherwise, and never Ambiguous.
type Error struct {
	Key    string
	Holder string // its progress.Name; empty if it has none, is not known, or nobody was in the way
	Waited time.Duration
	Err    error

	cooling bool // a cool-down was in the way
}

func (e *Error) Error() string {
	text := "lock " + tag.Quote(e.Key)
	if e.Holder != "" {
		text += ", " + heldBy(e.Holder)
	} else if e.cooling {
		text += ", " + coolingDown
	}
	if waited := tag.Round(e.Waited); waited > 0 {
		text += fmt.Sprintf(", after waiting %v", waited)
	}
	t := tag.Tag{Kind: tag.Unknown}
	if errors.Is(e.Err, ErrLocked) || errors.Is(e.Err, context.DeadlineExceeded) {
		t.Kind = tag.Busy
	} else if errors.As(e.Err, new(*queue.Outage)) {
		t.Kind = tag.Transient
	}
	return tag.Attach(fmt.Sprintf("%s: %v", text, e.Err), t)
}

// Unwrap returns Err.
func (e *Error) Unwrap() error { return e.Err }

// The states of Queued events.
const (
	coolingDown       = "cooling down"
	waitingForBackend = "waiting for the back end"
)

func heldBy(name string) string {
	if name == "" {
		return "held"
	}
	return "held by " + tag.Quote(name)
}

var errTimeout = fmt.Errorf("%w: %w", ErrLocked, context.DeadlineExceeded)
