package waiter

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
)

// firstPollLimit is how long a poll may take, until one has taken longer: an eighth of the wait, within these bounds.
func firstPollLimit(ctx context.Context) time.Duration {
	return min(max(clock.Left(ctx)/8, 30*time.Second), time.Minute)
}

var errNotReached = errors.New("the wait goes on")

// pollWithin calls poll within the limit, so that one that hangs does not use up the wait. A poll
// may only be slow, so the limit grows, and it is not cut off if there would be little time for the next.
func (w *waitState) pollWithin(ctx context.Context, poll func(context.Context) pollResult) (r pollResult) {
	limited := ctx
	if clock.Left(ctx) >= 3*w.pollLimit {
		var cancel context.CancelFunc
		limited, cancel = clock.WithTimeout(ctx, w.pollLimit)
		defer cancel()
	}
	_ = clock.Outlast(w.caller, limited, func(ctx context.Context) error { // the last value may hold a stream
		if r = poll(ctx); r.status != reached {
			return errNotReached
		}
		return nil
	})
	if r.status == pollFailed && clock.Err(limited) != nil && clock.Err(ctx) == nil {
		r.err = classify.Mark(fmt.Errorf("no answer in %v: %w", w.pollLimit, r.err), classify.Verdict{Kind: classify.Transient, Reason: "the poll took too long"})
		w.pollLimit *= 4
	}
	return r
}
