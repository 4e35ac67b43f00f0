package keyedmutex_test

import (
	"fmt"
	"slices"
	"time"
)

// This is a Mutex as its documentation describes it, with no goroutines and no
// care for speed. Requests that are free to move at the same instant may do so
// in any order, so the model gives every state that could follow.

// The keys, in their sorted order.
const modelKeys = "abcd"

type modelClaim struct {
	key    int
	shared bool
}

type modelStatus string

const (
	modelWaiting   modelStatus = "waiting"
	modelHeld      modelStatus = "held"
	modelUnlocked  modelStatus = "unlocked"
	modelLocked    modelStatus = "ErrLocked"
	modelDeadlock  modelStatus = "ErrDeadlock"
	modelCancelled modelStatus = "cancelled"
	modelTimedOut  modelStatus = "timed out"
)

type modelRequest struct {
	claims   []modelClaim // one for each key, in order
	parent   int          // the request whose Held.Context it was made with, or -1
	detached bool         // from the end of that context
	try      bool
	deadline time.Duration // 0 for none

	status   modelStatus
	taken    int         // the claims that it holds
	queued   bool        // for the next claim
	ended    bool        // its context has
	doom     modelStatus // how it fails, if it is still waiting when it notices
	noticed  bool        // it is known to see its doom before any grant
	failedAt int         // the key, for ErrLocked and ErrDeadlock
}

type modelKey struct {
	queue                          []int
	closedToAll, closedToExclusive time.Duration // the ends of the cool-downs
}

type modelState struct {
	now      time.Duration
	requests []modelRequest
	keys     [len(modelKeys)]modelKey
}

func (s modelState) clone() modelState {
	s.requests = slices.Clone(s.requests)
	for k := range s.keys {
		s.keys[k].queue = slices.Clone(s.keys[k].queue)
	}
	return s
}

// holds returns the claim by which request i holds key.
func (s *modelState) holds(i, key int) (modelClaim, bool) {
	r := &s.requests[i]
	for _, c := range r.claims[:r.taken] {
		if c.key == key {
			return c, true
		}
	}
	return modelClaim{}, false
}

func (s *modelState) wanted(i int) modelClaim { return s.requests[i].claims[s.requests[i].taken] }

// above returns the grants that request i comes from, and that are still held.
func (s *modelState) above(i int) (grants []int) {
	for p := s.requests[i].parent; p >= 0; p = s.requests[p].parent {
		if s.requests[p].status == modelHeld {
			grants = append(grants, p)
		}
	}
	return grants
}

func (s *modelState) heldAbove(i, key int) (modelClaim, bool) {
	for _, p := range s.above(i) {
		if c, ok := s.holds(p, key); ok {
			return c, true
		}
	}
	return modelClaim{}, false
}

// rivals returns the holders that keep c out.
func (s *modelState) rivals(c modelClaim) (holders []int) {
	for i := range s.requests {
		if h, ok := s.holds(i, c.key); ok && (!h.shared || !c.shared) {
			holders = append(holders, i)
		}
	}
	return holders
}

func (s *modelState) open(c modelClaim) bool {
	k := s.keys[c.key]
	return len(s.rivals(c)) == 0 && s.now >= k.closedToAll && (c.shared || s.now >= k.closedToExclusive)
}

// stuck reports whether the queued request i would wait for ever, if every
// grant were unlocked as soon as no request that comes from it was waiting. It
// plays that out, rather than search for a cycle as the Mutex does.
func (s *modelState) stuck(i int) bool {
	over := make([]bool, len(s.requests))
	for progress := true; progress; {
		progress = false
		for j := range s.requests {
			if !over[j] && !slices.ContainsFunc(s.awaited(j), func(k int) bool { return !over[k] }) {
				over[j], progress = true, true
			}
		}
	}
	return !over[i]
}

// awaited returns the requests that must be over before request i can move.
func (s *modelState) awaited(i int) (others []int) {
	switch r := s.requests[i]; {
	case r.queued:
		c := s.wanted(i)
		queue := s.keys[c.key].queue
		return append(s.rivals(c), queue[:slices.Index(queue, i)]...)
	case r.status == modelHeld:
		for j, inner := range s.requests {
			if inner.status == modelWaiting && slices.Contains(s.above(j), i) {
				others = append(others, j)
			}
		}
	}
	return others
}

func (s *modelState) dequeue(i int) {
	if s.requests[i].queued {
		k := &s.keys[s.wanted(i).key]
		k.queue = slices.DeleteFunc(k.queue, func(j int) bool { return j == i })
		s.requests[i].queued = false
	}
}

