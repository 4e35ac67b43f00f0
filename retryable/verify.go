package retryable

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/heartbeat"
	"github.com/cloudmut/cloudmut/progress"
)

// A verifier finds out whether an ambiguous attempt took effect.
type verifier[T any] struct {
	find func(context.Context) (T, bool, error)
}

type sighting[T any] struct {
	value T
	found bool
	asked time.Time
}

// verify backs off, and then looks until the change is found or has been
// missing for VerifyFor. Its error is the one that the call ends with.
func (v *verifier[T]) verify(h *history, pause time.Duration) (T, bool, error) {
	var zero T
	if v.find == nil {
		return zero, false, h.undecided(nil)
	}
	if pause > 0 {
		h.pause(pause)
	}
	gaps := h.policy.delays()
	var believed time.Time
	for {
		if clock.Err(h.ctx) != nil {
			return zero, false, h.undecided(nil)
		}
		progress.Report(h.ctx, h.event(progress.Verifying, 0))
		s, err := v.look(h)
		if err != nil {
			return zero, false, h.undecided(err)
		}
		if s.found {
			return s.value, true, nil
		}
		steady := clock.Or(h.policy.VerifyFor, 30*time.Second)
		if believed.IsZero() {
			believed = clock.Now(h.ctx).Add(steady)
		}
		// An answer is as old as its question, however long it took to come.
		if steady == 0 || !s.asked.Before(believed) {
			return zero, false, nil
		}
		gap := gaps.next()
		if left := -clock.Since(h.ctx, believed); gap == 0 || gap > left {
			gap = max(left, 0)
		}
		heartbeat.Sleep(h.ctx, h.event(progress.Waiting, gap))
	}
}

// look asks find for one answer, and rides out its errors as the policy says.
func (v *verifier[T]) look(h *history) (sighting[T], error) {
	p := h.policy
	p.Timeout = 0
	var s sighting[T]
	err := Do(h.ctx, p, func(ctx context.Context) (err error) {
		s.asked = clock.Now(ctx)
		s.value, s.found, err = v.find(ctx)
		return err
	})
	return s, err
}

// undecided is the error for an attempt whose outcome was not learned, because of findErr if that is set.
func (h *history) undecided(findErr error) error {
	e := h.giveUp(exhausted)
	if len(e.reasons) > 0 && errors.Is(findErr, e.reasons[0]) {
		e.reasons = nil
	}
	why := ErrAmbiguous
	if findErr != nil {
		why = fmt.Errorf("%w, and looking for it failed: %w", ErrAmbiguous, findErr)
	}
	e.reasons = append(e.reasons, why)
	return e
}
