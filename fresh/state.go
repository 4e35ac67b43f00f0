package fresh

import "time"

// state is what a Guard knows from its authoritative reads.
type state[T any] struct {
	held          reading[T] // the last accepted
	hasHeld       bool
	heldIsEarlier bool        // held was accepted only after later readings had confirmed its losses
	latest        reading[T]  // the last that was read, even if it was refused
	refused       *refusal[T] // set if Accept refused latest
	lastErr       error       // of the last authoritative read that was not abandoned
	failed        bool        // the last one failed or was refused, so held may be known to be out of date
	writes        uint64      // calls of Invalidate
}

// A reading is one answer of Authoritative.
type reading[T any] struct {
	value        T
	began, ended time.Time
	writes       uint64 // calls of Invalidate before it began
}

func (g *Guard[T]) snapshot() state[T] {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.state
}

func (g *Guard[T]) update(change func(*state[T])) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change(&g.state)
}
