package storelock

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"
)

// This file says when a worker's next round begins.

// sleep waits for a claim's call, or until next unless that is zero. It reports whether to go on.
func (w *worker) sleep(ctx context.Context, next time.Time) bool {
	var due <-chan time.Time
	if !next.IsZero() {
		d := time.Until(next)
		if d <= 0 {
			return ctx.Err() == nil
		}
		timer := time.NewTimer(d)
		defer timer.Stop()
		due = timer.C
	}
	select {
	case <-due:
	case <-w.wake:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// holdBack waits out the quiet time and the store's Retry-After, as far as the claims allow. It reports whether to go on.
func (w *worker) holdBack(ctx context.Context) bool {
	for {
		quiet := w.backend.writes.quietUntil(w.name, w.timing)
		w.mu.Lock()
		retry := w.retryAt
		for _, c := range w.claims {
			if c.stage != holding && c.stage != done && !c.deadline.IsZero() {
				quiet = earlier(quiet, c.deadline.Add(-w.timing.interrupt))
			}
			if latest, bounded := c.latestRound(); bounded {
				retry = earlier(retry, latest)
			}
		}
		w.mu.Unlock()
		pause := max(time.Until(quiet), time.Until(retry))
		if pause <= 0 {
			return true
		}
		if !w.sleep(ctx, time.Now().Add(pause)) {
			return false
		}
	}
}

// latestRound is how long c can wait for a store that fails. It is called with worker.mu held.
func (c *claim) latestRound() (latest time.Time, bounded bool) {
	t := c.worker.timing
	switch {
	case c.stage == leaving:
		return c.deadline.Add(-t.interrupt), time.Now().Before(c.deadline)
	case c.stage == holding:
		return c.confirmed.Add(t.lost - t.request), c.lost.Err() == nil
	case c.stage == waiting && c.queued:
		return c.confirmed.Add(t.ttl - t.request), time.Since(c.confirmed) < t.ttl
	}
	return c.failingSince.Add(t.outage), c.stage == waiting && c.fault != nil
}

// nextRound is zero if no claim needs one. It is called with mu held.
func (w *worker) nextRound() time.Time {
	next := w.poll
	for _, c := range w.claims {
		if c.queued && c.renews() && (next.IsZero() || c.renewalDue().Before(next)) {
			next = c.renewalDue()
		}
	}
	return next
}

// nextRetry is nextRound after n rounds in a row have failed, the last of which took round.
func (w *worker) nextRetry(n int, round time.Duration, contended bool) time.Time {
	if !slices.ContainsFunc(w.claims, func(c *claim) bool { return c.renews() || c.stage == leaving }) {
		return time.Time{}
	}
	limit := w.timing.maxBackoff
	if !slices.ContainsFunc(w.claims, func(c *claim) bool {
		return c.stage == leaving || c.stage == holding && time.Since(c.confirmed) < w.timing.ttl
	}) {
		limit *= 3 // a live holder's write matters more than a waiter's
	}
	next := time.Now().Add(w.timing.retryPause(n, round, limit, contended))
	for _, c := range w.claims {
		if end := c.failingSince.Add(w.timing.moment); c.stage == waiting && c.fault != nil && time.Now().Before(end) {
			next = earlier(next, end) // which is when a Try gives up
		}
	}
	return next
}

// retryPause is the random pause, of at most limit, after n rounds in a row have failed.
func (t timing) retryPause(n int, round, limit time.Duration, contended bool) time.Duration {
	if round >= t.request && !contended {
		return 0 // it has waited for an answer
	}
	pause := 1 + rand.N(min(min(max(round, minPause), limit)<<min(n-1, 10), limit))
	if start, _ := t.quietTime(time.Now()); contended && time.Until(start) > -t.period/10 {
		pause = min(pause, max(time.Until(start), 0)+1+rand.N(t.period/20))
	}
	return pause
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
