package keyedmutex

import (
	"container/heap"
	"slices"
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
)

// A cooldown is a hold that nobody owns. It has no timer, which would never
// fire in the next synctest bubble: the claim at the front of the queue times it.
type cooldown struct {
	end    time.Time
	length time.Duration
}

// left is never more than length, even if the clock is another bubble's.
func (c *cooldown) left(now time.Time) time.Duration {
	if c.end.Sub(now) > c.length {
		c.end = now.Add(c.length)
	}
	return c.end.Sub(now)
}

// cooling is the cool-downs of one key.
type cooling struct {
	exclusive, shared cooldown
	entry             *entry
	sweepAt           time.Time // when both are over
	index             int       // in the heap, or -1
}

// left is how long the cool-downs keep c out.
func (k *cooling) left(c *claim) time.Duration {
	if clock.Skipping(c.grant.ctx) {
		return 0
	}
	now := time.Now()
	if c.shared {
		return k.exclusive.left(now)
	}
	return max(k.exclusive.left(now), k.shared.left(now))
}

func (t *table) cool(e *entry, shared bool, c cooldown) {
	if e.cooling == nil {
		e.cooling = &cooling{entry: e, index: -1}
	}
	k := e.cooling
	t.enlist(k)
	mode := &k.exclusive
	if shared {
		mode = &k.shared
	}
	if now := time.Now(); c.left(now) > mode.left(now) {
		*mode = c
	}
	k.sweepAt = k.exclusive.end
	if k.shared.end.After(k.sweepAt) {
		k.sweepAt = k.shared.end
	}
	heap.Fix(&t.cooling, k.index)
}

// enlist makes sure that k will be swept.
func (t *table) enlist(k *cooling) {
	if k.index < 0 {
		heap.Push(&t.cooling, k)
	}
}

// sweep forgets the cool-downs that are over. It leaves those with a queue to
// their waiters, who may be in another synctest bubble and on another clock.
func (t *table) sweep() {
	if len(t.cooling) == 0 {
		return
	}
	for now := time.Now(); len(t.cooling) > 0 && !t.cooling[0].sweepAt.After(now); {
		e := t.cooling[0].entry
		heap.Pop(&t.cooling)
		if e.queue.first == nil {
			e.cooling = nil
			t.serve(e)
		}
	}
	if cap(t.cooling) > 256 && len(t.cooling) < cap(t.cooling)/8 {
		t.cooling = slices.Clone(t.cooling)
	}
}

// coolingHeap is a heap.Interface with the first to be over on top.
type coolingHeap []*cooling

func (h coolingHeap) Len() int           { return len(h) }
func (h coolingHeap) Less(i, j int) bool { return h[i].sweepAt.Before(h[j].sweepAt) }

func (h coolingHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *coolingHeap) Push(x any) {
	k := x.(*cooling)
	k.index = len(*h)
	*h = append(*h, k)
}

func (h *coolingHeap) Pop() any {
	n := len(*h) - 1
	k := (*h)[n]
	(*h)[n], *h, k.index = nil, (*h)[:n], -1
	return k
}
