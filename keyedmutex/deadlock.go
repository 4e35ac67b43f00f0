package keyedmutex

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cloudmut/cloudmut/internal/ctxkey"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/progress"
)

// An owner is a grant as Held.Context carries it. It is taken not to unlock
// while a request made with that context is waiting.
type owner struct {
	m      *Mutex
	parent *owner
	ctx    context.Context
	cancel context.CancelCauseFunc

	// Guarded by m.mu:
	grant   *grant              // nil once it is unlocked
	waiting map[*grant]struct{} // the waiting requests that come from it, however indirectly
}

func ownerOf(ctx context.Context) *owner {
	o, _ := ctx.Value(ctxkey.Owner{}).(*owner)
	return o
}

// holding yields o and those that it comes from, where they still hold keys of m.
func (o *owner) holding(m *Mutex) func(func(*owner) bool) {
	return func(yield func(*owner) bool) {
		for a := o; a != nil; a = a.parent {
			if a.m == m && a.grant != nil && !yield(a) {
				return
			}
		}
	}
}

// claim returns the hold on key of o, or of one that it comes from.
func (o *owner) claim(m *Mutex, key string) *claim {
	for a := range o.holding(m) {
		claims := a.grant.claims
		if i, ok := slices.BinarySearchFunc(claims, key, func(c claim, key string) int { return strings.Compare(c.key, key) }); ok {
			return &claims[i]
		}
	}
	return nil
}

// Holds is for package batch, which waits for key on another goroutine.
func (o *owner) Holds(m *Mutex, key string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return o.claim(m, key) != nil
}

// reentry returns a claim of g for a key that a grant above it will never let it have.
func (m *Mutex) reentry(g *grant) *claim {
	for i := 0; g.parent != nil && i < len(g.claims); i++ {
		c := &g.claims[i]
		if outer := g.parent.claim(m, c.key); outer != nil && (!outer.shared || !c.shared) {
			return c
		}
	}
	return nil
}

// enlist records that the owners above g wait for it, and returns what undoes that.
func (m *Mutex) enlist(g *grant) (undo func()) {
	owners := slices.Collect(g.parent.holding(m))
	for _, o := range owners {
		if o.waiting == nil {
			o.waiting = make(map[*grant]struct{})
		}
		o.waiting[g] = struct{}{}
	}
	m.nesting++
	return func() {
		for _, o := range owners {
			delete(o.waiting, g)
		}
		m.nesting--
	}
}

// cycle returns an error if the queued claim of g closes a cycle of waits.
//
// A queued claim waits for every holder of its key: directly, or behind an
// exclusive claim that does. So the queues add no edge, and the search need not
// walk them. Edges appear only as a claim is queued, so that is when to look.
func (m *Mutex) cycle(g *grant) error {
	if m.nesting == 0 {
		return nil // keys taken in sorted order close no cycle
	}
	s := search{goal: g, seen: map[*entry]bool{}}
	if !s.from(g) {
		return nil
	}
	slices.Reverse(s.steps)
	return fmt.Errorf("%w: %s waits for %s", ErrDeadlock, describe(g), strings.Join(s.steps, ", which waits for "))
}

type search struct {
	goal  *grant
	seen  map[*entry]bool
	steps []string // the cycle, last step first
}

// from reports whether the request g waits, in the end, for the goal.
func (s *search) from(g *grant) bool {
	c := g.queued()
	if c == nil || s.seen[c.entry] {
		return false
	}
	s.seen[c.entry] = true
	for h := c.entry.holders.first; h != nil; h = h.next {
		if s.through(h.grant) {
			s.steps = append(s.steps, tag.Quote(c.key)+", held by "+describe(h.grant))
			return true
		}
	}
	return false
}

// through reports whether the holder h keeps its keys until the goal is granted.
func (s *search) through(h *grant) bool {
	if h == s.goal || s.from(h) {
		return true
	}
	if h.owner == nil {
		return false
	}
	if _, ok := h.owner.waiting[s.goal]; ok {
		return true
	}
	for inner := range h.owner.waiting {
		if s.from(inner) {
			return true
		}
	}
	return false
}

func describe(g *grant) string {
	if name := progress.Name(g.ctx); name != "" {
		return tag.Quote(name)
	}
	return "a caller"
}
