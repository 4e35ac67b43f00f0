package storelock

import (
	"math/rand/v2"
	"time"
)

// timing is every duration that follows from the TTL.
//
// An outage of TTL/4 can begin just before a renewal, and its last call can hang
// until its deadline, which may have grown once. That ends 0.7 TTL after a holder's
// last good write and 0.9 TTL after a waiter's, which leaves each the time for a renewal.
type timing struct {
	ttl time.Duration

	// From when the last confirmed write was sent:
	holderRenewal time.Duration
	waiterRenewal time.Duration // later, since one document takes only so many writes
	grant         time.Duration // until a grant is too old to hand to the caller
	lost          time.Duration // until Lost. The rest of the TTL is for the holder to stop in

	request    time.Duration // the deadline of one call of the Store, until one has missed it
	outage     time.Duration // how long calls may fail before a waiting claim does
	moment     time.Duration // how long they may before a Try does
	period     time.Duration // of which a busy Backend is quiet for a fifth
	withdrawal time.Duration // how long a claim that gives up tries to remove its ticket
	interrupt  time.Duration // how long a claim that leaves waits for the call under way
	maxPause   time.Duration // between the polls of the next in line
	maxBackoff time.Duration // after a failure
}

const (
	defaultTTL = 30 * time.Second
	minPause   = 20 * time.Millisecond
	maxRequest = 15 * time.Second
)

func timingFor(ttl time.Duration) timing {
	return timing{
		ttl:           ttl,
		holderRenewal: ttl / 5,
		waiterRenewal: ttl / 5 * 2,
		grant:         ttl / 2,
		lost:          ttl / 4 * 3,
		request:       min(ttl/6, maxRequest),
		outage:        ttl / 4 * 3,
		moment:        min(ttl/4, time.Second),
		period:        min(ttl/6, 5*time.Second),
		withdrawal:    min(ttl/4, 3*time.Second),
		interrupt:     min(ttl/12, time.Second),
		maxPause:      min(ttl/10, time.Second),
		maxBackoff:    min(ttl/30, time.Second),
	}
}

// A pace estimates how fast a waiter's queue moves, to choose when to poll.
// The zero value has seen nothing yet.
type pace struct {
	since time.Time
	turns int // that were ahead then
}

// pause is a third of the time that the turns ahead are likely to take. So a
// waiter far back polls seldom, and a hand-over costs about the same however many wait.
func (p *pace) pause(turns int, now time.Time, maxPause time.Duration) time.Duration {
	if turns > p.turns {
		*p = pace{since: now, turns: turns}
	}
	perTurn := now.Sub(p.since) / time.Duration(p.turns-turns+1)
	d := min(max(perTurn/3, minPause), maxPause) * time.Duration(turns)
	return d - rand.N(d/4) // so that waiters do not poll together
}
