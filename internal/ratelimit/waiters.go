package ratelimit

import (
	"cmp"
	"container/heap"
	"time"
)

// A waiter is a call in the queue.
type waiter struct {
	number          int64
	rejections      int
	ready           chan struct{} // closed when it is given a turn
	index           [2]int        // in each heap
	removed         bool
	began, deadline time.Time // of its call; the second is zero for none
	due             time.Time // of its place
	late            bool      // it has no time for a slow request, so it goes after those that have
}

// hasTime reports whether a request that is sent now, and takes about latency, is answered before w's deadline.
// If not, the change would be made and reported as failed, and the turn is better given to the next. Other
// calls may be far slower than w's, so it always has time in the first half of its own.
func (w *waiter) hasTime(now time.Time, latency time.Duration) bool {
	return w.deadline.IsZero() || w.deadline.Sub(now) >= min(latency*3/2, w.deadline.Sub(w.began)/2)
}

// The orders in which waiters are kept.
const (
	dueFirst = iota
	// A probe is likely to be rejected, so it goes to the call that has used the fewest
	// attempts. That is also the least likely to be held up by a limit on its own resource.
	probeFirst
)

// waiters is the calls in a queue, in both orders.
type waiters [2]waiterHeap

func (ws *waiters) len() int { return len(ws[dueFirst].items) }

func (ws *waiters) first(order int) *waiter { return ws[order].items[0] }

func (ws *waiters) add(w *waiter) {
	w.removed = false
	for order := range ws {
		ws[order].order = order
		heap.Push(&ws[order], w)
	}
}

func (ws *waiters) remove(w *waiter) {
	w.removed = true
	for order := range ws {
		heap.Remove(&ws[order], w.index[order])
	}
	if ws.len() == 0 {
		*ws = waiters{} // frees the arrays
	}
}

// A waiterHeap implements heap.Interface.
type waiterHeap struct {
	order int
	items []*waiter
}

func (h *waiterHeap) Len() int { return len(h.items) }

func (h *waiterHeap) Less(i, j int) bool {
	a, b := h.items[i], h.items[j]
	if a.late != b.late {
		return b.late
	}
	if h.order == probeFirst {
		return cmp.Or(cmp.Compare(a.rejections, b.rejections), cmp.Compare(b.number, a.number)) < 0
	}
	return cmp.Or(a.due.Compare(b.due), cmp.Compare(a.number, b.number)) < 0
}

func (h *waiterHeap) Swap(i, j int) {
	h.items[i], h.items[j] = h.items[j], h.items[i]
	h.items[i].index[h.order], h.items[j].index[h.order] = i, j
}

func (h *waiterHeap) Push(x any) {
	w := x.(*waiter)
	w.index[h.order] = len(h.items)
	h.items = append(h.items, w)
}

func (h *waiterHeap) Pop() any {
	last := len(h.items) - 1
	w := h.items[last]
	h.items[last] = nil
	h.items = h.items[:last]
	return w
}
