package fresh

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/retryable"
)

func (g *Guard[T]) read(ctx context.Context) (T, error) {
	arrived := time.Now()
	held, m := g.cheapRead(ctx)
	if m == nil {
		return held, nil
	}
	if err := outcome.ContextEnded(ctx).ToError(); err != nil {
		var zero T
		return zero, err
	}
	defer g.addMiss(m)()
	value, err := g.flights.Do(ctx, struct{}{}, func(ctx context.Context, recordErr func(error), _ time.Time) (T, error) {
		return g.sharedRead(ctx, arrived, recordErr)
	})
	if err != nil && ctx.Err() != nil {
		g.update(func(s *state[T]) { s.failed = true }) // the read may never have started
	}
	return value, err
}

// sharedRead is the work that callers share. The first of them came at arrived.
func (g *Guard[T]) sharedRead(ctx context.Context, arrived time.Time, recordErr func(error)) (T, error) {
	s := g.snapshot()
	left := g.timeout() - max(min(time.Since(arrived), time.Since(s.latest.ended)), 0)
	if left <= 0 {
		return s.held.value, g.timeoutError(s.lastErr)
	}
	bounded, cancel := clock.WithTimeout(ctx, left)
	defer cancel()
	if held, ok := g.heldValueSuffices(bounded); ok {
		return held, nil
	}
	value, err := g.authoritativeRead(bounded, recordErr)
	if ctx.Err() != nil {
		return value, err // its callers have left, so err says nothing about the service
	}
	g.update(func(s *state[T]) { s.lastErr = err })
	if err != nil && clock.Err(bounded) != nil && !errors.Is(err, ErrRefused) {
		err = g.timeoutError(err)
	}
	return value, err
}

// timeoutError is the error for a Timeout that ran out. last is the last real one, if any.
func (g *Guard[T]) timeoutError(last error) error {
	if last == nil {
		last = context.DeadlineExceeded
	} else if !errors.Is(last, context.DeadlineExceeded) {
		last = classify.Mark(fmt.Errorf("%w: %w", context.DeadlineExceeded, last), classify.Of(last))
	}
	r := outcome.New(outcome.NotSent, last).WithoutExistence().GaveUp()
	if r.Judged.Kind == classify.Unknown {
		r.Judged.Kind, r.Judged.Reason = classify.Transient, "Guard.Timeout ran out"
	}
	r.Err = fmt.Errorf("no confirmed value in %v: %w", g.timeout(), last)
	return classify.Mark(r.Err, r.Verdict())
}

// authoritativeRead calls Authoritative, and holds the value if Accept agrees.
// Only one runs at a time, so an older answer never replaces a newer one.
func (g *Guard[T]) authoritativeRead(ctx context.Context, recordErr func(error)) (T, error) {
	accepted := false
	defer g.update(func(s *state[T]) { s.failed = !accepted })

	r, err := retryable.DoValue(ctx, g.Retry, func(ctx context.Context) (reading[T], error) {
		began, writes := time.Now(), g.snapshot().writes
		value, err := g.Authoritative(ctx)
		recordErr(err)
		return reading[T]{value: value, began: began, ended: time.Now(), writes: writes}, err
	})
	if err == nil {
		err = g.acceptOrRefuse(r)
	}
	accepted = err == nil
	return r.value, err
}

// acceptOrRefuse makes r the held value, unless Accept refuses it.
func (g *Guard[T]) acceptOrRefuse(r reading[T]) error {
	old := g.snapshot()
	// Cleared first, so that an equal value, or a panic in Accept, also ends a run of refusals.
	g.update(func(s *state[T]) { s.latest, s.refused = r, nil })
	if g.Accept != nil && (!old.hasHeld || !g.equal(old.held.value, r.value)) {
		old.refused.followedBy(r)
		if err := g.Accept(Change[T]{Old: old.held.value, New: r.value, First: !old.hasHeld, refused: old.refused}); err != nil {
			refused := newRefusal(r, old.refused)
			g.update(func(s *state[T]) { s.refused = refused })
			g.offerEarlier(old.held, refused, err)
			return classify.Mark(fmt.Errorf("%w: %w", ErrRefused, err), classify.Verdict{Reason: "refused by Accept"})
		}
	}
	g.update(func(s *state[T]) { s.held, s.hasHeld, s.heldIsEarlier = r, true, false })
	return nil
}

// offerEarlier holds the earlier reading that a ConfirmLoss has picked, if err says so and Accept agrees.
func (g *Guard[T]) offerEarlier(held reading[T], refused *refusal[T], err error) {
	var loss *pendingLoss
	if !errors.As(err, &loss) {
		return
	}
	i := slices.IndexFunc(refused.run, func(r reading[T]) bool { return r.ended.Equal(loss.confirmed) })
	for i >= 0 && g.Accept(Change[T]{Old: held.value, New: refused.run[i].value, refused: refused, earlier: true}) != nil {
		i-- // another brake may pass a smaller step
	}
	if i < 0 {
		return
	}
	g.update(func(s *state[T]) { s.held, s.heldIsEarlier = refused.run[i], true })
	refused.run, refused.since = refused.run[i+1:], refused.began
}
