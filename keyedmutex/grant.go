package keyedmutex

import (
	"container/list"
	"context"
	"slices"
	"strings"
	"time"
)

// A grant is one request, from when it is made until it is unlocked or fails.
type grant struct {
	m          *Mutex // never changes, so a stale Held may read it
	generation uint64 // goes up at Unlock, which tells a stale Held from the present one
	request
}

// request is the part of a grant that is cleared for reuse.
type request struct {
	ctx      context.Context
	cooldown time.Duration
	try      bool
	observed bool
	released bool

	claims []claim       // sorted by key. The first taken are held, and the next may be queued
	taken  int           // len(claims) once the request is granted
	inline [1]claim      // backs claims for a request with one key
	wake   chan struct{} // signalled when its queued claim is granted or reaches the front
	held   *heldContext  // made on demand
	cycle  error         // why it must stop waiting, if its wait is part of a deadlock

	// Set by Unlock, with a Backend:
	unlocked chan struct{} // closed when the leases are released
	lost     error         // for Held.Err
}

// signal wakes the goroutine that waits for g's queued claim.
func (g *grant) signal() {
	select {
	case g.wake <- struct{}{}:
	default:
	}
}

// A claim is a grant's place at one key: in its queue, or among its holders.
type claim struct {
	key    string
	shared bool
	index  int32 // in entry.holders, while it is held
	grant  *grant
	entry  *entry        // nil until it is queued or held
	queued *list.Element // in entry.queue, while it is queued
	lease  *lease        // nil until the Backend has granted it too
}

func (m *Mutex) newGrant(ctx context.Context, r *Request, observed bool) *grant {
	g := m.free
	if m.free = nil; g == nil {
		g = &grant{m: m}
	}
	g.ctx, g.cooldown, g.try, g.observed = ctx, r.Cooldown, r.Try || r.QueueTimeout < 0, observed
	if len(r.Keys) == 1 && len(r.SharedKeys) == 0 {
		g.claims, g.inline[0].key, g.inline[0].grant = g.inline[:], r.Keys[0], g
		return g
	}
	g.claims = g.inline[:0]
	for _, key := range r.Keys {
		g.claims = append(g.claims, claim{key: key, grant: g})
	}
	for _, key := range r.SharedKeys {
		g.claims = append(g.claims, claim{key: key, shared: true, grant: g})
	}
	// The sort is stable, so of one key's claims an exclusive one comes first, and stays.
	slices.SortStableFunc(g.claims, func(a, b claim) int { return strings.Compare(a.key, b.key) })
	g.claims = slices.CompactFunc(g.claims, func(a, b claim) bool { return a.key == b.key })
	return g
}

// takeFree takes the first n of g's keys, in order, for as long as that needs no
// wait. It reports whether g then has them all. None of g's claims may be queued.
func (g *grant) takeFree(n int) bool {
	for g.taken < n {
		c := &g.claims[g.taken]
		e := g.m.table.entry(c.key)
		var outer *claim
		if c.shared {
			outer = g.parent().find(g.m, c.key)
		}
		switch {
		case outer != nil && outer.shared: // it passes the queue, whose front waits for this very caller
			if c.lease = outer.lease; c.lease != nil {
				c.lease.users++
			}
		case e.queue.Len() > 0 || e.heldAgainst(c) || e.cooling != nil && e.cooldownLeft(c) > 0:
			return false
		}
		e.hold(c)
	}
	return true
}

// drop takes g out of every queue and hold, and leaves a cool-down where it held.
func (g *grant) drop(cooldown time.Duration) {
	g.released, g.generation = true, g.generation+1
	if g.held != nil {
		g.cancelIfLost()
		g.held.cancel(nil) // before the keys are handed on
	}
	for i := range g.claims {
		if c := &g.claims[i]; c.entry != nil {
			e := c.entry
			e.remove(c, cooldown)
			g.m.table.serve(e)
		}
	}
}
