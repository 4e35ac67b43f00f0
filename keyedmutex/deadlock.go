package keyedmutex

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/cloudmut/cloudmut/internal/ctxkey"
	"github.com/cloudmut/cloudmut/internal/slim"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/progress"
)

// lineage yields g and the grants whose Held.Context it descends from, where they still hold keys of m.
func (g *grant) lineage(m *Mutex) iter.Seq[*grant] {
	return func(yield func(*grant) bool) {
		for a := g; a != nil; a = a.parent() {
			if a.m == m && !a.released && !yield(a) {
				return
			}
		}
	}
}

func (g *grant) parent() *grant {
	parent, _ := g.ctx.Value(ctxkey.Owner{}).(*grant)
	return parent
}

// find returns the hold on key in g's lineage, or nil. g may be nil.
func (g *grant) find(m *Mutex, key string) *claim {
	for a := range g.lineage(m) {
		if i, ok := slices.BinarySearchFunc(a.claims, key, func(c claim, key string) int { return strings.Compare(c.key, key) }); ok {
			return &a.claims[i]
		}
	}
	return nil
}

// Holds reports whether a context that carries g holds key in m, in either mode.
// Other packages of the library reach it through ctxkey.Owner.
func (g *grant) Holds(m *Mutex, key string) bool {
	m = cmp.Or(m, Default())
	m.mu.Lock()
	defer m.mu.Unlock()
	return g.find(m, key) != nil
}

// A waitGraph has an edge from one key to another while a holder of the first
// waits for the second, itself or through a request made with its Held.Context.
// A queued claim waits for every holder of its key, directly or behind an
// exclusive claim that does, so any cycle is a deadlock. Its nodes are keys so
// that a search does not grow with the number of holders or waiters.
type waitGraph struct {
	edges slim.Map[string, map[string]edge]
}

// An edge is the set of waits that lead from one key to another.
type edge map[dependency]struct{}

type dependency struct{ held, queued *claim }

// wait returns one that keeps the edge in being. A wait can end before its goroutine has run to remove it.
func (e edge) wait() (dependency, bool) {
	for d := range e {
		if d.queued.queued != nil && !d.held.grant.released && d.queued.grant.cycle == nil {
			return d, true
		}
		delete(e, d)
	}
	return dependency{}, false
}

// add records that c has been queued, and returns what to remove when the wait ends.
// In each cycle that c closes it fails one request: one that gives way, or else c's.
func (w *waitGraph) add(c *claim) (added []dependency) {
	goals := map[string]dependency{} // a cycle ends at a new edge, from a key that somebody waits for
	for a := range c.grant.lineage(c.grant.m) {
		for i := range a.taken {
			d := dependency{held: &a.claims[i], queued: c}
			from := w.edges.Get(d.held.key)
			if from == nil {
				from = map[string]edge{}
				w.edges.Set(d.held.key, from)
			}
			if _, exists := from[c.key].wait(); !exists {
				from[c.key] = edge{}
				if d.held.entry.queue.Len() > 0 {
					goals[d.held.key] = d
				}
			}
			from[c.key][d], added = struct{}{}, append(added, d)
		}
	}
	for len(goals) > 0 && c.grant.cycle == nil {
		cycle := w.path(c.key, goals, map[string]bool{})
		if cycle == nil {
			break
		}
		breakCycle(cycle)
	}
	return added
}

// breakCycle fails one of the waits of a cycle, whose first is the one that closed it.
func breakCycle(cycle []dependency) {
	var steps []string
	for _, d := range slices.Backward(cycle) {
		steps = append(steps, tag.Quote(d.held.key)+", held by "+describe(d.held.grant))
	}
	givesWay := func(d dependency) bool { return d.queued.grant.ctx.Value(ctxkey.GivesWay{}) != nil }
	loser := cycle[max(slices.IndexFunc(cycle, givesWay), 0)].queued.grant
	loser.cycle = fmt.Errorf("%w: %s waits for %s", ErrDeadlock, describe(cycle[0].queued.grant), strings.Join(steps, ", which waits for "))
	loser.signal()
}

func (w *waitGraph) remove(added []dependency) {
	for _, d := range added {
		from := w.edges.Get(d.held.key)
		if delete(from[d.queued.key], d); len(from[d.queued.key]) == 0 {
			delete(from, d.queued.key)
		}
		if len(from) == 0 {
			w.edges.Delete(d.held.key)
		}
	}
}

// path returns the waits on a way from key to one of goals, last first, or nil.
func (w *waitGraph) path(key string, goals map[string]dependency, seen map[string]bool) []dependency {
	if goal, ok := goals[key]; ok {
		return []dependency{goal}
	}
	seen[key] = true
	for next, e := range w.edges.Get(key) {
		if d, ok := e.wait(); ok && !seen[next] {
			if rest := w.path(next, goals, seen); rest != nil {
				return append(rest, d)
			}
		}
	}
	return nil
}

func describe(g *grant) string {
	if name := progress.Name(g.ctx); name != "" {
		return tag.Quote(name)
	}
	return "a caller"
}
