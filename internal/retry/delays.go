package retry

import (
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/cloudmut/cloudmut/internal/clock"
)

// Delays is a series of pauses that double from shortest to longest.
type Delays struct {
	shortest, longest time.Duration
	isDefault         bool // shortest is
}

// NewDelays reads MinDelay and MaxDelay. ordered is false if they are the wrong way round.
func NewDelays(minDelay, maxDelay time.Duration) (d Delays, ordered bool) {
	const limit = Forever / 4 // so that neither jitter nor doubling overflows
	lo, hi, ordered := clock.Range(minDelay, maxDelay, 500*time.Millisecond, 30*time.Second)
	if minDelay < 0 && maxDelay == 0 {
		hi = 0
	}
	return Delays{min(lo, limit), min(hi, limit), minDelay == 0}, ordered
}

// fitInto shortens the default pauses so that a few fit into total, as those of an SDK's quick retries would have.
func (d *Delays) fitInto(total time.Duration) {
	if d.isDefault {
		d.shortest = min(d.shortest, max(total/32, time.Millisecond))
	}
}

// doublings is enough for any series to reach its longest pause.
const doublings = 64

// series returns the pauses, each give or take the share jitter. A first pause of
// zero would never grow, so the series then starts with the second, and skips is 1.
func (d Delays) series(jitter float64) (b backoff.ExponentialBackOff, skips int) {
	b = backoff.ExponentialBackOff{InitialInterval: d.shortest, MaxInterval: d.longest, Multiplier: 2, RandomizationFactor: jitter, Clock: backoff.SystemClock}
	if d.shortest == 0 {
		b.InitialInterval, skips = min(100*time.Millisecond, d.longest), 1
	}
	b.Reset()
	return b, skips
}

// pause returns pause number n, counted from 1: its step, give or take a half, within the bounds.
func (d Delays) pause(n int) (pause time.Duration) {
	if d.longest == 0 && n > 10 { // "not at all" would retry without end
		return 100 * time.Millisecond
	}
	b, skips := d.series(0.5)
	for range min(n-skips, doublings) {
		pause = b.NextBackOff()
	}
	// Jitter that passes a bound is turned back, so that callers do not gather at the bound.
	pause = max(pause, 2*d.shortest-pause)
	pause = min(pause, 2*d.longest-pause)
	return min(max(pause, d.shortest), d.longest)
}

// sumBefore returns the sum of the steps before number n.
func (d Delays) sumBefore(n int) (sum time.Duration) {
	b, skips := d.series(0)
	for n -= 1 + skips; n > 0; n-- {
		step := b.NextBackOff()
		if step >= d.longest { // and so are the rest
			steps := min(int64(n), int64((Forever-sum)/max(step, 1)))
			return sum + time.Duration(steps)*step
		}
		sum += step
	}
	return sum
}
