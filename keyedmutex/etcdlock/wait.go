package etcdlock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"

	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/progress"
)

// A wait is one call of Acquire.
type wait struct {
	*Backend
	claim keyedmutex.Claim
	queue string // the prefix of the key's tickets
	start time.Time

	lease    *lease               // nil until the claim may have a ticket
	blame    *ticket              // whom the last look found holding the key
	cooledAt map[string]time.Time // by our clock, when each cool-down that we have seen is surely over
}

func (w *wait) run(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if w.claim.Try {
		// Look before joining: a Try that is bound to fail should be in nobody's way.
		queue, err := w.store.list(ctx, w.queue)
		if err != nil {
			return err
		}
		if _, err := w.judge(queue); err != nil {
			return err
		}
	}
	k, err := newKeeper(ctx, w.store, w.ttl, 0)
	if err != nil {
		return err
	}
	w.lease = &lease{store: w.store, name: ticketName(w.queue), record: newRecord(w.claim), keeper: k}
	if err := w.reachFront(ctx); err != nil {
		return err
	}
	if w.claim.Cooldown > 0 {
		if err := w.lease.outlast(ctx, w.claim.Cooldown); err != nil {
			return err
		}
	}
	return w.lease.keeper.err()
}

// reachFront joins the queue, and returns when nothing in it is in the way.
func (w *wait) reachFront(ctx context.Context) (err error) {
	queue, err := w.store.join(ctx, w.queue, w.lease.name, w.lease.record, w.lease.keeper.id)
	if err != nil {
		return err
	}
	w.lease.keeper.start(w.lease.name)
	kept := w.lease.keeper.lost
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(kept, cancel)()
	defer func() {
		if err != nil && kept.Err() != nil || errors.Is(err, errGone) {
			err = fmt.Errorf("lost the place in the queue: %w", cmp.Or(context.Cause(kept), err))
		}
	}()
	for reported := ""; err == nil; queue, err = w.store.list(ctx, w.queue) {
		behind, err := w.judge(queue)
		if behind == nil || err != nil {
			return err
		}
		if state := w.blame.state(); state != reported {
			progress.Report(ctx, progress.Event{Kind: progress.Queued, Key: w.claim.Key, State: state, Elapsed: time.Since(w.start)})
			reported = state
		}
		if err := w.await(ctx, behind); err != nil {
			return err
		}
	}
	return err
}

// judge returns the ticket to wait for, if any. For a Try, that is an error.
func (w *wait) judge(queue []*mvccpb.KeyValue) (*ticket, error) {
	own := ""
	if w.lease != nil {
		own = w.lease.name
	}
	ahead, err := ticketsAhead(queue, own)
	if err != nil {
		return nil, err
	}
	for _, t := range ahead {
		if _, seen := w.cooledAt[t.name]; t.Cooling > 0 && !seen {
			w.cooledAt[t.name] = time.Now().Add(t.Cooling)
		}
	}
	behind := obstacle(ahead, w.claim.Shared)
	if w.blame = nil; behind == nil {
		return nil, nil
	}
	if w.blame = holder(ahead); w.claim.Try {
		return nil, keyedmutex.ErrLocked
	}
	return behind, nil
}

// await returns when the queue is worth another look.
func (w *wait) await(ctx context.Context, behind *ticket) error {
	// A watch on a member that has been cut off stays silent, so none is trusted for long.
	limit := w.ttl / 3
	if end, cooling := w.cooledAt[behind.name]; cooling {
		// etcd would end it too, but counts in whole seconds.
		if limit = min(limit, time.Until(end)); limit <= 0 {
			return w.store.remove(ctx, behind.name)
		}
	}
	watching, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	w.store.awaitChange(watching, behind.name, behind.revision)
	return ctx.Err()
}
