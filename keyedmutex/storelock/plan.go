package storelock

import (
	"fmt"
	"slices"
	"time"

	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/backend"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/queue"
)

// This file makes the next document from the one that was read. All of it runs with worker.mu held.

// plan returns the queue as the claims want it, and whether any of them needs it
// written. Dead tickets are no reason to write: they go with the next write that has one.
func (w *worker) plan(tickets []ticket) (next []ticket, needed bool) {
	own := make(map[string]*claim, len(w.claims))
	for _, c := range w.claims {
		own[c.id] = c
		// A write by a leaving claim that has no ticket defeats its pending one.
		needed = needed || c.stage == leaving || c.queued && c.renews() && !time.Now().Before(c.renewalDue())
		c.releaseSent = c.releaseSent || c.stage == leaving
	}
	for _, t := range tickets {
		keep := true
		if c := own[t.ID]; c != nil {
			t, keep = c.rewrite(t)
		}
		if t, live := t.expire(); keep && live {
			next = append(next, t)
		}
	}
	next, joined := w.join(mergeCooldowns(next, w.last.number+1, own))
	granted := w.grant(next, own)
	return next, needed || joined || granted
}

// rewrite returns c's ticket as the next write has it, or false to remove it.
func (c *claim) rewrite(t ticket) (ticket, bool) {
	switch {
	case c.stage == leaving && c.cooldown > 0:
		t.State, t.TTL, t.Cooldown, t.Since = stateCooling, 0, c.cooldown, c.since[leaving].UnixNano()
	case c.stage == leaving, c.stage == waiting && t.State == stateCooling: // taken for dead before it learned of its grant
		return t, false
	case !c.renews():
		return t, true
	case t.Since == 0 && t.State == stateHeld:
		t.Since = c.since[holding].UnixNano()
	case t.Since == 0:
		t.Since = c.since[waiting].UnixNano()
	}
	t.Renewal, t.Idle = c.worker.last.number+1, 0
	return t, true
}

// expire returns t as its Idle leaves it, or false if it is over. A dead holder is
// marked as cooling, so that it finds itself evicted if it was only paused.
func (t ticket) expire() (ticket, bool) {
	if t.Idle < t.TTL {
		return t, true
	}
	if t.State == stateHeld {
		t.State, t.Since = stateCooling, 0
	}
	return t, t.State == stateCooling && t.cooldownLeft() > 0
}

func (t ticket) cooldownLeft() time.Duration { return t.Cooldown - max(t.Idle-t.TTL, 0) }

// mergeCooldowns drops the shared cool-downs that one of ours, which starts with the write
// of the given number, outlasts. Short shared holds with long cool-downs would fill the document.
func mergeCooldowns(tickets []ticket, number uint64, own map[string]*claim) []ticket {
	sharedCooldown := func(t ticket) bool { return t.Shared && t.State == stateCooling }
	var longest ticket
	for _, t := range tickets {
		if sharedCooldown(t) && own[t.ID] != nil && t.Renewal == number && t.Cooldown > longest.Cooldown {
			longest = t
		}
	}
	return slices.DeleteFunc(tickets, func(t ticket) bool {
		return sharedCooldown(t) && t.ID != longest.ID && t.cooldownLeft() <= longest.Cooldown
	})
}

