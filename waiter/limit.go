package waiter

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/outcome"
)

// firstPollLimit is how long a poll may take, until one has taken longer: an eighth of the wait, within these bounds.
func firstPollLimit(ctx context.Context) time.Duration {
	return min(max(clock.Left(ctx)/8, 30*time.Second), time.Minute)
}

var errNotReached = errors.New("the wait goes on")

// pollWithin calls poll within the limit, so that one that hangs does not use up the wait. A poll may only be slow, so
// the limit grows. It is not cut off if there would be little time for the next, nor in the middle of a change that it
// makes. The limit is no deadline, since a retry loop in the poll would give up on a pause that did not fit before one.
func (w *waitState) pollWithin(ctx context.Context, poll func(context.Context) pollResult) (r pollResult) {
	limited, isChanging := outcome.WatchChanges(ctx)
	limited, cut := context.WithCancel(limited)
	defer cut()
	began, limit := time.Now(), max(w.slowLimit, w.quickLimit)
	if clock.Left(ctx) >= 3*limit {
		defer time.AfterFunc(limit, func() {
			if !isChanging() {
				cut()
			}
		}).Stop()
	}
	_ = clock.Outlast(w.caller, limited, func(ctx context.Context) error { // the last value may hold a stream
		if r = poll(ctx); r.status != reached {
			return errNotReached
		}
		return nil
	})
	switch {
	case time.Since(began) < w.quickLimit:
		w.slowLimit = 0
	case limited.Err() != nil && clock.Err(ctx) == nil:
		if w.slowLimit = 4 * limit; r.status == pollFailed {
			// The cut's own error must not read as the caller's cancel.
			r.err = classify.Mark(fmt.Errorf("no answer in %v: %v", limit, r.err), classify.Verdict{Kind: classify.Transient, Reason: "the poll took too long"}) //nolint:errorlint // As above.
		}
	}
	return r
}
