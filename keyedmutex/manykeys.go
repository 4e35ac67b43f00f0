package keyedmutex

import (
	"errors"
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/queue"
)

// All processes wait for keys in one order, and hold no later key while they wait,
// which is why they cannot deadlock. A Try does not wait, so a request may try
// several of its next keys at once if it gives back all after the first refusal.
const (
	// slowStep is how long a Backend must take for that to be worth it.
	slowStep = 2 * time.Millisecond
	// maxAtOnce bounds the claims of one request that are under way.
	maxAtOnce = 64
	// giveBackTime is about how long another request keeps a key that it tried too soon.
	giveBackTime = 500 * time.Millisecond
)

// takeKeys takes the keys that w lacks. Each is taken here and then from the
// Backend: taking them all here first would break the order that processes keep.
func (w *waiter) takeKeys() error {
	for w.m.Backend == nil && w.taken < len(w.claims) {
		if err := w.takeNext(); err != nil {
			return err
		}
	}
	for atOnce := 1; w.taken < len(w.claims); {
		began, from := time.Now(), w.taken
		if n := min(atOnce, len(w.claims)-from); n == 1 {
			if err := w.takeNext(); err != nil {
				return err
			}
		} else if !w.tryNext(n) {
			atOnce = 0
		}
		if w.step = time.Since(began); w.step >= slowStep {
			atOnce *= 2
		}
		atOnce = min(max(atOnce, 1), maxAtOnce)
		for i := from; i < w.taken; i++ {
			w.watch(w.claims[i].lease)
		}
	}
	return nil
}

// takeNext takes one more key.
func (w *waiter) takeNext() error {
	c := &w.claims[w.taken]
	if !w.takeFree(w.taken + 1) {
		if err := w.queue(c); err != nil {
			return err
		}
	}
	if !c.needsLease() {
		return nil
	}
	err := w.takeLease(c)
	if w.try && w.step >= slowStep && mayBeGivenBack(err) {
		// Its holder may be a Try that one of our earlier keys has refused. One of the two must win.
		w.m.unlocked(func() { clock.Pause(w.bounded, giveBackTime+2*w.step) })
		err = w.takeLease(c)
	}
	return err
}

// mayBeGivenBack reports whether err is a refusal by a holder that may have only just come.
func mayBeGivenBack(err error) bool {
	t, _ := ticketInTheWay(err)
	return errors.Is(err, ErrLocked) && t.State != queue.Cooling && (t.Since.IsZero() || time.Since(t.Since) < 4*giveBackTime)
}

// tryNext tries the next n keys at once, and keeps those before the first that it
// does not get, whatever the reason. It reports whether it got them all.
func (w *waiter) tryNext(n int) bool {
	from := w.taken
	w.takeFree(from + n)
	var asked []*claim
	for i := from; i < w.taken; i++ {
		if c := &w.claims[i]; c.needsLease() {
			asked = append(asked, c)
		}
	}
	asker := *w // for other goroutines: see remind
	w.m.unlocked(func() { concurrently(len(asked), func(i int) { _ = asker.askBackend(asked[i], true) }) })

	kept := from
	for kept < w.taken && !w.claims[kept].needsLease() {
		kept++
	}
	later := w.claims[kept:w.taken]
	unused := leaveLeases(later, 0)
	for i := range later {
		c, e := &later[i], later[i].entry
		c.lease = nil
		e.remove(c, 0)
		w.m.table.serve(e)
	}
	w.taken = kept
	w.m.unlocked(func() { giveBack(w.cleanup, unused) })
	return kept == from+n
}
