// Package retryable retries an operation after temporary errors. Package classify
// decides which errors those are, and a [Policy] for how long.
//
// Choose [Do] or [DoValue] for an operation that is safe to repeat, such as a
// read, or a write with an idempotency [Token]. Choose [DoVerified] for one that
// is not: after a 500 or a lost answer it checks for the change before it sends
// again. To take a lock and wait for the result as well, use cloudmut.Run.
//
// Turn the SDK's own retries off inside op. They hide a first attempt that may
// have taken effect behind the error of the last. docs/retries.md says how.
package retryable

import (
	"context"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/retry"
	"github.com/cloudmut/cloudmut/internal/tag"
)

var errNoOp = tag.Misuse("retryable: op is nil")

// Do calls op, which must be safe to repeat, until it succeeds or p says to stop.
//
// An error that is not retried is returned as it came, unless an earlier
// attempt was ambiguous: then so is the result. When the attempts or the time
// run out, the error is an [*Error]. That is Final, and Final errors are not
// retried, so nested loops do not multiply. Nor is a backoff.Permanent one.
func Do(ctx context.Context, p Policy, op func(context.Context) error) error {
	policy, err := p.checked()
	switch {
	case op == nil:
		return errNoOp
	case err != nil:
		return err
	case p.VerifyFirst:
		return tag.Misuse("retryable: Policy.VerifyFirst is set, but Do has nothing to verify with: use DoVerified")
	}

	loop := retry.Start(ctx, policy, retry.Change{Idempotent: true})
	defer loop.Close()
	for loop.Next() {
		loop.Attempt(policy.Caller.Repeat, op)
	}
	s := loop.Summary()
	if wasAChange(s) {
		outcome.Report(ctx, s.Result)
	}
	if returnsUnchanged(s) {
		return s.Result.Err
	}
	return errorOf(s)
}

// wasAChange reports whether the end of Do shows that op was a change, and that it was not made.
// Otherwise op may be a read that followed a change, so the calls around Do must not rely on it.
func wasAChange(s retry.Summary) bool {
	r := s.Result
	return r.Effect == outcome.Failed || r.Effect == outcome.Refused && s.GaveUp && r.Judged.Kind == classify.Propagating
}

// returnsUnchanged reports whether Do has nothing to add to the last attempt's error.
func returnsUnchanged(s retry.Summary) bool {
	return s.Attempts > 0 && !s.GaveUp && len(s.Reasons) == 0 &&
		s.Result.Verdict().Ambiguous == classify.Of(s.Result.Err).Ambiguous
}

// DoValue is [Do] for an operation with a result. With an error, that is the zero value.
//
// The result may be a stream, such as an *http.Response. It can be read until ctx ends:
// the Policy's timeouts no longer apply once op has succeeded,
// unless a client has passed the deadline on to its server, as gRPC does.
func DoValue[T any](ctx context.Context, p Policy, op func(context.Context) (T, error)) (T, error) {
	var value, zero T
	if op == nil {
		return zero, errNoOp
	}
	err := Do(ctx, p, func(ctx context.Context) (err error) {
		value, err = op(ctx)
		return err
	})
	if err != nil {
		return zero, err
	}
	return value, nil
}

// DoVerified is [DoValue] for an operation that must not take effect twice.
// cloudmut.OutcomeOf tells from its error whether the change was made.
//
// After an ambiguous failure it calls find, which reports whether the change is
// there. Found is success. op runs again only if find keeps returning false for
// p.VerifyFor. If find is nil or keeps failing, it stops with [ErrAmbiguous]. An error
// from find never counts as false, not even a NotFound: return false for that. It
// follows the table for Apply and Verify in docs/reference/steps.md.
func DoVerified[T any](ctx context.Context, p Policy, op func(context.Context) (T, error), find func(context.Context) (T, bool, error)) (T, error) {
	var value, zero T
	policy, err := p.checked()
	switch {
	case op == nil:
		err = errNoOp
	case err == nil && p.VerifyFirst && find == nil:
		err = tag.Misuse("retryable: Policy.VerifyFirst is set, but find is nil")
	}
	if err != nil {
		return zero, outcome.WithEffect(err, outcome.NotSent)
	}

	var change retry.Change
	if caller := ctx; find != nil {
		change.Find = func(ctx context.Context) (found bool, err error) {
			err = clock.Outlast(caller, ctx, func(ctx context.Context) (err error) {
				value, found, err = find(ctx)
				return err
			})
			return found, err
		}
	}
	send := func(ctx context.Context) (err error) {
		value, err = op(ctx)
		return err
	}
	report := outcome.Begin(ctx)
	loop := retry.Start(ctx, policy, change)
	defer loop.Close()
	for loop.Next() {
		loop.Attempt(loop.Caller().Send, send)
	}
	s := loop.Summary()
	report(s.Result)
	if s.Result.Err != nil {
		return zero, outcome.WithEffect(errorOf(s), s.Result.Effect)
	}
	return value, nil
}

// Token returns an idempotency token, a UUID, for the attempt that was given ctx.
//
// It stays the same from attempt to attempt, until an operation has failed
// (waiter.ErrFailed): a service answers the old token with the old failure.
// Each call of [Do], [DoValue], [DoVerified] or cloudmut.Run has its own, which
// find and the other steps of a Run see too. Outside them, each Token is new. A
// batch's Apply is outside them.
func Token(ctx context.Context) string { return retry.Token(ctx) }
