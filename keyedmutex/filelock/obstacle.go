package filelock

import (
	"context"
	"fmt"
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/keyedmutex"
)

// A blocking lock call cannot be cancelled, so waiters poll. Their order is in
// the queue, and does not depend on who polls first.
const (
	minPoll = time.Millisecond
	maxPoll = 10 * time.Millisecond
	// lookAgain bounds a wait on one ticket, so that a waiter also notices its own being removed.
	lookAgain = time.Second
)

// An obstacle is the first ticket that a claim must wait for.
type obstacle struct {
	ticket ticket
	record record
	blame  record // whom to name: a holder if there is one, rather than one who waits too
}

// findObstacle returns nil if none of the tickets ahead stands in a claim's way. It needs the guard.
func findObstacle(ahead []ticket, shared bool) (*obstacle, error) {
	var blame *record
	for _, t := range ahead {
		r, err := t.settle()
		if err != nil {
			return nil, err
		}
		if r.State == released {
			continue
		}
		if blame == nil || blame.State != held && r.State == held {
			blame = &r
		}
		if !shared || !r.Shared {
			return &obstacle{ticket: t, record: r, blame: *blame}, nil
		}
	}
	return nil, nil
}

// await returns when the queue is worth another look, or ctx ends. It does not
// need the guard, so long waits do not get in each other's way.
func (o *obstacle) await(ctx context.Context) {
	if o.record.State == cooling {
		clock.Pause(ctx, min(o.record.left(), lookAgain))
		return
	}
	for start := time.Now(); time.Since(start) < lookAgain && clock.Pause(ctx, pollAfter(start)); {
		if owned, _ := o.ticket.owned(); !owned { // the next look reports an error that lasts
			return
		}
	}
}

func (o *obstacle) String() string {
	switch {
	case o.blame.State == cooling:
		return "cooling down"
	case o.blame.Holder == "":
		return fmt.Sprintf("held by process %d", o.blame.PID)
	}
	return fmt.Sprintf("held by %s in process %d", tag.Quote(o.blame.Holder), o.blame.PID)
}

func (o *obstacle) explain(e *keyedmutex.Error) {
	if o.blame.State == cooling {
		e.Err = fmt.Errorf("%w (cooling down for another %v)", e.Err, tag.Round(max(o.blame.left(), 0)))
		return
	}
	e.Holder = o.blame.Holder
	e.Err = fmt.Errorf("%w (process %d is in the way)", e.Err, o.blame.PID)
}

func pollAfter(start time.Time) time.Duration {
	return min(max(time.Since(start)/8, minPoll), maxPoll)
}
