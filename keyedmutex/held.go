package keyedmutex

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/ctxkey"
	"github.com/cloudmut/cloudmut/progress"
)

// Held is a granted request. It is a small value that may be copied, and used
// from any goroutine. The zero Held holds nothing, and its methods do no harm.
type Held struct {
	g          *grant
	generation uint64
	ctx        context.Context
}

type heldContext struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
}

// Context returns the context for the work done under the lock. It is a child
// of the one that the lock was asked for with, and also ends at Unlock, or with
// the cause [ErrLost]. Requests made with it are checked for deadlock. That of
// the zero Held has ended.
func (h Held) Context() context.Context {
	parent := context.Background()
	if h.g != nil {
		h.g.m.mu.Lock()
		defer h.g.m.mu.Unlock()
		if h.g.generation == h.generation {
			return h.g.heldContext().ctx
		}
		parent = h.ctx
	}
	ended, cancel := context.WithCancel(parent)
	cancel()
	return ended
}

// heldContext needs m.mu.
func (g *grant) heldContext() *heldContext {
	if g.held == nil {
		ctx, cancel := context.WithCancelCause(context.WithValue(g.ctx, ctxkey.Owner{}, g))
		g.held = &heldContext{ctx, cancel}
	}
	g.cancelIfLost()
	return g.held
}

// Err returns an error that matches [ErrLost] if a lease has been lost, with the
// cause, even if Context had ended for another reason by then. Nil means that the
// keys were held throughout. A Backend may learn of a loss only as it releases,
// so the answer after Unlock is the surest.
func (h Held) Err() error {
	g := h.g
	if g == nil || g.m.Backend == nil {
		return nil
	}
	var lost error
	for i := 0; i < len(g.claims) && lost == nil; i++ {
		// A grant with leases never changes them and is not reused, so the Backend is asked under no mutex.
		if l := g.claims[i].lease; l != nil && (closed(l.lost) || closed(l.Lost())) {
			lost = &Error{Key: l.key, Err: l.lossError()}
		}
	}
	g.m.mu.Lock()
	defer g.m.mu.Unlock()
	if g.released { // Lost means nothing after Release
		return g.lost
	}
	return lost
}

// Unlock releases the keys, with the request's Cooldown. Only the first Unlock
// or UnlockAfter counts, and another returns when that one has released them. A
// Backend's failure to release is reported to progress. One that does not answer
// gets 10 s for all the keys together, and 3 s once the request's context has ended.
func (h Held) Unlock() { h.unlock(nil) }

// UnlockAfter is Unlock with the cool-down d instead. The caller does not wait it out.
func (h Held) UnlockAfter(d time.Duration) { h.unlock(&d) }

func (h Held) unlock(cooldown *time.Duration) {
	g := h.g
	if g == nil {
		return
	}
	g.m.mu.Lock()
	if g.generation != h.generation {
		unlocked := g.unlocked
		if g.m.mu.Unlock(); unlocked != nil {
			<-unlocked
		}
		return
	}
	d := *cmp.Or(cooldown, &g.cooldown)
	if d <= 0 || clock.Skipping(g.ctx) {
		d = 0
	}
	var unused []*lease
	if g.m.Backend != nil {
		unused, g.unlocked = leaveLeases(g.claims, d), make(chan struct{})
	}
	g.drop(d)
	local := g.m.Backend == nil && !g.observed
	if local && g.held == nil { // no context refers to it
		g.request, g.m.free = request{}, g
	}
	g.m.mu.Unlock()
	if !local {
		g.finishUnlock(unused, d)
	}
}

// finishUnlock is the part of Unlock that runs under no mutex. It reports last, since an observer may call Unlock too.
func (g *grant) finishUnlock(unused []*lease, d time.Duration) {
	var (
		events []progress.Event
		losses map[string]error
	)
	if g.m.Backend != nil {
		events, losses = g.release(unused)
	}
	for i := 0; g.observed && i < len(g.claims); i++ {
		key := g.claims[i].key
		if err := losses[key]; err != nil {
			events = append(events, progress.Event{Kind: progress.Lost, Key: key, Err: err})
		}
		events = append(events, progress.Event{Kind: progress.Released, Key: key, Next: d})
	}
	for _, e := range events {
		progress.Report(g.ctx, e)
	}
}

// release gives the unused leases back. It returns the failures of that, and why each key that was lost was.
func (g *grant) release(unused []*lease) (failures []progress.Event, losses map[string]error) {
	losses = map[string]error{}
	defer func() { // a Backend may panic
		g.m.mu.Lock()
		defer g.m.mu.Unlock()
		for i := 0; i < len(g.claims) && g.lost == nil; i++ {
			if key := g.claims[i].key; losses[key] != nil {
				g.lost = &Error{Key: key, Err: losses[key]}
			}
		}
		close(g.unlocked)
	}()
	for i := range g.claims {
		if l := g.claims[i].lease; l != nil && closed(l.lost) {
			losses[l.key] = l.lossError()
		}
	}
	ctx, cancel := withGrace(g.ctx)
	defer cancel()
	failures = releaseLeases(ctx, unused)
	for _, e := range failures {
		if errors.Is(e.Err, ErrLost) {
			losses[e.Key] = cmp.Or(losses[e.Key], errors.Unwrap(e.Err))
		}
	}
	return failures, losses
}
