package filelock

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/backend"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/queue"
)

// A wait is one call of Acquire.
type wait struct {
	*backend.Wait
	claim  keyedmutex.Claim
	dir    *directory
	keyDir keyDir

	lease   *lease // nil until the claim has a ticket
	blocker *entry // what the last step found to wait for; nil if nothing
	holder  entry  // and whom to name for that
}

// An entry is a ticket that was read from its file.
type entry struct {
	queue.Ticket
	file ticketFile
}

func (w *wait) run(ctx context.Context) error {
	var timeout time.Duration
	if w.claim.Try {
		timeout = guardTimeout
	}
	entered := false
	step := func() error {
		entered = true
		return w.step(ctx)
	}
	for clock.Err(ctx) == nil {
		err := w.dir.guarded(ctx, timeout, step)
		if errors.Is(err, fs.ErrNotExist) && w.lease != nil && w.lease.removed() {
			return w.lease.path().errRemoved()
		} else if errors.Is(err, fs.ErrNotExist) && !entered { // the directory was removed while idle
			if err = w.dir.create(); err == nil {
				err = w.dir.guarded(ctx, timeout, step)
			}
		}
		if err != nil || w.blocker == nil {
			return err
		}
		if w.Behind(ctx, w.holder.Ticket); w.claim.Try {
			return keyedmutex.ErrLocked
		}
		w.dir.await(ctx, *w.blocker)
	}
	return clock.Err(ctx)
}

// step joins the queue if the claim is not yet in it, and takes the key if
// nothing is in the way. A Try that fails never joins. It needs the guard.
func (w *wait) step(ctx context.Context) error {
	w.dir.sweep(ctx)
	ahead, err := w.keyDir.list()
	if err != nil {
		return err
	}
	if w.lease != nil {
		i, found := slices.BinarySearch(ahead, w.lease.name)
		if !found {
			return w.lease.path().errRemoved()
		}
		ahead = ahead[:i]
	}
	if err := errors.Join(w.findBlocker(ctx, ahead), clock.Err(ctx)); err != nil {
		return err
	}
	switch {
	case w.lease != nil && w.blocker == nil:
		err = w.lease.write(record{State: held, Since: time.Now().UnixNano()})
	case w.lease == nil && w.blocker == nil:
		w.lease, err = newLease(w.dir, w.keyDir, nextPlace(ahead), firstRecord(w.claim, held))
	case w.lease == nil && !w.claim.Try:
		w.lease, err = newLease(w.dir, w.keyDir, nextPlace(ahead), firstRecord(w.claim, waiting))
	}
	if err != nil {
		return fmt.Errorf("cannot write a ticket: %w", err)
	}
	return nil
}

// findBlocker reads the tickets ahead from the last, and no more of them than it must.
func (w *wait) findBlocker(ctx context.Context, ahead []string) error {
	own := queue.Ticket{Shared: w.claim.Shared, SkipCooldown: w.claim.SkipCooldown}
	w.blocker = nil
	for i := len(ahead) - 1; i >= 0 && ctx.Err() == nil; i-- {
		file := w.keyDir.file(ahead[i])
		switch t, counts, err := file.inspect(); {
		case err != nil || counts && own.Joins(t):
			return err
		case counts && own.WaitsFor(t):
			w.blocker = &entry{t, file}
			if w.holder, err = w.findHolder(ctx, ahead[:i]); t.State != queue.Waiting && own.WaitsFor(w.holder.Ticket) {
				*w.blocker = w.holder // it must leave too, and then there is a new name to report
			}
			return err
		}
	}
	return nil
}

// findHolder reads the tickets before the blocker from the first, until it knows whom to name.
func (w *wait) findHolder(ctx context.Context, names []string) (entry, error) {
	var (
		tickets []queue.Ticket
		files   []ticketFile
	)
	for i := 0; i < len(names) && ctx.Err() == nil; i++ {
		file := w.keyDir.file(names[i])
		t, counts, err := file.inspect()
		if err != nil {
			return entry{}, err
		}
		if counts {
			tickets, files = append(tickets, t), append(files, file)
			if t.State == queue.Held || t.State == queue.Waiting && !t.Shared {
				break // a holder, or one that nobody can have passed
			}
		}
	}
	tickets, files = append(tickets, w.blocker.Ticket), append(files, w.blocker.file)
	i := queue.Holder(tickets)
	return entry{tickets[i], files[i]}, nil
}
