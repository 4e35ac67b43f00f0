package cloudmut

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/ctxkey"
	"github.com/cloudmut/cloudmut/internal/heartbeat"
	"github.com/cloudmut/cloudmut/internal/verdict"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/progress"
	"github.com/cloudmut/cloudmut/retryable"
	"github.com/cloudmut/cloudmut/waiter"
)

// A run is one Mutation under way. What an error means depends on the step
// that it came from, so each step judges its own, and retryable gets the verdicts.
type run struct {
	Mutation
	held  keyedmutex.Held
	phase Phase

	prepared bool  // Ready and the cool-down have passed since the last Apply
	restless bool  // a cool-down is owed before the next Apply
	touched  bool  // some Apply was not plainly refused
	lost     error // Await lost track of the operation, which ends the retries
}

// locked takes the keys, and makes the change while it holds them.
func (r *run) locked(ctx context.Context) error {
	if len(r.Keys)+len(r.SharedKeys) > 0 {
		var err error
		r.held, err = r.Locks.Acquire(ctx, keyedmutex.Request{
			Keys: r.Keys, SharedKeys: r.SharedKeys, Cooldown: r.Cooldown, QueueTimeout: r.QueueTimeout,
		})
		if err != nil {
			return err
		}
		defer r.unlock()
		ctx = r.held.Context()
	}
	ctx, cancel := clock.WithTimeout(ctx, r.Timeout)
	defer cancel()
	err := r.checkLease(r.change(ctx))
	if outer, ok := ctx.Value(ctxkey.Touched{}).(*atomic.Bool); ok && r.touched {
		outer.Store(true)
	}
	return err
}

func (r *run) unlock() {
	if r.touched {
		r.held.Unlock()
	} else {
		r.held.UnlockAfter(0)
	}
}

// checkLease overrules the result err if another holder may have had the keys meanwhile.
func (r *run) checkLease(err error) error {
	lost := r.held.Err()
	if lost == nil {
		return err
	}
	v := classify.Verdict{Ambiguous: r.touched, Final: r.touched, Reason: "the lease was lost"}
	if err == nil {
		err = lost
	} else if !errors.Is(err, keyedmutex.ErrLost) {
		err = fmt.Errorf("%w: %w", lost, err)
	}
	return classify.Mark(err, v)
}

func (r *run) change(ctx context.Context) error {
	r.phase = PhaseReady
	switch err := r.retry(ctx); {
	case err != nil && r.phase == PhaseReady:
		return verdict.As(err, verdict.Impersonal(classify.Of(err)))
	case err != nil && r.phase == PhaseApply && !errors.Is(err, waiter.ErrFailed):
		return verdict.As(err, verdict.Doubted(classify.Of(err)))
	case err != nil:
		return err
	case r.lost != nil:
		return r.lost
	case r.Settle == nil:
		return nil
	}
	r.phase = PhaseSettle
	return unanswered(ctx, r.Settle(ctx))
}

func (r *run) retry(ctx context.Context) error {
	if r.Idempotent {
		return retryable.Do(ctx, r.policy(), r.attempt)
	}
	var find func(context.Context) (struct{}, bool, error)
	if r.Verify != nil {
		find = func(ctx context.Context) (struct{}, bool, error) {
			made, err := r.verify(ctx)
			return struct{}{}, made, err
		}
	}
	_, err := retryable.DoVerified(ctx, r.policy(), verdict.Void(r.attempt), find)
	return err
}

// policy is Retry, less what the steps see to themselves.
func (r *run) policy() retryable.Policy {
	p := r.Retry
	p.Rules, p.AttemptTimeout = nil, 0
	return p
}

func (r *run) judge(ctx context.Context, err error) classify.Verdict {
	return verdict.Judge(ctx, r.Retry.Rules, err)
}

func (r *run) attempt(ctx context.Context) error {
	r.phase = PhaseReady
	if err := r.prepare(ctx); err != nil {
		return err
	}
	r.phase = PhaseApply
	if err := r.apply(ctx); err != nil || r.Await == nil {
		return err
	}
	r.phase = PhaseAwait
	return r.await(ctx)
}

// prepare waits until the parent can take a change. It sends none, so its error is never Ambiguous.
func (r *run) prepare(ctx context.Context) error {
	if r.Ready != nil && !r.prepared {
		if err := r.Ready(ctx); err != nil {
			v := r.judge(ctx, err)
			v.Ambiguous = false
			return verdict.As(verdict.Cut(ctx, err), v)
		}
	}
	if r.restless && r.Cooldown > 0 && clock.Err(ctx) == nil {
		heartbeat.Sleep(ctx, progress.Event{Kind: progress.Cooling, Next: r.Cooldown})
	}
	r.prepared, r.restless = true, false
	if err := r.held.Err(); err != nil {
		return verdict.Cut(ctx, err)
	}
	return verdict.Unsent(ctx)
}

func (r *run) apply(ctx context.Context) error {
	touchedBefore := r.touched
	r.prepared, r.restless, r.touched = false, true, true // set first, in case of a panic
	_, err := verdict.Limit(ctx, r.Retry.AttemptTimeout, verdict.Void(r.Apply))
	if err == nil {
		return nil
	}
	v := r.judge(ctx, err)
	if verdict.Refused(v) {
		r.restless, r.touched = false, touchedBefore
	}
	return verdict.As(err, v)
}

func (r *run) verify(ctx context.Context) (bool, error) {
	if err := r.prepare(ctx); err != nil {
		return false, err
	}
	made, err := verdict.Limit(ctx, r.Retry.AttemptTimeout, r.Verify)
	if err != nil {
		return false, verdict.As(err, r.judge(ctx, err))
	}
	return made, nil
}

// await returns an error only if it may lead back to Apply, or is the operation's own.
func (r *run) await(ctx context.Context) error {
	var result error
	poll := func(ctx context.Context) error {
		err := r.Await(ctx)
		if err == nil {
			return nil
		}
		switch v := r.judge(ctx, err); {
		case errors.Is(err, waiter.ErrFailed):
			result = verdict.As(err, v)
		case !v.Final && (v.Kind == classify.Busy || v.Kind == classify.Propagating):
			v.Ambiguous = true
			result = classify.Mark(err, v)
		default:
			return verdict.As(err, v)
		}
		return nil
	}
	if clock.Err(ctx) != nil {
		r.lost = unanswered(ctx, poll(ctx)) // it may have its answer already
		return result
	}
	p := r.policy()
	p.Timeout, p.For.Outdated, p.For.NotFound = 0, 0, 0
	// Giving up would leave the operation running, and two faults an hour apart are no outage.
	p.For.Transient = cmp.Or(p.For.Transient, math.MaxInt64)
	r.lost = unanswered(ctx, retryable.Do(ctx, p, poll))
	return result
}

// unanswered is for an error that came after the change was accepted, and says nothing of it.
func unanswered(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	return verdict.As(verdict.Cut(ctx, err), verdict.Unanswered(classify.Of(err)))
}
