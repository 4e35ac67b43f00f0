package intercept

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/ctxkey"
	"github.com/cloudmut/cloudmut/internal/hold"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/retry"
	"github.com/cloudmut/cloudmut/keyedmutex"
)

// keysToTake returns the call's keys, less those that its caller holds.
func (r *run) keysToTake(ctx context.Context) []string {
	if r.Enclosing.MustNotWait() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.Keys), func(key string) bool { return hold.Holds(ctx, r.Locks, key) })
}

// takeKeys waits until it is this call's turn among the changes that would be in its way. Those are the
// client's own, so the time does not count toward a window or the Timeout. It sets r.held, even with an error.
func (r *run) takeKeys(ctx context.Context) error {
	byTurns := len(r.Keys) == 0 && r.TakeTurns && r.place.wasRefused() && !hold.Holds(ctx, r.Locks, r.Parent)
	if len(r.Keys) == 0 && !byTurns || r.Enclosing.MustNotWait() {
		return nil
	}
	began, budget := clock.Now(ctx), r.loop.Budget()
	defer func() {
		r.loop.Postpone(clock.Since(ctx, began))
		budget.Postpone(clock.Since(ctx, began))
	}()
	if byTurns {
		r.takeTurn(ctx)
		return nil
	}
	err := r.acquire(ctx, r.keys, budget.UntilDeadline())
	if err != nil && !errors.Is(err, keyedmutex.ErrDeadlock) { // in a cycle, it goes without the keys
		return err
	}
	return r.awaitLeft(ctx, r.Keys, budget.UntilDeadline())
}

// takeTurn is for a call that was refused as Busy. It waits for the parent's key only to save
// requests, and what was in its way may be long gone, so it soon goes on without.
func (r *run) takeTurn(ctx context.Context) {
	began, keys := clock.Now(ctx), []string{r.Parent}
	patience := min(max(time.Minute, clock.Since(ctx, r.place.refusedAt)), r.loop.Budget().UntilDeadline()/4)
	left := func() time.Duration { return patience - clock.Since(ctx, began) }

	r.place.awaitOthers(ctx, patience)
	if r.acquire(ctx, keys, left()) == nil && r.awaitLeft(ctx, keys, left()) != nil {
		r.held.release()
	}
}

// acquire takes keys, within limit. It notes whether it had to wait for them.
func (r *run) acquire(ctx context.Context, keys []string, limit time.Duration) error {
	if len(keys) == 0 {
		return nil
	}
	ctx = context.WithValue(ctx, ctxkey.GivesWay{}, true)
	request := keyedmutex.Request{Keys: keys, Try: !r.late || limit <= 0}
	if limit != retry.Forever {
		request.QueueTimeout = max(limit, 0)
	}
	h, err := hold.Acquire(ctx, r.Locks, request)
	if errors.Is(err, keyedmutex.ErrLocked) && !r.late {
		r.late, request.Try = true, limit <= 0
		h, err = hold.Acquire(ctx, r.Locks, request)
	}
	r.held = heldKeys{h, keys}
	return err
}

// heldKeys is the keys of one attempt. The zero value is none.
type heldKeys struct {
	hold *hold.Hold
	keys []string
}

func (k *heldKeys) any() bool { return k.hold != nil }

// until returns ctx, which the keys were asked for with, made to end when they are released or their lease is lost.
func (k *heldKeys) until(ctx context.Context) context.Context {
	if !k.any() {
		return ctx
	}
	return context.WithValue(k.hold.Context(), ctxkey.GivesWay{}, nil)
}

func (k *heldKeys) checkLease(r outcome.Result) outcome.Result {
	if !k.any() {
		return r
	}
	return k.hold.CheckLease(r)
}

func (k *heldKeys) release() {
	if h := k.hold; h != nil {
		*k = heldKeys{}
		h.Release()
	}
}
