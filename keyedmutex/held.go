package keyedmutex

import (
	"context"
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/ctxkey"
	"github.com/cloudmut/cloudmut/progress"
)

// Held is a granted request. It is a small value that may be copied, and used
// from any goroutine. The zero Held holds nothing, and its methods do no harm.
type Held struct { // four words, the most that the compiler keeps in registers
	g          *grant
	generation uint64
	ctx        context.Context
}

// Context returns the context for the work done under the lock. It is a child
// of the one that the lock was asked for with, and also ends at Unlock, or with
// the cause [ErrLost]. Requests made with it are checked for deadlock. That of
// the zero Held has ended.
func (h Held) Context() context.Context {
	parent := context.Background()
	if h.g != nil {
		if o := h.own(); o != nil {
			return o.ctx
		}
		parent = h.ctx
	}
	ended, cancel := context.WithCancel(parent)
	cancel()
	return ended
}

// own returns the grant as an owner, or nil if it is unlocked.
func (h Held) own() *owner {
	h.g.m.mu.Lock()
	defer h.g.m.mu.Unlock()
	g := h.g
	if g.generation != h.generation {
		return nil
	}
	return h.owner()
}

// owner makes the grant's owner if need be. It is called with m.mu held.
func (h Held) owner() *owner {
	g := h.g
	if g.owner == nil {
		o := &owner{m: h.g.m, parent: ownerOf(h.ctx), grant: g}
		o.ctx, o.cancel = context.WithCancelCause(context.WithValue(h.ctx, ctxkey.Owner{}, o))
		g.owner = o
	}
	if g.lost() != nil {
		g.owner.cancel(ErrLost) // its watcher may not have run yet
	}
	return g.owner
}

// Err returns an error that matches [ErrLost] if a lease has been lost, even if
// Context had ended for another reason by then. Ask it after the last step and
// before Unlock: nil means that the keys were held throughout.
func (h Held) Err() error {
	if h.g == nil || h.g.m.Backend == nil {
		return nil
	}
	h.g.m.mu.Lock()
	defer h.g.m.mu.Unlock()
	if h.g.generation != h.generation {
		return nil
	}
	return h.g.lost()
}

// Unlock releases the keys, with the request's Cooldown. Only the first Unlock
// or UnlockAfter counts. A Backend's failure to release is reported to progress.
func (h Held) Unlock() { h.release(0, false) }

// UnlockAfter is Unlock with the cool-down d instead. The caller does not wait it out.
func (h Held) UnlockAfter(d time.Duration) { h.release(d, true) }

func (h Held) release(d time.Duration, override bool) {
	g := h.g
	if g == nil {
		return
	}
	m := g.m
	m.mu.Lock()
	if g.generation != h.generation {
		m.mu.Unlock()
		return
	}
	if !override {
		d = g.cooldown
	}
	var cool cooldown
	if d > 0 && !clock.Skipping(h.ctx) {
		cool = cooldown{end: time.Now().Add(d), length: d}
	}
	if m.Backend == nil && !g.observed {
		m.drop(g, cool)
		m.mu.Unlock()
		return
	}
	events, leases := g.farewell(cool.length), g.surrender(cool.length)
	m.drop(g, cool)
	m.mu.Unlock()

	giveBack(h.ctx, leases)
	for _, e := range events {
		progress.Report(h.ctx, e)
	}
}

// farewell returns what there is to report as g is unlocked.
func (g *grant) farewell(cooldown time.Duration) []progress.Event {
	var events []progress.Event
	for i := 0; g.observed && i < len(g.claims); i++ {
		c := &g.claims[i]
		if c.lease.isLost() {
			events = append(events, progress.Event{Kind: progress.Lost, Key: c.key, Err: ErrLost})
		}
		events = append(events, progress.Event{Kind: progress.Released, Key: c.key, Next: cooldown})
	}
	return events
}
