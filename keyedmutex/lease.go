package keyedmutex

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/ctxkey"
	"github.com/cloudmut/cloudmut/progress"
)

const probeTimeout = time.Second

// A lease is a Backend's hold on one key. A shared request under a shared
// grant uses the grant's: one of its own could queue behind another process
// that waits for the grant.
type lease struct {
	Lease
	key  string
	lost <-chan struct{}

	users     int
	coolUntil time.Time     // the end of the cool-downs that its earlier users asked for
	cooldown  time.Duration // set as the last user leaves
}

// A remoteHolder is who has a key in another process.
type remoteHolder struct{ name, state string }

func (c *claim) needsLease() bool { return c.grant.m.Backend != nil && c.lease == nil }

// takeLease asks the Backend for the key that c holds within this process.
func (w *waiter) takeLease(c *claim) error {
	m, e := w.m, c.entry
	asked := Claim{Key: c.key, Holder: progress.Name(w.ctx), Shared: c.shared, Try: w.try, SkipCooldown: clock.Skipping(w.ctx)}
	if !asked.SkipCooldown {
		asked.Cooldown = max(w.cooldown, 0)
	}
	ctx := context.WithValue(w.bounded, ctxkey.LockHolder{}, func(name, state string) {
		m.mu.Lock()
		defer m.mu.Unlock()
		e.remote = &remoteHolder{name, state}
	})
	var (
		got *lease
		err error
	)
	defer func() { c.lease = got }() // so that it is released even if an observer panics
	m.unlocked(func() {
		queued := progress.Event{Kind: progress.Queued, Key: c.key, State: waitingForBackend, Elapsed: time.Since(w.began)}
		clock.During(w.ctx, queued, func() {
			var l Lease
			if l, err = m.Backend.Acquire(ctx, asked); err == nil && l != nil {
				got = &lease{Lease: l, key: c.key, lost: l.Lost(), users: 1}
			}
		})
	})
	if got == nil {
		return w.backendFailure(c, err)
	}
	e.remote = nil
	return nil
}

// backendFailure puts the Backend's error in this request's terms.
func (w *waiter) backendFailure(c *claim, err error) error {
	failed := &Error{Key: c.key, Waited: time.Since(w.began), Err: err}
	var named *Error
	if errors.As(err, &named) {
		failed.Holder = named.Holder
		if err == error(named) { //nolint:errorlint // A wrapper's words are kept.
			failed.Err = named.Err
		}
	}
	if failed.Err == nil {
		failed.Err = errors.New("the Backend returned neither a lease nor a reason")
	}
	ended := clock.Err(w.bounded)
	switch {
	case w.bounded.Err() == nil:
	case named == nil && w.refusedToWait(ended): // nobody is known to be in the way
		if errors.Is(err, context.DeadlineExceeded) {
			failed.Err = ended
			w.probe(failed, false)
		}
	case errors.Is(failed.Err, ended):
	case failed.Err == w.bounded.Err(): //nolint:errorlint // As above.
		failed.Err = ended
	default:
		failed.Err = fmt.Errorf("%w: %w", ended, failed.Err)
	}
	return failed
}

// refusedToWait reports whether err comes from Try or QueueTimeout, while the caller's context lasts.
func (w *waiter) refusedToWait(err error) bool {
	return errors.Is(err, ErrLocked) && w.ctx.Err() == nil
}

// probe asks the Backend, with a Try, who has the key that failed is about. If
// it does not answer, and nobody was seen to have the key, that is the failure.
func (w *waiter) probe(failed *Error, seenHeld bool) {
	w.m.mu.Unlock()
	defer w.m.mu.Lock()
	ctx, cancel := context.WithTimeout(w.ctx, probeTimeout)
	defer cancel()
	l, err := w.m.Backend.Acquire(ctx, Claim{Key: failed.Key, Holder: progress.Name(w.ctx), Try: true, SkipCooldown: clock.Skipping(ctx)})
	var named *Error
	switch {
	case err == nil && l != nil: // it has just come free
		cleanup, cancel := withGrace(ctx) // or a slow store would keep the key closed for its TTL
		defer cancel()
		releaseLeases(cleanup, []*lease{{Lease: l, key: failed.Key}})
	case errors.As(err, &named):
		failed.Holder = named.Holder
	case w.ctx.Err() != nil:
		failed.Err = fmt.Errorf("%w: %w", clock.Err(w.ctx), failed.Err)
	case err != nil && !errors.Is(err, ErrLocked) && !seenHeld:
		if failed.Err = err; errors.Is(err, context.DeadlineExceeded) {
			// Not wrapped: an Error whose time ran out says that the key is busy.
			failed.Err = errors.New("the back end does not answer: " + err.Error())
		}
	}
}

// watchLeases makes the loss of any of g's leases end Held.Context. It fails if one is lost already.
func (g *grant) watchLeases() error {
	for i := range g.claims {
		l := g.claims[i].lease
		if l == nil || l.lost == nil {
			continue
		}
		if closed(l.lost) {
			return &Error{Key: l.key, Err: ErrLost}
		}
		held := g.heldContext()
		go func() {
			select {
			case <-l.lost:
				held.cancel(ErrLost)
			case <-held.ctx.Done():
			}
		}()
	}
	return nil
}

// cancelIfLost does at once what the goroutines of watchLeases may not have done yet.
func (g *grant) cancelIfLost() {
	for i := range g.claims {
		if l := g.claims[i].lease; l != nil && closed(l.lost) {
			g.held.cancel(ErrLost)
		}
	}
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
