package azure

import (
	"context"
	"net/http"
	"slices"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/azure/armid"
	"github.com/cloudmut/cloudmut/azure/internal/arm"
	"github.com/cloudmut/cloudmut/internal/intercept"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/progress"
	"github.com/cloudmut/cloudmut/waiter"
)

// Run makes one change to the resource id, and returns the operation's result.
// It is [cloudmut.Run] of m, with [armid.LockKey] of id among its Keys, begin as
// its Apply and [Wait] as its Await. m must have no Apply or Await of its own;
// the zero Mutation will do. A change with no name is named after id.
//
// That key is locked exclusively, even if m.SharedKeys has it too. For children that can
// change side by side, such as node pools, use cloudmut.Run and Wait.
//
// begin must send its request with the context that it is given. That replaces
// the client's retry options, because azcore would repeat even a POST after a
// 5xx; m.Retry.AttemptTimeout takes the place of TryTimeout. After such a failure
// Run stops with retryable.ErrAmbiguous, unless m has Idempotent or Verify.
//
// Polls may be Denied for two minutes in a row. Those of a Location URL are sent
// without the client's retry options, and may get 5xx for m.Retry.For.Transient.
//
// When m.Verify finds that the change was made, there is no operation to wait
// for, and the result is the zero T: keep what Verify read. When only m.Settle
// fails, the result comes with the error.
func Run[T any](ctx context.Context, id string, m cloudmut.Mutation, begin func(context.Context) (*runtime.Poller[T], error)) (T, error) {
	var result T
	key, err := armid.LockKey(id)
	switch {
	case begin == nil:
		err = tag.Misuse("azure: begin is nil")
	case m.Apply != nil:
		err = tag.Misuse("azure: Mutation.Apply must be nil, as begin takes its place")
	case m.Await != nil:
		err = tag.Misuse("azure: Mutation.Await must be nil, as Wait takes its place")
	}
	if err != nil {
		return result, outcome.WithEffect(err, outcome.NotSent)
	}
	if m.Name == "" && progress.Name(ctx) == "" {
		m.Name, _ = armid.Canonical(id) // it accepts what LockKey does
	}
	m.Keys = append(slices.Clip(m.Keys), key)

	var (
		poller *runtime.Poller[T]
		first  *http.Response
	)
	m.Apply = func(ctx context.Context) (err error) {
		poller, first, err = submit(ctx, begin) //nolint:bodyclose // azcore has read it.
		return err
	}
	m.Await = func(ctx context.Context) (err error) {
		answer := parse(first)
		style, _ := answer.Operation()
		op := &operation[T]{poller: poller, ownRetries: style == arm.Location}
		if first != nil {
			op.request = first.Request
		}
		options := waiter.Options{Delay: answer.RetryAfter(), DeniedFor: intercept.DeniedFor, Rules: m.Retry.Rules}
		result, err = wait(ctx, options, op, m.Retry.For.Transient)
		return err
	}
	err = cloudmut.Run(ctx, m)
	return result, err
}
