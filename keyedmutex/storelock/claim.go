package storelock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/panics"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/backend"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/queue"
)

// A stage is what a claim wants of its ticket. Stages only advance.
type stage uint8

const (
	waiting stage = iota
	holding
	leaving // its ticket is to be removed, or left as a cool-down
	done
)

// A claim is one call of Acquire, and then its lease. This file is the caller's
// side of it. The worker of its key does the reading and writing.
type claim struct {
	asked    keyedmutex.Claim
	id       string
	worker   *worker
	changed  chan struct{}   // has a value when the caller should look at the fields below
	lost     context.Context // ends when the lease is lost
	lose     context.CancelCauseFunc
	failures chan error // gets the first of each series of failures while it is held
	released atomic.Bool

	// Guarded by worker.mu:
	stage     stage
	since     [done]time.Time // when it entered each stage
	deadline  time.Time       // of the caller's wait in this stage; zero if it has none
	postponed bool            // it is a Try whose refusal has waited for a write
	read      bool            // the read under way began after the claim was made
	written   bool            // a write with its ticket has been sent
	queued    bool            // the last document that was seen has its ticket
	confirmed time.Time       // when the last write that is known to have renewed its ticket was sent

	pace         pace
	holder       *queue.Ticket // whom it waits for
	refusal      error         // why it will not be granted
	fault        error         // of the last round, if that failed
	failingSince time.Time
	outrunSince  time.Time         // since when other writes have always come first; zero if the last did not
	panicked     *panics.Recovered // the Store's first panic, which leave raises

	expiry      *time.Timer   // calls Lost. Nil until the claim is granted
	evicted     error         // why its ticket, which was granted, is dead or gone
	cooldown    time.Duration // to leave behind
	releaseSent bool          // a write that ends its hold has been sent
}

// await returns when c is granted. If it fails, c has left the queue.
func (c *claim) await(ctx context.Context) error {
	granted, withdrawal := false, c.worker.timing.withdrawal
	defer func() { // an observer may panic
		if !granted {
			_ = c.leave(context.WithoutCancel(ctx), 0, withdrawal) // if this fails, the ticket runs out
		}
	}()
	for wait := backend.NewWait(packageName, c.asked); ; {
		select {
		case <-c.changed:
		case <-ctx.Done():
		}
		c.worker.mu.Lock()
		stage, holder, refusal, fault := c.stage, c.holder, c.refusal, c.fault
		c.worker.mu.Unlock()
		if granted = stage == holding; granted {
			return nil
		}
		if holder != nil {
			wait.Behind(ctx, *holder)
		}
		switch {
		case refusal != nil:
			if fault != nil && c.asked.Try {
				withdrawal = c.worker.timing.interrupt // the store has only just failed
			}
			return wait.Fail(ctx, refusal)
		case ctx.Err() != nil && fault != nil:
			// Whoever was last seen in the way may have left since.
			return backend.NewWait(packageName, c.asked).Fail(ctx, fault)
		case ctx.Err() != nil:
			return wait.Fail(ctx, ctx.Err())
		}
	}
}

// Lost reads the clock first: a process that was paused can ask before its timer has fired.
func (c *claim) Lost() <-chan struct{} {
	c.worker.mu.Lock()
	defer c.worker.mu.Unlock()
	c.checkClock()
	return c.lost.Done()
}

func (c *claim) LossCause() error { return context.Cause(c.lost) }

func (c *claim) RenewalFailures() <-chan error { return c.failures }

func (c *claim) Release(ctx context.Context, o keyedmutex.ReleaseOptions) error {
	if c.released.Swap(true) {
		return nil
	}
	if err := c.leave(ctx, max(o.Cooldown, 0), c.worker.timing.ttl); err != nil {
		return backend.Fault(packageName, err)
	}
	return nil
}

// leave has the worker remove c's ticket or make it a cool-down, and waits up to
// limit for that. After that, the key's other claims here, or its next one, go on trying.
func (c *claim) leave(ctx context.Context, cooldown, limit time.Duration) error {
	w := c.worker
	defer w.backend.detach(w)
	defer c.repanic()
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	w.mu.Lock()
	c.cooldown = cooldown
	c.deadline, _ = limited.Deadline()
	c.startLeaving()
	if c.stage == leaving {
		signal(w.wake)
		// A call that hangs would use up the limit. A holder needs it to have its full time.
		if !w.has(holding) {
			defer time.AfterFunc(w.timing.interrupt, w.cancelRound).Stop()
		}
	}
	w.mu.Unlock()

	for {
		w.mu.Lock()
		stage, evicted, fault := c.stage, c.evicted, c.fault
		w.mu.Unlock()
		switch {
		case evicted != nil && (stage == done || limited.Err() != nil):
			return fmt.Errorf("%w: %w", keyedmutex.ErrLost, evicted)
		case stage == done:
			return nil
		case limited.Err() != nil:
			return fmt.Errorf("the key may stay closed until its lease runs out: %w", whyUnfinished(ctx, fault))
		}
		select {
		case <-c.changed:
		case <-limited.Done():
		}
	}
}

func (c *claim) repanic() {
	c.worker.mu.Lock()
	defer c.worker.mu.Unlock()
	c.panicked.Repanic()
}

func whyUnfinished(ctx context.Context, fault error) error {
	ended := clock.Err(ctx)
	if ended != nil && fault != nil {
		return fmt.Errorf("%w (%w)", ended, fault)
	}
	return cmp.Or(ended, fault, ErrConflict) // the last if no call failed, and every write came second
}

// The methods below are called with worker.mu held.

// checkClock loses a hold whose last renewal is too old.
func (c *claim) checkClock() {
	if c.stage == holding && time.Since(c.confirmed) >= c.worker.timing.lost {
		c.lose(fmt.Errorf("it was not renewed for %v: %w", c.worker.timing.lost, c.whyUnrenewed()))
	}
}

func (c *claim) whyUnrenewed() error {
	if c.fault == nil && !c.outrunSince.IsZero() {
		return errOutrun
	}
	return cmp.Or(c.fault, errors.New("the store did not answer, or this process was paused"))
}

func (c *claim) startLeaving() {
	c.since[leaving] = time.Now()
	if c.expiry != nil {
		c.expiry.Stop()
	}
	if c.written {
		c.advance(leaving)
	} else {
		c.advance(done)
	}
}

func (c *claim) refuse(err error) {
	c.refusal = err
	c.startLeaving()
}

func (c *claim) advance(to stage) {
	c.stage = max(c.stage, to)
	signal(c.changed)
}

func (c *claim) wasGranted() bool { return c.expiry != nil }

// renews reports whether c still wants its ticket. A lease that was lost stays lost,
// but is renewed until its Release if it can be: its holder may still be stopping.
func (c *claim) renews() bool { return c.stage <= holding && c.evicted == nil }

// renewalDue is when the ticket of a claim that renews has to be written again.
func (c *claim) renewalDue() time.Time {
	if c.stage == holding {
		return c.confirmed.Add(c.worker.timing.holderRenewal)
	}
	return c.confirmed.Add(c.worker.timing.waiterRenewal)
}

func signal(ch chan<- struct{}) {
	select {
	case ch <- struct{}{}:
	default:
	}
}
