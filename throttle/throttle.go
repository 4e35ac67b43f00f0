// Package throttle paces the calls that share a rate limit, without being told the rate.
//
// Callers that each back off alone keep an account throttled, and the unlucky
// ones wait longest. A [Throttle] puts them in one queue, the most urgent first, and
// serves it at the rate that the service has been seen to accept. A few stray
// rejections slow nobody, and after an idle minute it stops limiting.
//
// A Throttle does not retry. Set it in a retryable.Policy, a Mutation's Retry or
// waiter.Options, or give a [Set] to awssdk.Middleware or armhttp.Transport. Use
// [Throttle.Do] for a call that goes through none of those. If you know the rate,
// and nobody else uses it up, golang.org/x/time/rate is enough.
//
// These may be nested on one Throttle: a request waits once, not at each layer.
// Under cloudmut.SkipDelays a Throttle neither waits nor learns.
//
// docs/reference/throttle.md says how it learns, and where it does badly.
package throttle

import (
	"context"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/ratelimit"
	"github.com/cloudmut/cloudmut/internal/tag"
)

// A Throttle paces the calls that share one rate limit, and learns that limit
// from the errors that are classify.Throttled.
//
// With the zero value, no call waits until a limit is met. A nil *Throttle
// does nothing. A Throttle needs no closing, and must not be copied after first use.
type Throttle struct {
	Rules classify.Rules // after those of a Policy or Options that names this Throttle

	queues ratelimit.Queues
}

func init() {
	ratelimit.Of = func(t ratelimit.Public) ratelimit.Throttle { return t.(*Throttle).inside() }
}

func (t *Throttle) inside() ratelimit.Throttle {
	if t == nil {
		return ratelimit.Throttle{}
	}
	return ratelimit.Throttle{Queues: &t.queues, OwnRules: t.Rules}
}

// Do waits for its turn, calls op once, and learns from its error, which it returns as it came.
//
// If ctx ends in the queue, op is not called. The error is then Throttled, is not
// Ambiguous, and matches the context's. A stream that op has opened can be read until ctx ends.
func (t *Throttle) Do(ctx context.Context, op func(context.Context) error) error {
	if op == nil {
		return tag.Misuse("throttle: op is nil")
	}
	bounded, cancel := clock.WithTimeout(ctx, 0)
	defer cancel()
	if ended := outcome.ContextEnded(bounded); ended.Err != nil {
		return ended.ToError()
	}
	return t.inside().NewCall(nil, nil).Do(bounded, func(step context.Context) error { return clock.Outlast(ctx, step, op) })
}
