package keyedmutex

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/panics"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/queue"
	"github.com/cloudmut/cloudmut/progress"
)

// This file finds out who has a key in another process. Every Backend names the
// holder when it refuses a Try, so the Mutex sends one: a probe.

// probeTimeout bounds a probe, and is also how long its answer serves for events.
const probeTimeout = time.Second

// A remoteHolder is the answer to the latest probe for an entry's key.
type remoteHolder struct {
	asked   time.Time
	refusal *Error // nil if nobody was named
}

var errTooSlow = &queue.Outage{Err: errors.New("the key is free, but the back end did not grant it within the QueueTimeout")}

// probe returns the Backend's answer to a Try, and gives back what that gets.
func (w *waiter) probe(ctx context.Context, key string) error {
	w.m.mu.Unlock()
	defer w.m.mu.Lock()
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	l, err := w.m.Backend.Acquire(ctx, Claim{Key: key, Holder: progress.Name(ctx), Try: true, SkipCooldown: clock.Skipping(ctx)})
	if err == nil && l != nil {
		cleanup, cancel := withGrace(ctx) // or a slow store would keep the key closed for its TTL
		defer cancel()
		giveBack(cleanup, []*lease{{Lease: l, key: key}})
	}
	return err
}

// explainRefusal adds a probe's answer to the failure of a Try or a QueueTimeout.
// If the Backend does not answer, that is the failure. It reports whether the key was free.
func (w *waiter) explainRefusal(failed *Error) (free bool) {
	err := w.probe(w.ctx, failed.Key)
	switch {
	case err == nil:
		return true
	case failed.nameHolder(err):
	case w.ctx.Err() != nil:
		failed.Err = fmt.Errorf("%w: %w", clock.Err(w.ctx), failed.Err)
	case errors.Is(err, context.DeadlineExceeded):
		// Not wrapped: an Error whose time ran out says that the key is busy.
		failed.Err = &queue.Outage{Err: errors.New("the back end does not answer: " + err.Error())}
	case !errors.Is(err, ErrLocked):
		failed.Err = err
	}
	return false
}

// nameHolder copies into e who was in the way of a probe that ended with err, and reports whether anybody was.
func (e *Error) nameHolder(err error) bool {
	var named *Error
	if !errors.As(err, &named) {
		return false
	}
	e.Holder = named.Holder
	if t, known := ticketInTheWay(err); known {
		e.Err = &queue.Refusal{Err: e.Err, Holder: t}
	}
	return true
}

// ticketInTheWay returns what the library's own back ends add to a refusal.
func ticketInTheWay(err error) (t queue.Ticket, known bool) {
	var refusal *queue.Refusal
	if !errors.As(err, &refusal) {
		return t, false
	}
	return refusal.Holder, true
}

// waitsForBackend reports whether the claim that holds e in this process waits for
// its lease. A Try does not count: a probe could take the key from under it.
func (e *entry) waitsForBackend() bool {
	return len(e.holders) > 0 && e.holders[0].needsLease() && !e.holders[0].grant.try
}

// refreshHolder brings e.remote up to date for an event. w must hold e or be queued there.
func (w *waiter) refreshHolder(ctx context.Context, e *entry) {
	if !e.waitsForBackend() || e.remote != nil && time.Since(e.remote.asked) < probeTimeout {
		return
	}
	remote := &remoteHolder{asked: time.Now()}
	if e.remote != nil {
		remote.refusal = e.remote.refusal // for others, until the answer comes
	}
	e.remote = remote
	var refusal *Error
	errors.As(w.probe(ctx, e.key), &refusal)
	remote.refusal = refusal
}

// holderState says who holds e, for an event. A claim that still waits for the Backend does not.
func (e *entry) holderState() string {
	if first := e.holders[0]; !first.needsLease() {
		return heldBy(progress.Name(first.grant.ctx))
	}
	return e.remote.state()
}

func (r *remoteHolder) state() string {
	if r == nil || r.refusal == nil {
		return waitingForBackend
	}
	if t, known := ticketInTheWay(r.refusal); known {
		return t.Describe()
	}
	return heldBy(r.refusal.Holder)
}

// remind reports who is in the way of c's wait for the Backend, after a second and
// then now and then, until stop is called. Neither it nor stop may run under m.mu.
// It takes a copy of w, so that a wait with no Backend keeps its own on the stack.
func (w waiter) remind(c *claim) (stop func()) {
	ctx, cancel := context.WithCancel(w.bounded)
	state := func() string {
		w.m.mu.Lock()
		defer w.m.mu.Unlock()
		w.refreshHolder(ctx, c.entry)
		return c.entry.remote.state()
	}
	ended := make(chan *panics.Recovered)
	go func() {
		ended <- panics.Catch(func() {
			clock.Pause(ctx, time.Second)
			tick, stop := clock.Tick(ctx)
			defer stop()
			for ctx.Err() == nil {
				if state := state(); ctx.Err() == nil {
					w.report(progress.Queued, c, state)
				}
				select {
				case <-tick:
				case <-ctx.Done():
				}
			}
		})
	}()
	return func() {
		cancel()
		(<-ended).Repanic()
	}
}
