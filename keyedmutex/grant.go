package keyedmutex

import (
	"context"
	"slices"
	"strings"
	"time"
)

// A grant is one request, from when it is made until it is unlocked or fails.
// Grants are reused; generation tells a stale Held from the present one.
type grant struct {
	m          *Mutex // never changes, so a stale Held may read it
	generation uint64
	request
}

// request is the part of a grant that is cleared for reuse.
type request struct {
	ctx      context.Context
	cooldown time.Duration
	observed bool

	claims []claim  // sorted by key. The first taken are held, and the next may be queued
	taken  int      // len(claims) once the request is granted
	inline [1]claim // the room for claims in the usual case

	parent *owner        // the innermost grant that the request came from; not looked up on the fast path
	owner  *owner        // this grant as a parent; made on demand
	wake   chan struct{} // signalled when its queued claim is granted or reaches the front
}

// A claim is a grant's place at one key: in its queue, or among its holders.
type claim struct {
	key    string
	hash   uint64 // of key; 0 until the table has been asked for it
	shared bool
	grant  *grant

	entry      *entry // nil until it is queued or held
	prev, next *claim
	lease      *lease
}

// want copies the keys, so that the caller's slices stay on its stack.
func (g *grant) want(keys, sharedKeys []string) {
	if len(keys) == 1 && len(sharedKeys) == 0 {
		g.claims, g.inline[0].key, g.inline[0].grant = g.inline[:], keys[0], g
		return
	}
	g.claims = g.inline[:0]
	for _, key := range keys {
		g.claims = append(g.claims, claim{key: key, grant: g})
	}
	for _, key := range sharedKeys {
		g.claims = append(g.claims, claim{key: key, shared: true, grant: g})
	}
	// The sort is stable, so of one key's claims an exclusive one comes first, and stays.
	slices.SortStableFunc(g.claims, func(a, b claim) int { return strings.Compare(a.key, b.key) })
	g.claims = slices.CompactFunc(g.claims, func(a, b claim) bool { return a.key == b.key })
}

// queued returns the claim that g is waiting on, if any.
func (g *grant) queued() *claim {
	if g.taken < len(g.claims) && g.claims[g.taken].entry != nil {
		return &g.claims[g.taken]
	}
	return nil
}

func (g *grant) signal() {
	select {
	case g.wake <- struct{}{}:
	default:
	}
}

// advance takes the first n of g's keys, in order, for as long as they are to
// be had at once. It reports whether g then has them all.
func (m *Mutex) advance(g *grant, n int) bool {
	if g.queued() != nil {
		return false
	}
	for g.taken < n {
		c := &g.claims[g.taken]
		e := m.table.entry(c)
		open := e.queue.first == nil && e.admits(c)
		if c.shared && g.parent != nil {
			// Shared over shared passes the queue, whose front waits for this very caller.
			if outer := g.parent.claim(m, c.key); outer != nil && outer.shared {
				open, c.lease = true, outer.lease.join()
			}
		}
		if !open {
			return false
		}
		e.hold(c)
	}
	return true
}

// drop takes g out of every queue and hold, leaves cool-downs where it held, and retires it.
func (m *Mutex) drop(g *grant, cool cooldown) {
	if o := g.owner; o != nil {
		o.grant = nil
		if g.lost() != nil {
			o.cancel(ErrLost)
		}
		o.cancel(nil) // before the keys are handed on
	}
	for i := range g.claims {
		c := &g.claims[i]
		e := c.entry
		switch {
		case e == nil:
			continue
		case i < g.taken:
			e.holders.remove(c)
			if cool.length > 0 {
				m.table.cool(e, c.shared, cool)
			}
		default:
			e.queue.remove(c)
		}
		m.table.serve(e)
	}
	g.generation, g.request = g.generation+1, request{}
	m.spare.put(g)
}

// A list is a doubly linked list of claims, so that any one can leave in constant time.
type list struct{ first, last *claim }

func (l *list) push(c *claim) {
	c.prev, c.next = l.last, nil
	if l.last != nil {
		l.last.next = c
	} else {
		l.first = c
	}
	l.last = c
}

func (l *list) remove(c *claim) {
	if c.prev != nil {
		c.prev.next = c.next
	} else {
		l.first = c.next
	}
	if c.next != nil {
		c.next.prev = c.prev
	} else {
		l.last = c.prev
	}
}

// spares keeps a few values for reuse, so that an uncontended lock allocates
// nothing. They must hold no channel: one cannot cross synctest bubbles.
type spares[T any] struct{ free []*T }

func (s *spares[T]) get() *T {
	if n := len(s.free) - 1; n >= 0 {
		v := s.free[n]
		s.free[n], s.free = nil, s.free[:n]
		return v
	}
	return new(T)
}

func (s *spares[T]) put(v *T) {
	if len(s.free) < 64 {
		s.free = append(s.free, v)
	}
}
