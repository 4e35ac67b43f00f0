package fresh

import (
	"context"
	"fmt"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/verdict"
	"github.com/cloudmut/cloudmut/retryable"
)

// knowledge is what the authoritative reads have told so far.
type knowledge[T any] struct {
	held    T // the last accepted
	holding bool
	latest  T         // the last read, even if it was refused
	asked   time.Time // when the read of held began
	suspect bool      // the last confirmation failed, so held may be known to be out of date
}

func (g *Guard[T]) snapshot() knowledge[T] {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.known
}

func (g *Guard[T]) update(change func(*knowledge[T])) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change(&g.known)
}

func (g *Guard[T]) read(ctx context.Context) (T, error) {
	held, d := g.glance(ctx)
	if d == nil {
		return held, nil
	}
	if err := verdict.Unsent(ctx); err != nil {
		var zero T
		return zero, err
	}
	defer g.raise(d)()
	value, err := g.flights.Do(ctx, struct{}{}, func(ctx context.Context, note func(error)) (T, error) {
		ctx, cancel := clock.WithTimeout(ctx, g.timeout())
		defer cancel()
		if held, ok := g.settled(ctx); ok {
			return held, nil
		}
		return g.confirm(ctx, note)
	})
	if err != nil && ctx.Err() != nil {
		g.update(func(k *knowledge[T]) { k.suspect = true }) // the read may never have started
	}
	return value, err
}

// confirm is the authoritative read. Only one runs at a time, so time never runs backwards.
func (g *Guard[T]) confirm(ctx context.Context, note func(error)) (T, error) {
	confirmed := false
	defer g.update(func(k *knowledge[T]) { k.suspect = !confirmed })

	var asked time.Time
	value, err := retryable.DoValue(ctx, g.Retry, func(ctx context.Context) (T, error) {
		asked = time.Now()
		value, err := g.Authoritative(ctx)
		note(err)
		return value, err
	})
	if err != nil {
		return value, err
	}
	g.update(func(k *knowledge[T]) { k.latest = value })
	if old := g.snapshot(); g.Accept != nil && (!old.holding || !g.equal(old.held, value)) {
		if err := g.Accept(Change[T]{Old: old.held, New: value, First: !old.holding}); err != nil {
			return value, classify.Mark(fmt.Errorf("%w: %w", ErrRefused, err), classify.Verdict{Reason: "refused by Accept"})
		}
	}
	g.update(func(k *knowledge[T]) { k.held, k.holding, k.asked = value, true, asked })
	confirmed = true
	return value, nil
}
