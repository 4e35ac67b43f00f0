// Package queue has the rules of one key's queue, as pure functions that every
// lock back end shares. A queue is a slice of tickets, oldest first, from which
// the back end has already dropped those that are dead or whose cool-down is over.
//
// Nested modules import this package, and a user may upgrade the root module
// alone, so its API is frozen like a public one.
package queue

import (
	"slices"
	"time"
)

// State is the stage that a [Ticket] has reached.
type State uint8

const (
	// Waiting is a claim that is not known to be granted. A back end that does
	// not store grants leaves its holders in this state.
	Waiting State = iota
	// Held is a claim that is known to be granted.
	Held
	// Cooling is a hold that has ended, and stays in its place for its cool-down.
	Cooling
)

// A Ticket is one claim's place in a queue.
type Ticket struct {
	State        State
	Shared       bool
	SkipCooldown bool          // it does not wait for Cooling tickets
	Left         time.Duration // of a Cooling ticket's cool-down, at most

	// For messages only. Each may be empty.
	Holder, Host string
	PID          int
	Since        time.Time // when it entered State
}

// WaitsFor reports whether t must wait for a ticket that is ahead of it.
func (t Ticket) WaitsFor(earlier Ticket) bool {
	if t.SkipCooldown && earlier.State == Cooling {
		return false
	}
	return !t.Shared || !earlier.Shared
}

// Joins reports whether earlier, which is ahead of t, proves that nothing further
// ahead is in t's way. A back end that reads from the end of a queue may stop there.
func (t Ticket) Joins(earlier Ticket) bool {
	return t.Shared && earlier.Shared && earlier.State != Waiting && (t.SkipCooldown || !earlier.SkipCooldown)
}

// Blocker returns the index of the last ticket ahead that t must wait for, or
// -1 if t may hold the key. Watching the last, and not the first, lets a release
// wake only those whom it may let in.
func Blocker(ahead []Ticket, t Ticket) int {
	for i, earlier := range slices.Backward(ahead) {
		if t.WaitsFor(earlier) {
			return i
		}
	}
	return -1
}

// Holder returns the index of the ticket to name to a claim that has to wait:
// one that holds the key, or else the cool-down that ends last. It never names
// a ticket that has to wait itself. It is -1 for an empty queue.
func Holder(tickets []Ticket) int {
	if i := slices.IndexFunc(tickets, func(t Ticket) bool { return t.State == Held }); i >= 0 {
		return i
	}
	cooling := -1
	for i, t := range tickets {
		if t.State != Cooling {
			if Blocker(tickets[:i], t) < 0 {
				return i
			}
			if !t.Shared {
				break // everyone behind it waits for it
			}
		} else if cooling < 0 || t.Left > tickets[cooling].Left {
			cooling = i
		}
	}
	return cooling
}

// CooldownLeft returns what remains of a cool-down of the given length that
// began at or before since; it is over at 0. A since in the future, from a clock
// that was set back, leaves the whole length and no more.
func CooldownLeft(length time.Duration, since, now time.Time) time.Duration {
	return max(max(length, 0)-max(now.Sub(since), 0), 0)
}
