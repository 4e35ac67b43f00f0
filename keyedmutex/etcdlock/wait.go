package etcdlock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/backend"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/queue"
)

// A wait is one call of Acquire.
type wait struct {
	*backend.Wait
	store      store
	hasty      bool // it is a Try, with the default RequestTimeout
	unfinished *unfinished
	ttl        time.Duration
	claim      keyedmutex.Claim
	prefix     string // of the key's tickets

	lease        *lease               // nil until the claim may have a ticket
	place        int64                // that ticket's create revision; 0 until it is known
	coolingSince map[string]time.Time // by our clock, when each cool-down was first seen
	farBack      bool                 // it watches another waiter, so the holder may change unseen
	marked       bool                 // its ticket says that it holds
	markHeld     bool                 // it should say that it holds, so that the next shared claims need read only a page
}

// A blocker is the ticket that a claim watches.
type blocker struct {
	queue.Ticket
	etcdKey
}

func (w *wait) run(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := w.look(ctx); err != nil {
		return err
	}
	r, err := newRenewer(ctx, w.store, w.ttl, 0)
	if err != nil {
		return err
	}
	w.lease = &lease{
		store: w.store, unfinished: w.unfinished, prefix: w.prefix, stopMark: func() {},
		name: ticketName(w.prefix), record: newRecord(w.claim), renewer: r,
	}
	if err := w.reachFront(ctx); err != nil {
		return err
	}
	w.lease.record = w.lease.record.granted()
	if w.claim.Cooldown > 0 {
		err, w.marked = w.lease.extend(ctx, w.claim.Cooldown), true
	} else if w.markHeld {
		err, w.marked = w.store.move(ctx, w.lease.name, w.lease.record, r.id, r.id), true
	}
	if err = cmp.Or(err, w.lease.renewer.err()); err == nil && !w.marked {
		w.lease.markLater()
	}
	return err
}

// look is what comes before joining. A Try that is bound to fail should be in nobody's way.
func (w *wait) look(ctx context.Context) error {
	w.store.hasty = w.hasty
	defer func() { w.store.hasty = false }()
	if err := w.unfinished.finish(ctx, w.store, w.prefix); err != nil || !w.claim.Try {
		return err
	}
	ahead, err := w.readAhead(ctx, pageSize)
	if err == nil {
		_, err = w.findBlocker(ctx, ahead)
	}
	return err
}

// reachFront joins the queue, and returns when nothing in it is in the way.
func (w *wait) reachFront(ctx context.Context) (err error) {
	place, page, err := w.store.join(ctx, w.prefix, w.lease.name, w.lease.record, w.lease.renewer.id)
	if err != nil {
		return err
	}
	w.place, w.marked = place, page != nil && len(page.Kvs) == 1
	w.lease.renewer.start(w.lease.name)
	lost := w.lease.renewer.lost
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(lost, cancel)()
	defer func() {
		if err != nil && lost.Err() != nil || errors.Is(err, errGone) {
			err = fmt.Errorf("lost the place in the queue: %w", cmp.Or(context.Cause(lost), err))
		}
		if errors.Is(err, errGone) {
			err = &queue.Outage{Err: err}
		}
	}()
	var ahead view
	if page != nil {
		ahead, err = w.parse(page)
	} else {
		ahead, err = w.readAhead(ctx, pageSize)
	}
	for ; err == nil; ahead, err = w.readAhead(ctx, pageSize) {
		b, err := w.findBlocker(ctx, ahead)
		if b == nil || err != nil {
			return err
		}
		// A release of this process may have failed since the claim began.
		if err := w.unfinished.finish(ctx, w.store, w.prefix); err != nil {
			return err
		}
		if err := w.await(ctx, b); err != nil {
			return err
		}
	}
	return err
}

// findBlocker returns the ticket to wait for, if any, given the last of those ahead. For a Try, that is an error.
func (w *wait) findBlocker(ctx context.Context, ahead view) (_ *blocker, err error) {
	own := queue.Ticket{Shared: w.claim.Shared, SkipCooldown: w.claim.SkipCooldown}
	i := queue.Blocker(ahead.tickets, own)
	if i < 0 && ahead.partial && !slices.ContainsFunc(ahead.tickets, own.Joins) {
		if ahead, err = w.readAhead(ctx, 0); err != nil {
			return nil, err
		}
		i = queue.Blocker(ahead.tickets, own)
	}
	if w.farBack = false; i < 0 {
		near := len(ahead.tickets) - pageSize/2
		w.markHeld = own.Shared && near >= 0 && !slices.ContainsFunc(ahead.tickets[near:], own.Joins)
		return nil, nil
	}
	if w.farBack = ahead.partial || queue.Blocker(ahead.tickets[:i], ahead.tickets[i]) >= 0; ahead.partial {
		err = w.readHolder(ctx, ctx)
	} else {
		holder := queue.Holder(ahead.tickets)
		w.Behind(ctx, ahead.tickets[holder])
		if !w.farBack && own.WaitsFor(ahead.tickets[holder]) {
			i = holder // it must leave too, and then there is a new name to report
		}
	}
	if err == nil && w.claim.Try {
		err = keyedmutex.ErrLocked
	}
	return &blocker{ahead.tickets[i], ahead.keys[i]}, err
}

// await returns when the queue is worth reading again.
func (w *wait) await(ctx context.Context, b *blocker) error {
	// A watch on a member that has been cut off stays silent, so none is trusted for long.
	limit := w.ttl / 3
	if b.State == queue.Cooling {
		// etcd would end it too, but counts in whole seconds.
		if limit = min(limit, b.Left); limit <= 0 {
			return w.store.remove(ctx, b.name)
		}
	}
	watching, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	w.store.awaitChange(watching, b.name, b.revision)
	return ctx.Err()
}

// giveUp withdraws a claim that failed.
func (w *wait) giveUp(ctx context.Context) {
	if w.lease == nil {
		return
	}
	bounded, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	w.lease.withdraw(bounded)
	if w.farBack && ctx.Err() != nil {
		_ = w.readHolder(bounded, ctx) // or else the error names the last that was seen
	}
}
