package fakelimit

import (
	"math"
	"time"
)

// A Limit decides which requests a service accepts. Times count from the start
// of the run, and never go back.
type Limit interface {
	// Wait is how long after now r would first be accepted.
	Wait(now time.Duration, r Request) time.Duration
	// Record counts a request that arrived at now.
	Record(now time.Duration, r Request, accepted bool)
}

// None accepts everything.
type None struct{}

// Wait implements [Limit].
func (None) Wait(time.Duration, Request) time.Duration { return 0 }

// Record implements [Limit].
func (None) Record(time.Duration, Request, bool) {}

// A Bucket is a token bucket that starts full.
type Bucket struct {
	Size, Refill float64  // tokens, and tokens a second
	Changes      []Change // in order of time
	Charges      bool     // a rejection takes a token too, down to a debt of Size

	used float64
	at   time.Duration
}

// A Change sets a Bucket's refill from a time on.
type Change struct {
	At     time.Duration
	Refill float64
}

// refill brings the bucket up to now.
func (b *Bucket) refill(now time.Duration) {
	until := func(t time.Duration) { b.used, b.at = max(0, b.used-b.Refill*(t-b.at).Seconds()), t }
	for ; len(b.Changes) > 0 && b.Changes[0].At <= now; b.Changes = b.Changes[1:] {
		until(b.Changes[0].At)
		b.Refill = b.Changes[0].Refill
	}
	until(now)
}

// Wait implements [Limit]. It does not foresee a Change.
func (b *Bucket) Wait(now time.Duration, _ Request) time.Duration {
	const rounding = 1e-9
	b.refill(now)
	return time.Duration(math.Ceil(max(0, b.used+1-b.Size-rounding) / b.Refill * float64(time.Second)))
}

// Record implements [Limit].
func (b *Bucket) Record(now time.Duration, _ Request, accepted bool) {
	b.refill(now)
	if accepted || b.Charges {
		b.used = min(b.used+1, 2*b.Size)
	}
}

// A FixedWindow accepts Calls requests in each Period of the clock.
type FixedWindow struct {
	Calls  int
	Period time.Duration
	Offset time.Duration // how far into a period the run starts

	period time.Duration // the number of the one that count is for
	count  int
}

// Wait implements [Limit].
func (w *FixedWindow) Wait(now time.Duration, _ Request) time.Duration {
	now += w.Offset
	if now/w.Period != w.period {
		w.period, w.count = now/w.Period, 0
	}
	if w.count < w.Calls {
		return 0
	}
	return w.Period - now%w.Period
}

// Record implements [Limit].
func (w *FixedWindow) Record(_ time.Duration, _ Request, accepted bool) {
	if accepted {
		w.count++
	}
}

// A SlidingWindow accepts a request if fewer than Calls came in the last Period, rejected ones included.
type SlidingWindow struct {
	Calls  int
	Period time.Duration

	arrivals []time.Duration
}

// Wait implements [Limit].
func (w *SlidingWindow) Wait(now time.Duration, _ Request) time.Duration {
	if len(w.arrivals) < w.Calls {
		return 0
	}
	return max(0, w.arrivals[len(w.arrivals)-w.Calls]+w.Period-now)
}

// Record implements [Limit].
func (w *SlidingWindow) Record(now time.Duration, _ Request, _ bool) {
	w.arrivals = append(w.arrivals, now)
}

// OneResource puts resource 0 under Own, as well as under the Shared limit of all resources.
type OneResource struct{ Shared, Own Limit }

// Wait implements [Limit].
func (l OneResource) Wait(now time.Duration, r Request) time.Duration {
	wait := l.Shared.Wait(now, r)
	if r.Resource == 0 {
		wait = max(wait, l.Own.Wait(now, r))
	}
	return wait
}

// Record implements [Limit].
func (l OneResource) Record(now time.Duration, r Request, accepted bool) {
	l.Shared.Record(now, r, accepted)
	if r.Resource == 0 {
		l.Own.Record(now, r, accepted)
	}
}

// EachAccount has a limit for each account.
type EachAccount []Limit

// Wait implements [Limit].
func (l EachAccount) Wait(now time.Duration, r Request) time.Duration {
	return l[r.Account].Wait(now, r)
}

// Record implements [Limit].
func (l EachAccount) Record(now time.Duration, r Request, accepted bool) {
	l[r.Account].Record(now, r, accepted)
}
