package storelock

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/cloudmut/cloudmut/internal/panics"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/queue"
)

// This file moves the claims on by what the store said. All of it runs with worker.mu held.

// learn takes a document that was just read or written. A write whose answer was
// lost is confirmed here like any other, by finding its number in the tickets.
func (w *worker) learn(tickets []ticket, version string, docAge time.Duration) {
	w.seen = w.seen.observe(tickets, docAge, time.Now())
	if version != w.last.base {
		w.last.pending = false
	}
	byID := make(map[string]ticket, len(tickets))
	for _, t := range tickets {
		byID[t.ID] = t
	}
	for _, c := range w.claims {
		c.checkClock() // before a renewal hides that it came too late
		var t ticket
		if t, c.queued = byID[c.id]; c.queued && t.Renewal == w.last.number {
			c.confirmed = w.last.sent
		}
		if c.wasGranted() && !c.releaseSent && t.State != stateHeld {
			if _, broken := byID[c.id+brokenSuffix]; broken {
				c.evict(errBroken)
			}
			c.evict(errRemoved)
		}
		// Nobody can count the TTL from before the write was sent, so Lost comes first.
		age := time.Since(c.confirmed)
		switch c.stage {
		case waiting:
			if t.State == stateHeld && age < w.timing.grant {
				c.expiry = time.AfterFunc(w.timing.lost-age, func() { c.Lost() })
				c.advance(holding)
			}
		case holding:
			if age < w.timing.lost {
				c.expiry.Reset(w.timing.lost - age)
			}
		case leaving:
			c.learnRelease(t, age)
		case done:
		}
	}
}

// learnRelease ends a leaving claim if its ticket t, last renewed age ago, is as it wants it.
func (c *claim) learnRelease(t ticket, age time.Duration) {
	switch {
	case t.State == stateCooling && t.TTL == 0:
		c.advance(done)
	case c.queued, c.worker.last.pending: // a pending write could still bring the ticket in
	default:
		if c.cooldown > 0 && age >= c.worker.timing.ttl {
			c.evict(errRemoved) // it may have run out before the cool-down was written
		}
		c.advance(done)
	}
}

var (
	errBroken  = errors.New("an operator has broken it")
	errRemoved = errors.New("its ticket had run out or been removed")
	errOutrun  = errors.New("other processes keep changing the key's document before this one can write it")
)

// evict keeps the first reason that it is given.
func (c *claim) evict(why error) {
	c.evicted = cmp.Or(c.evicted, why)
	c.lose(why)
}

// noteResult takes how a round ended, and fails the claims that cannot outlast that.
func (w *worker) noteResult(contended bool, err error) {
	var panicked *panics.Recovered
	errors.As(err, &panicked)
	now := time.Now()
	w.retryAt = now.Add(retryAfter(err))
	for _, c := range w.claims {
		if !c.read || c.stage == done {
			continue
		}
		c.panicked = cmp.Or(c.panicked, panicked)
		again := c.fault != nil
		c.noteFault(contended, err, now)
		failing := now.Sub(c.failingSince)
		unusable := w.timing.lasting(err, failing) && !c.queued
		// A Try gets a second call, whose deadline is longer, unless the store asks it to stay away.
		tryOver := c.asked.Try && !errors.Is(err, ErrUnusable) &&
			(again && failing >= w.timing.moment || retryAfter(err) > w.timing.moment)
		switch {
		case c.stage == leaving && unusable:
			c.advance(done) // no ticket is known, and one could not be removed
		case c.stage != waiting:
		case contended && c.asked.Try && now.Sub(c.outrunSince) >= 2*w.timing.period:
			c.refuse(&queue.Outage{Err: errOutrun})
		case err == nil:
		case panicked != nil || unusable:
			c.refuse(err)
		case failing >= w.timing.outage && errors.Is(err, ErrUnusable):
			c.refuse(fmt.Errorf("the store has failed for %v: %w", tag.Round(failing), err))
		case failing >= w.timing.outage || tryOver:
			c.refuse(&queue.Outage{Err: fmt.Errorf("the store has failed for %v: %w", tag.Round(failing), err)})
		}
	}
}

func (c *claim) noteFault(contended bool, err error, now time.Time) {
	if !contended {
		c.outrunSince = time.Time{}
	} else if c.outrunSince.IsZero() {
		c.outrunSince = now
	}
	if c.fault == nil {
		c.failingSince = now
		if err != nil && c.stage == holding && len(c.failures) == 0 {
			c.failures <- err
		}
	}
	if c.fault = err; errors.Is(err, errUnreadable) {
		c.queued = false
		if c.wasGranted() {
			c.evict(err)
		}
	}
}
