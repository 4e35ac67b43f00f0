package intercept

import (
	"context"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/ratelimit"
)

// leastQueueTime lets a call whose window has just ended see whether the queue still moves.
const leastQueueTime = 10 * time.Second

// waitForTurn waits at a Throttle. While no call gets through, the time counts toward the window for Throttled.
func (r *run) waitForTurn(ctx context.Context, call *ratelimit.Call) (*ratelimit.Turn, outcome.Result) {
	if call == nil {
		return nil, outcome.Result{}
	}
	budget := r.loop.Budget()
	limit := func() time.Duration {
		if r.Policy.Windows.Of(classify.Throttled).Length == 0 {
			return budget.Left()
		}
		return min(budget.Left(), max(r.loop.WindowLeft(classify.Throttled), leastQueueTime))
	}
	for {
		began := time.Now()
		turn, err := call.WaitFor(ctx, limit)
		if err == nil && !turn.Waited() {
			return turn, outcome.Result{}
		}
		r.late = true
		served, retryAfter := call.Outlook(began)
		if served {
			r.loop.Postpone(time.Since(began))
		}
		if err == nil || ctx.Err() != nil {
			return turn, outcome.New(outcome.NotSent, err)
		}
		if goOn := served && budget.Left() > 0 || r.loop.Extend(classify.Throttled, retryAfter); !goOn {
			return nil, outcome.New(outcome.NotSent, err)
		}
	}
}
