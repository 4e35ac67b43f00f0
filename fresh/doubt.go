package fresh

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/verdict"
)

// A doubt is why a caller could not be given the held value. With neither flag
// set, nothing but an authoritative read of its own will do.
type doubt[T any] struct {
	aged    bool // the value was only too old for Cheap to be asked
	differs bool // Cheap said cheap instead
	cheap   T
}

// trusted returns the held value, and a doubt unless a cheap read may vouch for it.
func (g *Guard[T]) trusted() (T, *doubt[T]) {
	switch k := g.snapshot(); {
	case !k.holding || k.suspect || g.Cheap == nil:
		return k.held, &doubt[T]{}
	case time.Since(k.asked) >= g.maxAge():
		return k.held, &doubt[T]{aged: true}
	default:
		return k.held, nil
	}
}

// glance returns the held value, and a doubt unless a cheap read does vouch for it.
func (g *Guard[T]) glance(ctx context.Context) (T, *doubt[T]) {
	held, d := g.trusted()
	if d != nil {
		return held, d
	}
	if clock.Err(ctx) != nil {
		return held, &doubt[T]{}
	}
	cheap, err := verdict.Limit(ctx, g.timeout()/2, g.Cheap)
	if err != nil {
		return held, &doubt[T]{}
	}
	// It may have aged meanwhile, or been replaced by a newer one, which will do as well.
	before := held
	if held, d = g.trusted(); d != nil || !g.equal(held, cheap) && !g.equal(before, cheap) {
		return held, &doubt[T]{differs: true, cheap: cheap}
	}
	return held, nil
}

// raise records d until the function that it returns is called.
func (g *Guard[T]) raise(d *doubt[T]) func() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.doubts == nil {
		g.doubts = map[*doubt[T]]struct{}{}
	}
	g.doubts[d] = struct{}{}
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		if delete(g.doubts, d); len(g.doubts) == 0 {
			g.doubts = nil
		}
	}
}

// settled returns the held value if the confirmation that the callers queued
// behind has met all their doubts: each then has a cheap answer, from after it
// came, that equals that value. So a change costs one authoritative read, and not two.
func (g *Guard[T]) settled(ctx context.Context) (T, bool) {
	held, d := g.trusted()
	if d != nil {
		return held, false
	}
	g.mu.Lock()
	doubts := slices.Collect(maps.Keys(g.doubts))
	g.mu.Unlock()
	unasked := false
	for _, d := range doubts {
		if !d.aged && (!d.differs || !g.equal(held, d.cheap)) {
			return held, false
		}
		unasked = unasked || d.aged
	}
	if unasked {
		held, d = g.glance(ctx)
	}
	return held, d == nil
}