func (s *modelState) fail(i int, how modelStatus, key int) {
	s.dequeue(i)
	r := &s.requests[i]
	r.status, r.taken, r.failedAt = how, 0, key
}

// move takes the waiting request i one step on, and reports whether it could go.
func (s *modelState) move(i int) bool {
	r := &s.requests[i]
	if r.taken == len(r.claims) {
		r.status = modelHeld
		return true
	}
	c := s.wanted(i)
	k := &s.keys[c.key]
	_, nested := s.heldAbove(i, c.key)
	switch {
	case r.queued && (k.queue[0] != i || !s.open(c)):
		return false
	case r.queued || nested || len(k.queue) == 0 && s.open(c):
		s.dequeue(i)
		r.taken++
	case r.try:
		s.fail(i, modelLocked, c.key)
	default:
		k.queue, r.queued = append(k.queue, i), true
		if s.stuck(i) {
			s.fail(i, modelDeadlock, c.key)
		}
	}
	return true
}

// next returns the states that one step of one request leads to.
func (s *modelState) next() (states []modelState) {
	for i, r := range s.requests {
		if r.status != modelWaiting {
			continue
		}
		if r.doom != "" {
			after := s.clone()
			after.fail(i, r.doom, 0)
			states = append(states, after)
		}
		if after := s.clone(); (!r.noticed || r.queued) && after.move(i) {
			states = append(states, after)
		}
	}
	return states
}

// modelSettle returns the states at rest that any of states can lead to.
func modelSettle(states []modelState) (atRest []modelState) {
	seen := map[string]bool{}
	for len(states) > 0 {
		s := states[len(states)-1]
		states = states[:len(states)-1]
		if id := s.id(); !seen[id] {
			seen[id] = true
			next := s.next()
			if states = append(states, next...); len(next) == 0 {
				atRest = append(atRest, s)
			}
		}
	}
	return atRest
}

// id tells apart the states that one script can lead to.
func (s *modelState) id() string {
	var id []byte
	for _, r := range s.requests {
		id = append(append(id, r.status...), byte(r.taken), byte(r.failedAt))
	}
	for _, k := range s.keys {
		for _, i := range k.queue {
			id = append(id, byte(i))
		}
		id = append(id, 0xff)
	}
	return string(id)
}

func (s *modelState) ask(r modelRequest) {
	i := len(s.requests)
	r.status, r.ended = modelWaiting, r.parent >= 0 && !r.detached && s.requests[r.parent].ended
	s.requests = append(s.requests, r)
	if r.ended {
		s.fail(i, modelCancelled, 0)
		return
	}
	for _, c := range r.claims {
		if outer, ok := s.heldAbove(i, c.key); ok && (!outer.shared || !c.shared) {
			s.fail(i, modelDeadlock, c.key)
			return
		}
	}
}

// end ends the context of request i, and those below it. That releases nothing.
func (s *modelState) end(i int, noticed bool) {
	r := &s.requests[i]
	r.ended, r.doom, r.noticed = true, modelCancelled, noticed
	for j, inner := range s.requests {
		if inner.parent == i && !inner.detached {
			s.end(j, noticed)
		}
	}
}

func (s *modelState) unlock(i int, cooldown time.Duration) {
	r := &s.requests[i]
	if r.status != modelHeld {
		return
	}
	for _, c := range r.claims {
		closed := &s.keys[c.key].closedToAll
		if c.shared {
			closed = &s.keys[c.key].closedToExclusive
		}
		*closed = max(*closed, s.now+cooldown)
	}
	r.status, r.taken = modelUnlocked, 0
	s.end(i, true) // Held.Context ends before the keys are handed on
}

func (s *modelState) tick(d time.Duration) {
	s.now += d
	for i := range s.requests {
		if r := &s.requests[i]; r.status == modelWaiting && r.deadline == s.now {
			r.doom = modelTimedOut
		}
	}
}

// outcomes is what callers can see of s.
func (s *modelState) outcomes() []string {
	seen := make([]string, len(s.requests))
	for i, r := range s.requests {
		seen[i] = modelOutcome(r.status, modelKeys[r.failedAt:r.failedAt+1])
	}
	return seen
}

func modelOutcome(status modelStatus, key string) string {
	if status == modelLocked || status == modelDeadlock {
		return fmt.Sprintf("%s at %s", status, key)
	}
	return string(status)
}
