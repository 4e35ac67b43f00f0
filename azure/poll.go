package azure

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/intercept"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/progress"
	"github.com/cloudmut/cloudmut/waiter"
)

// defaultPause is the shortest Retry-After that ARM's contract allows.
const defaultPause = 10 * time.Second

// pollAgainAfter has the kinds of failed poll that waiter.Until repeats by default.
var pollAgainAfter = []classify.Kind{classify.Busy, classify.Throttled, classify.Transient, classify.Propagating, classify.NotFound}

// A Step is what one [Poll] learned.
type Step[T any] struct {
	Done  bool // do not poll again: Value is the result, or Err is what Wait would return
	Value T
	// Err, with Done false, is the poll's own temporary failure, if any, and says
	// nothing of the change. NotFound counts as one: the caller bounds it.
	Err   error
	After time.Duration // with Done false, when to poll again: Retry-After, or else 10 s
}

// Poll is one step of [Wait], for a controller. It never sleeps, so the client's
// retries are off. (A [Policy] with Throttles can still make it wait for its turn.)
// It works on a poller made from a resume token.
//
// Poll has no memory, so a poll that is Denied is Done, with an error that is
// Ambiguous and Final. One that ctx cuts short is not Done.
func Poll[T any](ctx context.Context, p *runtime.Poller[T]) Step[T] {
	if p == nil {
		return Step[T]{Done: true, Err: tag.Misuse("azure: the poller is nil")}
	}
	op := operation[T]{poller: p, ownRetries: true}
	s := op.step(ctx)
	v := classify.Of(s.Err)
	pollAgain := s.Err == nil || !v.Final && (slices.Contains(pollAgainAfter, v.Kind) || ctx.Err() != nil)
	if !s.Done && pollAgain {
		after := cmp.Or(s.NotBefore, v.RetryAfter, defaultPause)
		progress.Report(ctx, progress.Event{Kind: progress.Polled, State: s.State, Attempt: 1, Next: after, Err: s.Err})
		return Step[T]{Err: s.Err, After: after}
	}
	// This is the last step of Wait's loop, which ends on it at once.
	err := intercept.Follow(context.WithoutCancel(ctx), waiter.Options{}, 0, func(context.Context) intercept.Poll { return s.Poll })
	return Step[T]{Done: true, Value: s.result, Err: err}
}
