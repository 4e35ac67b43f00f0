package fresh

import (
	"fmt"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/cloudmut/cloudmut/internal/tag"
)

// ConfirmLoss returns a brake for [Guard.Accept] that refuses a value while it
// lacks an item of the held value that has been missing for less than d. So a list
// that is short for a moment, or an item that fell between two pages, never gets
// through, and a real delete does, after d. Watch reads again when d is over.
// An item that comes back starts its time again. With a nil items or a negative
// d, the brake refuses everything and says why.
//
// The whole value is refused, so new items wait too. If a list keeps losing items less
// than d apart, then every 2×d Watch delivers the latest earlier reading whose losses are
// all confirmed, if Accept passes it. That can be older than MaxAge. The first value always passes.
//
// The times are kept by each Guard, so Guards may share one brake. Make the brake
// once, outside Accept, and pass it the Change that Accept was given: in a
// Change that you build yourself, every loss is new.
func ConfirmLoss[T any, Item comparable](d time.Duration, items func(T) iter.Seq[Item]) func(Change[T]) error {
	if items == nil {
		return refuseAll[T](tag.Misuse("fresh: ConfirmLoss: items is nil"))
	}
	if d < 0 {
		return refuseAll[T](tag.Misuse("fresh: ConfirmLoss: d is %v, and must not be negative", d))
	}
	return (&lossBrake[T, Item]{d: d, items: items}).check
}

type lossBrake[T any, Item comparable] struct {
	d     time.Duration
	items func(T) iter.Seq[Item]
}

func (b *lossBrake[T, Item]) check(c Change[T]) error {
	if c.First {
		return nil
	}
	lost, held := lostItems(c.Old, c.New, b.items)
	if c.earlier {
		return b.checkEarlier(c, lost, held)
	}
	since := b.missingSince(c, lost)
	pending := &pendingLoss{held: held, d: b.d}
	for item := range lost {
		// An item is known to be missing from the end of the first read that lacked it to the start of this one.
		first, missingFor := time.Now(), time.Duration(0)
		if at, ok := since[item]; ok {
			first, missingFor = at, c.refused.nextBegan.Sub(at)
		}
		if missingFor < b.d {
			pending.items++
			if due := first.Add(b.d); due.After(pending.due) {
				pending.due = due
			}
		}
	}
	if pending.items == 0 {
		return nil
	}
	if r := c.refused; r != nil {
		if overdue := r.since.Add(2 * b.d); r.nextBegan.Before(overdue) {
			pending.due = slices.MinFunc([]time.Time{pending.due, overdue}, time.Time.Compare)
			return pending
		}
		for _, earlier := range slices.Backward(r.run) {
			if lost, _ := lostItems(c.Old, earlier.value, b.items); b.allConfirmed(lost, since, r.nextBegan) {
				pending.confirmed = earlier.ended
				break
			}
		}
	}
	return pending
}

// checkEarlier is check for an earlier reading, whose losses the latest one, c.refused, must confirm.
func (b *lossBrake[T, Item]) checkEarlier(c Change[T], lost map[Item]struct{}, held int) error {
	saved, _ := c.refused.saved.Load(b)
	if since, _ := saved.(map[Item]time.Time); !b.allConfirmed(lost, since, c.refused.began) {
		return &pendingLoss{items: len(lost), held: held, d: b.d}
	}
	return nil
}

func (b *lossBrake[T, Item]) allConfirmed(lost map[Item]struct{}, since map[Item]time.Time, now time.Time) bool {
	for item := range lost {
		if at, ok := since[item]; !ok || now.Sub(at) < b.d {
			return false
		}
	}
	return true
}

// missingSince says, for those of lost that the read before c lacked too, when
// the first read that lacked them ended. It saves the answer for the next call.
func (b *lossBrake[T, Item]) missingSince(c Change[T], lost map[Item]struct{}) map[Item]time.Time {
	r := c.refused
	if r == nil {
		return nil
	}
	saved, _ := r.saved.Load(b)
	earlier, _ := saved.(map[Item]time.Time)
	since := make(map[Item]time.Time, len(lost))
	for item := range lost {
		if at, ok := earlier[item]; ok {
			since[item] = at
		} else {
			since[item] = r.ended
		}
	}
	for item := range b.items(r.value) {
		delete(since, item)
	}
	r.nextSaved.Store(b, since)
	return since
}

// A refusal is a reading that Accept refused, as the next Change carries it.
// A brake's data is passed on from one read to the next only, so a brake that
// Accept did not call, and that may have missed an item's return, starts again.
type refusal[T any] struct {
	reading[T]
	saved *sync.Map    // by brake: what it saved when this reading was judged
	since time.Time    // when a value was last accepted, or the refusals began
	run   []reading[T] // some of those that were refused since the held one, oldest first

	nextBegan time.Time // of the reading that is being judged now
	nextSaved *sync.Map
}

// newRefusal records that r was refused. before is the refusal of the read before it, or nil.
func newRefusal[T any](r reading[T], before *refusal[T]) *refusal[T] {
	if before == nil {
		return &refusal[T]{reading: r, saved: new(sync.Map), nextSaved: new(sync.Map), since: r.ended, run: []reading[T]{r}}
	}
	const most = 16
	run := append(slices.Clip(before.run), r)
	if len(run) > most { // drop the one that is nearest in time to the one before it, but never the first or the last
		gap := func(i int) time.Duration { return run[i].ended.Sub(run[i-1].ended) }
		nearest := 1
		for i := 2; i < most; i++ {
			if gap(i) < gap(nearest) {
				nearest = i
			}
		}
		run = slices.Delete(run, nearest, nearest+1)
	}
	return &refusal[T]{reading: r, saved: before.nextSaved, nextSaved: new(sync.Map), since: before.since, run: run}
}

// followedBy prepares r, which may be nil, to go into the Change for next.
func (r *refusal[T]) followedBy(next reading[T]) {
	if r != nil {
		r.nextBegan = next.began
	}
}

// pendingLoss is the error of [ConfirmLoss].
type pendingLoss struct {
	items, held int
	d           time.Duration
	due         time.Time // a read that begins then, and lacks the same items, passes
	confirmed   time.Time // when an earlier reading ended that is to be held in the meantime; zero for none
}

func (e *pendingLoss) Error() string {
	return fmt.Sprintf("%d of %d items have been missing for less than %v", e.items, e.held, e.d)
}
