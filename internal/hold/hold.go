// Package hold holds the keys for a change: it takes them, keeps the cool-down
// between two sends, checks the lease, and leaves the cool-down at the end.
// cloudmut.Run and packages batch and intercept share it.
package hold

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/ctxkey"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/progress"
)

// A Hold is the keys of one change, or of one batch. It belongs to one goroutine.
type Hold struct {
	ctx      context.Context
	held     keyedmutex.Held
	cooldown time.Duration

	cooldownOwed bool // the last send may have started an operation, and no cool-down has followed it
	mayBeRunning bool // the end of some send was not seen
}

// Acquire takes the keys of r, which may have none.
func Acquire(ctx context.Context, locks *keyedmutex.Mutex, r keyedmutex.Request) (*Hold, error) {
	h := &Hold{ctx: ctx, cooldown: r.Cooldown}
	if len(r.Keys)+len(r.SharedKeys) > 0 {
		held, err := locks.Acquire(ctx, r)
		if err != nil {
			return nil, err
		}
		h.ctx, h.held = held.Context(), held
	}
	return h, nil
}

// Holds reports whether ctx comes from a hold on key in locks, which may be nil.
func Holds(ctx context.Context, locks *keyedmutex.Mutex, key string) bool {
	owner, ok := ctx.Value(ctxkey.Owner{}).(interface {
		Holds(*keyedmutex.Mutex, string) bool
	})
	return ok && owner.Holds(locks, key)
}

// Context is the context for work under the keys. It ends if the lease is lost.
func (h *Hold) Context() context.Context { return h.ctx }

// Send calls send, unless the lease is lost or ctx has ended, and notes whether a cool-down must follow.
func (h *Hold) Send(ctx context.Context, send func() outcome.Result) outcome.Result {
	if r := h.CheckLease(outcome.ContextEnded(ctx)); r.Err != nil {
		return r
	}
	h.cooldownOwed = true // in case send panics
	r := send()
	h.Note(r)
	return r
}

// Note is for a send that ended as r. [Hold.Send] calls it.
func (h *Hold) Note(r outcome.Result) {
	h.cooldownOwed = r.NeedsCooldown()
	h.mayBeRunning = h.mayBeRunning || r.Effect == outcome.Unknown || r.Effect == outcome.Accepted
}

// CooldownOwed reports whether [Hold.CoolDown] has anything to wait for.
func (h *Hold) CooldownOwed() bool { return h.cooldownOwed && h.cooldown > 0 }

// CoolDown waits out the cool-down of the last send, if one is owed, or until ctx ends.
func (h *Hold) CoolDown(ctx context.Context) {
	if h.CooldownOwed() && clock.Err(ctx) == nil {
		clock.ReportAndSleep(ctx, progress.Event{Kind: progress.Cooling, Next: h.cooldown})
		h.cooldownOwed = clock.Err(ctx) != nil
	}
}

// CheckLease overrules r if another holder may have had the keys meanwhile.
func (h *Hold) CheckLease(r outcome.Result) outcome.Result {
	lost := h.held.Err()
	switch {
	case lost == nil:
		return r
	case r.Err == nil:
		return r.LeaseLost(lost)
	case errors.Is(r.Err, keyedmutex.ErrLost) && errors.As(r.Err, new(*keyedmutex.Error)): // it has the key and the cause already
		return r.LeaseLost(r.Err)
	}
	return r.LeaseLost(fmt.Errorf("%w: %w", lost, r.Err))
}

// Finish is [Hold.Release] and then [Hold.CheckLease]: a back end may learn of a loss only as it releases.
func (h *Hold) Finish(r outcome.Result) outcome.Result {
	h.Release()
	return h.CheckLease(r)
}

// Release gives the keys back, once. They stay locked for the cool-down if the parent may still need it.
func (h *Hold) Release() {
	if h.cooldownOwed || h.mayBeRunning {
		h.held.Unlock()
	} else {
		h.held.UnlockAfter(0)
	}
}
