// Package retryable repeats what may be repeated. Package classify decides
// which errors those are, and a [Policy] for how long.
//
// Choose [Do] or [DoValue] for an operation that is safe to repeat, such as a
// read, or a write with an idempotency token. Choose [DoVerified] for one that
// is not: after a 500 or a lost answer it looks before it sends again. To take a
// lock and wait for the result as well, use cloudmut.Run.
//
// Turn the SDK's own retries off inside op. They hide a first attempt that may
// have taken effect behind the error of the last.
package retryable

import (
	"context"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/internal/verdict"
)

// Do calls op, which must be safe to repeat, until it succeeds or p says to stop.
//
// An error that is not retried is returned as it came, unless an earlier
// attempt was ambiguous: then so is the result. When the attempts or the time
// run out, the error is an [*Error]. That is Final, and Final errors are not
// retried, so nested loops do not multiply. Nor is a backoff.Permanent one.
func Do(ctx context.Context, p Policy, op func(context.Context) error) error {
	if op == nil {
		return errNoOp
	}
	_, err := DoValue(ctx, p, verdict.Void(op))
	return err
}

// DoValue is [Do] for an operation with a result. With an error, that is the zero value.
func DoValue[T any](ctx context.Context, p Policy, op func(context.Context) (T, error)) (T, error) {
	return repeat(ctx, p, op, nil)
}

// DoVerified is [DoValue] for an operation that must not take effect twice.
//
// After an ambiguous failure it asks find, which reports whether the change is
// there. Found is success. Only a "no" that holds for p.VerifyFor lets op run
// again. With no answer, or a nil find, it stops with [ErrAmbiguous]. An error
// from find is never a "no", not even a NotFound: return false for that.
func DoVerified[T any](ctx context.Context, p Policy, op func(context.Context) (T, error), find func(context.Context) (T, bool, error)) (T, error) {
	return repeat(ctx, p, op, &verifier[T]{find: find})
}

var errNoOp = tag.Misuse("retryable: op is nil")

// repeat is the one loop. A nil verifier means that op is safe to repeat.
func repeat[T any](caller context.Context, p Policy, op func(context.Context) (T, error), v *verifier[T]) (T, error) {
	var zero T
	if op == nil {
		return zero, errNoOp
	}
	if err := p.Validate(); err != nil {
		return zero, err
	}
	ctx, cancel := clock.WithTimeout(caller, p.Timeout)
	defer cancel()
	if err := verdict.Unsent(ctx); err != nil {
		return zero, err
	}

	h := history{policy: p, caller: caller, ctx: ctx, began: clock.Now(ctx)}
	for {
		value, err := verdict.Limit(ctx, p.AttemptTimeout, op)
		if err == nil {
			return value, nil
		}
		doubtful := h.record(err)
		pause, stop := h.plan()
		if v != nil && doubtful {
			value, found, err := v.verify(&h, pause)
			if found || err != nil {
				return value, err
			}
		} else if stop == goOn {
			h.pause(pause)
		}
		if stop == goOn && clock.Err(ctx) != nil {
			stop = outOfTime
		}
		if stop != goOn {
			return zero, h.result(stop)
		}
	}
}
