package keyedmutex

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/queue"
	"github.com/cloudmut/cloudmut/progress"
)

// A waiter is a request that has to queue, take leases, or report. Its methods need m.mu.
type waiter struct {
	*grant
	began   time.Time
	bounded context.Context    // ctx, with the QueueTimeout
	stop    context.CancelFunc // ends bounded, when a key that was taken is lost
	cleanup context.Context    // for giving leases back
	waited  *claim             // the last that had to queue in this process
	step    time.Duration      // how long the last key, or the last few at once, took
}

// wait is entered with m.mu held, and leaves it released. Unless it returns nil,
// g is dropped: also when an observer or the Backend panics.
func (g *grant) wait(timeout time.Duration) error {
	w := waiter{grant: g, began: time.Now(), bounded: g.ctx, cleanup: g.ctx}
	if timeout > 0 {
		var cancel context.CancelFunc
		w.bounded, cancel = context.WithTimeoutCause(g.ctx, timeout, errTimeout)
		defer cancel()
	}
	if g.m.Backend != nil {
		// From here, so that the grace period covers the claim that fails too.
		var cancel context.CancelFunc
		w.cleanup, cancel = withGrace(g.ctx)
		defer cancel()
		w.bounded, w.stop = context.WithCancel(w.bounded)
		defer w.stop()
	}
	granted := false
	defer func() {
		var unused []*lease
		if !granted {
			unused = leaveLeases(g.claims, 0)
			g.drop(0)
		}
		g.m.mu.Unlock()
		giveBack(w.cleanup, unused)
	}()
	err := w.takeAll()
	granted = err == nil
	return err
}

func (w *waiter) takeAll() error {
	parent := w.parent()
	for i := range w.claims {
		c := &w.claims[i]
		if outer := parent.find(w.m, c.key); outer != nil && (!outer.shared || !c.shared) {
			return w.failure(c, fmt.Errorf("%w: %s waits for %s, which it holds", ErrDeadlock, describe(w.grant), tag.Quote(c.key)))
		}
	}
	err := w.takeKeys()
	if l := w.lostLease(); l != nil {
		w.m.unlocked(func() { err = &Error{Key: l.key, Waited: time.Since(w.began), Err: l.lossError()} })
	}
	if err != nil {
		return err
	}
	for i := 0; w.observed && i < len(w.claims); i++ {
		w.m.unlocked(func() { w.report(progress.Acquired, &w.claims[i], "") })
	}
	return nil
}

// queue waits until c holds its key within this process.
func (w *waiter) queue(c *claim) error {
	if w.try {
		return w.failure(c, ErrLocked)
	}
	e := w.m.table.entry(c.key)
	w.waited = c
	c.entry, c.queued, w.wake = e, e.queue.PushBack(c), make(chan struct{}, 1)
	defer w.m.waits.remove(w.m.waits.add(c))
	tick, stop := clock.Tick(w.ctx)
	defer stop()
	for report := w.observed; c.queued != nil && w.cycle == nil; {
		if report {
			w.refreshHolder(w.bounded, e)
		}
		if c.queued != nil {
			report = w.block(c, tick, report)
		}
		if w.bounded.Err() != nil {
			return w.failure(c, clock.Err(w.bounded))
		}
		if c.queued != nil {
			w.m.table.serve(e) // a cool-down may be over
		}
		select {
		case <-w.wake: // already acted on, and would make this a busy loop
		default:
		}
	}
	if w.cycle != nil {
		return w.failure(c, w.cycle)
	}
	return nil
}

// block releases m.mu until the queued claim c may have moved. It reports first
// if told to, and returns whether the next call should.
func (w *waiter) block(c *claim, tick <-chan time.Time, report bool) bool {
	e, state := c.entry, coolingDown
	if report && len(e.holders) > 0 && (e.heldAgainst(c) || e.cooldownLeft(c) == 0) {
		state = e.holderState()
	}
	var cooled <-chan time.Time
	if e.queue.Front() == c.queued && !e.heldAgainst(c) {
		timer := time.NewTimer(max(e.cooldownLeft(c), 1))
		defer timer.Stop()
		cooled = timer.C
	}

	w.m.mu.Unlock()
	defer w.m.mu.Lock()
	if report {
		w.report(progress.Queued, c, state)
	}
	select {
	case <-w.wake:
	case <-cooled:
	case <-w.bounded.Done():
	case <-tick:
		return true
	}
	return false
}

func (w *waiter) report(kind progress.Kind, c *claim, state string) {
	progress.Report(w.ctx, progress.Event{Kind: kind, Key: c.key, State: state, Elapsed: time.Since(w.began)})
}

// failure describes the claim at which the request stopped within this process.
func (w *waiter) failure(c *claim, err error) error {
	failed := &Error{Key: c.key, Waited: time.Since(w.began), Err: err}
	e := w.m.table.entry(c.key) // whatever stopped c keeps it in the table
	if len(e.holders) == 0 || e.holders[0] == c {
		failed.cooling = e.cooldownLeft(c) > 0
		return failed
	}
	switch first, timedOut := e.holders[0], errors.Is(err, context.DeadlineExceeded); {
	case !first.needsLease():
		if failed.Holder = progress.Name(first.grant.ctx); timedOut && first.lease != nil {
			failed.Err = &queue.Refusal{Err: err, Holder: queue.Ticket{State: queue.Held, PID: os.Getpid(), Since: first.lease.since}}
		}
	case !e.waitsForBackend():
	case w.refusedToWait(err):
		w.explainRefusal(failed)
	case timedOut:
		failed.nameHolder(w.probe(context.WithoutCancel(w.ctx), c.key))
	case e.remote != nil && e.remote.refusal != nil:
		failed.nameHolder(e.remote.refusal)
	}
	return failed
}

// unlocked runs fn with m.mu released. It is held again afterwards, however fn ends.
func (m *Mutex) unlocked(fn func()) {
	m.mu.Unlock()
	defer m.mu.Lock()
	fn()
}
