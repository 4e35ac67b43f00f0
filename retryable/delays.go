package retryable

import (
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/cloudmut/cloudmut/internal/clock"
)

// delays is a series of pauses. Only the intervals come from backoff: its own
// loop gives up after 15 minutes, and drops the last error when the context ends.
type delays struct{ series backoff.ExponentialBackOff }

func (p Policy) delayRange() (lo, hi time.Duration, ordered bool) {
	return clock.Range(p.MinDelay, p.MaxDelay, 500*time.Millisecond, 30*time.Second)
}

func (p Policy) delays() *delays {
	const longest = forever / 4 // so that neither jitter nor doubling overflows
	lo, hi, _ := p.delayRange()
	d := &delays{backoff.ExponentialBackOff{
		InitialInterval:     min(lo, longest),
		MaxInterval:         min(hi, longest),
		Multiplier:          2,
		RandomizationFactor: 0.5,
		Clock:               backoff.SystemClock,
	}}
	d.series.Reset()
	return d
}

// next folds the jitter back into the range. Cutting it off there would give
// half of all callers the very same pause.
func (d *delays) next() time.Duration {
	lo, hi, pause := d.series.InitialInterval, d.series.MaxInterval, d.series.NextBackOff()
	if pause < lo {
		pause = 2*lo - pause
	} else if pause > hi {
		pause = 2*hi - pause
	}
	return min(max(pause, lo), hi)
}

// nth returns pause number n, and the sum of those before it without their jitter.
func (d *delays) nth(n int) (pause, before time.Duration) {
	step, hi := d.series.InitialInterval, d.series.MaxInterval
	for ; n > 1 && 0 < step && step < hi; n-- {
		d.next()
		before += step
		step = min(2*step, hi)
	}
	if step > 0 {
		before += time.Duration(min(int64(n-1), int64((forever-before)/step))) * step
	}
	return d.next(), before
}
