package keyedmutex

import (
	"container/list"
	"time"

	"github.com/cloudmut/cloudmut/internal/slim"
)

// A table has an entry for each key that is held, waited for or cooling down, and for no other.
type table struct {
	entries slim.Map[string, *entry]
	idle    expiryHeap // the entries that are kept only for their cool-downs
	free    *entry     // an empty one, for reuse
}

// An entry is the state of one key.
type entry struct {
	key     string
	holders []*claim  // one exclusive claim, or any number of shared ones
	queue   list.List // of *claim, in order of arrival. The first is never one that could hold
	cooling *cooling
	remote  *remoteHolder // who is in the way of a claim in holders that waits for the Backend
}

// entry returns the entry for key, which it makes if need be.
func (t *table) entry(key string) *entry {
	e := t.entries.Get(key)
	if e == nil {
		if e, t.free = t.free, nil; e == nil {
			e = new(entry)
		}
		e.key = key
		t.entries.Set(key, e)
	}
	return e
}

// serve follows every change to e. It grants what can be granted from the
// front of the queue, and forgets e if nothing is left of it.
func (t *table) serve(e *entry) {
	for e.queue.Len() > 0 {
		c := e.queue.Front().Value.(*claim)
		if e.heldAgainst(c) {
			return
		}
		c.grant.signal() // to go on, or else to time the cool-down
		if e.cooldownLeft(c) > 0 {
			return
		}
		e.remove(c, 0)
		e.hold(c)
	}
	if len(e.holders) == 0 && !t.keepForCooldown(e) {
		t.entries.Delete(e.key)
		if cap(e.holders) <= 1 { // or else it would keep the memory of its busiest moment
			e.key, e.cooling, e.remote, t.free = "", nil, nil, e
		}
	}
}

// heldAgainst reports whether a holder keeps c out.
func (e *entry) heldAgainst(c *claim) bool {
	return len(e.holders) > 0 && (!e.holders[0].shared || !c.shared)
}

func (e *entry) hold(c *claim) {
	c.entry, c.index = e, int32(len(e.holders))
	e.holders = append(e.holders, c)
	c.grant.taken++
}

// remove takes c out of the queue, or else out of the holders, leaving a cool-down.
func (e *entry) remove(c *claim, cooldown time.Duration) {
	if c.entry = nil; c.queued != nil {
		e.queue.Remove(c.queued)
		c.queued = nil
		return
	}
	n := len(e.holders) - 1
	last := e.holders[n]
	e.holders[c.index], last.index = last, c.index
	e.holders[n], e.holders = nil, e.holders[:n]
	if cooldown > 0 {
		e.startCooldown(c.shared, cooldown)
	}
}
