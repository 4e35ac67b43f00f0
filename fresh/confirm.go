package fresh

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/verdict"
	"github.com/cloudmut/cloudmut/retryable"
)

// knowledge is what the authoritative reads have told so far.
type knowledge[T any] struct {
	held     T // the last accepted
	holding  bool
	latest   T         // the last read, even if it was refused
	asked    time.Time // when the read of held began
	answered time.Time // when the read of latest ended
	trouble  error     // of the last confirmation that ran its course
	suspect  bool      // the last confirmation failed, so held may be known to be out of date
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
	arrived := time.Now()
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
		return g.resolve(ctx, arrived, note)
	})
	if err != nil && ctx.Err() != nil {
		g.update(func(k *knowledge[T]) { k.suspect = true }) // the read may never have started
	}
	return value, err
}

// resolve is the work that callers share. The first of them came at arrived.
func (g *Guard[T]) resolve(ctx context.Context, arrived time.Time, note func(error)) (T, error) {
	k := g.snapshot()
	left := g.timeout() - max(min(time.Since(arrived), time.Since(k.answered)), 0)
	if left <= 0 {
		return k.held, g.late(k.trouble)
	}
	bounded, cancel := clock.WithTimeout(ctx, left)
	defer cancel()
	if held, ok := g.settled(bounded); ok {
		return held, nil
	}
	value, err := g.confirm(bounded, note)
	if ctx.Err() != nil {
		return value, err // it was abandoned, which is no news for the next
	}
	g.update(func(k *knowledge[T]) { k.trouble = err })
	if err != nil && clock.Err(bounded) != nil && !errors.Is(err, ErrRefused) {
		err = g.late(err)
	}
	return value, err
}

// late is the error for a Timeout that ran out. last is the last real one, if any.
func (g *Guard[T]) late(last error) error {
	if last == nil {
		last = context.DeadlineExceeded
	} else if !errors.Is(last, context.DeadlineExceeded) {
		last = classify.Mark(fmt.Errorf("%w: %w", context.DeadlineExceeded, last), classify.Of(last))
	}
	v := verdict.Impersonal(classify.Of(last))
	if v.Kind == classify.Unknown {
		v.Kind, v.Reason = classify.Transient, "Guard.Timeout ran out"
	}
	v.Ambiguous, v.Final = false, true
	return classify.Mark(fmt.Errorf("no confirmed value in %v: %w", g.timeout(), last), v)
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
	g.update(func(k *knowledge[T]) { k.latest, k.answered = value, time.Now() })
	if old := g.snapshot(); g.Accept != nil && (!old.holding || !g.equal(old.held, value)) {
		if err := g.Accept(Change[T]{Old: old.held, New: value, First: !old.holding}); err != nil {
			return value, classify.Mark(fmt.Errorf("%w: %w", ErrRefused, err), classify.Verdict{Reason: "refused by Accept"})
		}
	}
	g.update(func(k *knowledge[T]) { k.held, k.holding, k.asked = value, true, asked })
	confirmed = true
	return value, nil
}
