package etcdlock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/backend"
)

// grace is how long giving a ticket back is tried even if its context has ended:
// one that stays keeps the key closed for a TTL. A cancelled request can spend it
// twice, on the key that it waits for and then on those that it holds.
const grace = 1500 * time.Millisecond

// markDelay is how long a claim that had to wait holds before it writes since when.
// That wakes the next waiter, so a brief hold does without.
const markDelay = 500 * time.Millisecond

// A lease is a ticket of our own, from when it joins its queue.
type lease struct {
	store      store
	unfinished *unfinished
	prefix     string // of its queue
	stopMark   func()
	name       string
	record     record
	renewer    *renewer
	former     clientv3.LeaseID // an etcd lease that the ticket is being moved from, if any
	released   atomic.Bool
}

// extend moves the ticket of a new holder to an etcd lease that is longer by
// its cool-down, so that etcd itself keeps that if the process dies. A waiter's
// ticket is on a short one, since its death changes nothing in the cloud.
func (l *lease) extend(ctx context.Context, cooldown time.Duration) error {
	longer, err := newRenewer(ctx, l.store, l.renewer.ttl, cooldown)
	if err != nil {
		return err
	}
	shorter := l.renewer
	shorter.stop() // or it would take the move for a loss
	l.renewer, l.former, l.record.Cooldown = longer, shorter.id, cooldown
	if err := l.store.move(ctx, l.name, l.record, shorter.id, longer.id); err != nil {
		return err
	}
	longer.start(l.name)
	l.former = clientv3.NoLease
	_ = l.store.revoke(ctx, shorter.id) // it is empty, and would run out
	return nil
}

// markLater writes l.record after markDelay. It is for people only, so it may fail.
func (l *lease) markLater() {
	ctx, cancel := context.WithCancel(context.Background())
	timer := time.AfterFunc(markDelay, func() { _ = l.store.move(ctx, l.name, l.record, l.renewer.id, l.renewer.id) })
	l.stopMark = func() {
		timer.Stop()
		cancel()
	}
}

// withdraw ends a claim that failed. Revoking its leases, rather than
// deleting its ticket, also defeats a write that is still on its way.
func (l *lease) withdraw(ctx context.Context) {
	l.renewer.stop()
	revoke := func(ctx context.Context, s store) error {
		err := s.revoke(ctx, l.renewer.id)
		if l.former != clientv3.NoLease {
			err = cmp.Or(err, s.revoke(ctx, l.former))
		}
		return err
	}
	if revoke(ctx, l.store) != nil {
		l.unfinished.add(l.prefix, revoke)
	}
}

func (l *lease) LossCause() error { return context.Cause(l.renewer.lost) }

func (l *lease) RenewalFailures() <-chan error { return l.renewer.failures }

func (l *lease) Lost() <-chan struct{} {
	if !l.released.Load() {
		_ = l.renewer.err() // which reads the clock
	}
	return l.renewer.lost.Done()
}

func (l *lease) Release(ctx context.Context, o keyedmutex.ReleaseOptions) error {
	if l.released.Swap(true) {
		return nil
	}
	ctx, cancel := withGrace(ctx)
	defer cancel()
	l.renewer.stop()
	l.stopMark()
	began := time.Now()
	switch err := l.end(ctx, l.store, o.Cooldown); {
	case errors.Is(err, errGone):
		return backend.Fault(pkg, fmt.Errorf("%w: %w", keyedmutex.ErrLost, err))
	case err != nil:
		l.unfinished.add(l.prefix, func(ctx context.Context, s store) error {
			if err := l.end(ctx, s, max(o.Cooldown, 0)-time.Since(began)); !errors.Is(err, errGone) {
				return err
			}
			return nil
		})
		return backend.Fault(pkg, fmt.Errorf("the key stays closed until its lease runs out: %w", err))
	}
	return nil
}

// end removes the ticket, or leaves it as a cool-down. It fails with errGone if the ticket was no longer ours.
func (l *lease) end(ctx context.Context, s store, cooldown time.Duration) error {
	if cooldown > 0 {
		return l.cool(ctx, s, cooldown)
	}
	err := s.checkTicket(ctx, l.name, l.renewer.id) // a revoke does not say what it removed
	if err == nil || errors.Is(err, errGone) {
		err = cmp.Or(err, s.revoke(ctx, l.renewer.id))
	}
	return err
}

// cool leaves the ticket on a lease of length d that nobody renews.
func (l *lease) cool(ctx context.Context, s store, d time.Duration) error {
	start := time.Now()
	id, _, err := s.grant(ctx, seconds(d))
	if err != nil {
		return err
	}
	cooling := l.record
	cooling.Cooling, cooling.Since, cooling.Held, cooling.Cooldown = d, start.UnixNano(), false, 0
	err = s.move(ctx, l.name, cooling, l.renewer.id, id)
	if errors.Is(err, errGone) && time.Since(start) >= max(d, time.Second) { // no lease is shorter
		return s.revoke(ctx, l.renewer.id) // etcd was so slow that the cool-down is over
	}
	if err == nil {
		_ = s.revoke(ctx, l.renewer.id) // it is empty, and would run out
	}
	return err
}

// withGrace returns a context that ends with parent, but no sooner than grace from now.
func withGrace(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	earliest := time.Now().Add(grace)
	stop := context.AfterFunc(parent, func() {
		backend.Pause(ctx, time.Until(earliest))
		cancel()
	})
	return ctx, func() {
		stop()
		cancel()
	}
}