// join appends a ticket for each waiting claim that has none. A Try that would have to wait is refused, and is in nobody's way.
func (w *worker) join(tickets []ticket) (next []ticket, joined bool) {
	present := make(map[string]bool, len(tickets))
	for _, t := range tickets {
		present[t.ID] = true
	}
	rules, size := rulesOf(tickets), 0
	for _, c := range w.claims {
		// A read from before the claim could refuse it a key that was free by then.
		if c.stage != waiting || !c.read || present[c.id] {
			continue
		}
		if c.asked.Try && queue.Blocker(rules, c.rules()) >= 0 {
			if !c.postponed && (joined || w.has(leaving)) {
				// What is in its way is not written yet, and its leaving could stop the worker before it is.
				c.postponed = true
				signal(w.wake)
				continue
			}
			holder := rules[queue.Holder(rules)]
			c.holder = &holder
			c.refuse(keyedmutex.ErrLocked)
			continue
		}
		if size == 0 {
			size = len(encode(w.key, tickets))
		}
		t := c.newTicket()
		if size+t.size() > maxDocument {
			c.refuse(fmt.Errorf("the queue in %s is full, with %d tickets", w.name, len(tickets)))
			continue
		}
		tickets, rules, size = append(tickets, t), append(rules, c.rules()), size+t.size()
		c.written, joined = true, true
	}
	return tickets, joined
}

func (c *claim) newTicket() ticket {
	return ticket{
		ID: c.id, State: stateWaiting, Shared: c.asked.Shared, Renewal: c.worker.last.number + 1,
		TTL: c.worker.timing.ttl, Cooldown: max(c.asked.Cooldown, 0),
		Holder: backend.Clip(c.asked.Holder), Host: c.worker.backend.host, PID: c.worker.backend.pid, Since: c.since[waiting].UnixNano(),
	}
}

// grant marks as held the tickets of the claims that have nothing in their way, and
// reports whether there are any. It tells the others who holds the key, and sets w.poll.
func (w *worker) grant(tickets []ticket, own map[string]*claim) (granted bool) {
	rules := rulesOf(tickets)
	var blocked []*claim
	w.poll = time.Time{}
	for i, t := range tickets {
		c := own[t.ID]
		if c == nil || c.stage != waiting {
			continue
		}
		if queue.Blocker(rules[:i], c.rules()) < 0 {
			c.since[holding], c.holder, granted = time.Now(), nil, true
			tickets[i].State, tickets[i].Since = stateHeld, c.since[holding].UnixNano()
			rules[i].State, rules[i].Since = queue.Held, c.since[holding]
			continue
		}
		if blocked = append(blocked, c); len(blocked) == 1 { // the others are further back
			w.poll = c.nextPoll(tickets[:i])
		}
	}
	if len(blocked) > 0 {
		holder := rules[queue.Holder(rules)]
		for _, c := range blocked {
			c.holder = &holder
			signal(c.changed)
		}
	}
	return granted
}

// nextPoll is when c should read again: by its pace, or sooner if all in its way will have run out by then.
func (c *claim) nextPoll(ahead []ticket) time.Time {
	now := time.Now()
	turns, runOut := 0, now
	for i, t := range ahead {
		if i == 0 || !t.Shared || !ahead[i-1].Shared {
			turns++
		}
		end := now.Add(t.TTL - t.Idle)
		if t.State != stateWaiting && !c.asked.SkipCooldown {
			end = end.Add(t.Cooldown)
		}
		if c.rules().WaitsFor(t.rules()) && end.After(runOut) {
			runOut = end
		}
	}
	return now.Add(min(c.pace.pause(turns, now, c.worker.timing.maxPause), runOut.Sub(now)))
}

func (c *claim) rules() queue.Ticket {
	b := c.worker.backend
	return queue.Ticket{Shared: c.asked.Shared, SkipCooldown: c.asked.SkipCooldown, Holder: c.asked.Holder, Host: b.host, PID: b.pid}
}

// rules is t as package queue knows it.
func (t ticket) rules() queue.Ticket {
	r := queue.Ticket{Shared: t.Shared, Holder: t.Holder, Host: t.Host, PID: t.PID, Since: backend.UnixTime(t.Since)}
	switch t.State {
	case stateHeld:
		r.State = queue.Held
	case stateCooling:
		r.State, r.Left = queue.Cooling, t.cooldownLeft()
	case stateWaiting:
	}
	return r
}

func rulesOf(tickets []ticket) []queue.Ticket {
	rules := make([]queue.Ticket, len(tickets))
	for i, t := range tickets {
		rules[i] = t.rules()
	}
	return rules
}
