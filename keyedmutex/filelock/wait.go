package filelock

import (
	"context"
	"fmt"
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/progress"
)

// A wait is one call of Acquire.
type wait struct {
	claim keyedmutex.Claim
	dir   *directory
	queue queue
	start time.Time

	lease  *lease    // nil until the claim has a ticket
	behind *obstacle // what the last look found in the way
}

func (w *wait) run(ctx context.Context) error {
	patience := forever
	if w.claim.Try {
		patience = guardPatience
	}
	for reported := ""; ; {
		if err := clock.Err(ctx); err != nil {
			return err
		}
		if err := w.dir.guarded(ctx, patience, w.look); err != nil {
			return err
		}
		switch {
		case w.behind == nil:
			return nil
		case w.claim.Try:
			return keyedmutex.ErrLocked
		}
		if state := w.behind.String(); state != reported {
			progress.Report(ctx, progress.Event{Kind: progress.Queued, Key: w.claim.Key, State: state, Elapsed: time.Since(w.start)})
			reported = state
		}
		w.behind.await(ctx)
	}
}

// look joins the queue if the claim is not yet in it, and takes the key if
// nothing is in the way. A Try that fails never joins. It needs the guard.
func (w *wait) look() error {
	w.dir.sweep()
	ahead, err := w.queue.list()
	if err != nil {
		return err
	}
	var place uint64
	if w.lease == nil {
		place = nextPlace(ahead)
	} else if ahead, err = w.lease.ticket.ahead(ahead); err != nil {
		return err
	}
	if w.behind, err = findObstacle(ahead, w.claim.Shared); err != nil {
		return err
	}
	switch {
	case w.lease != nil && w.behind == nil:
		err = w.lease.ticket.append(record{State: held})
	case w.lease == nil && w.behind == nil:
		w.lease, err = newLease(w.dir, w.queue, place, firstRecord(w.claim, held))
	case w.lease == nil && !w.claim.Try:
		w.lease, err = newLease(w.dir, w.queue, place, firstRecord(w.claim, waiting))
	}
	if err != nil {
		return fmt.Errorf("cannot write a ticket: %w", err)
	}
	return nil
}
