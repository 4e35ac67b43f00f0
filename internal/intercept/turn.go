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
	budget, window, moved := r.loop.Budget(), r.Policy.Windows.Of(classify.Throttled).Length, false
	limit := func() time.Duration {
		switch {
		case window == 0:
			return budget.Left()
		case moved: // only a whole window in which no call gets through ends the wait
			return min(budget.Left(), max(window, leastQueueTime))
		}
		return min(budget.Left(), max(r.loop.WindowLeft(classify.Throttled), leastQueueTime))
	}
	for {
		began := time.Now()
		turn, err := call.WaitFor(ctx, limit)
		if r.loop.SetTurn(turn); err == nil && !turn.Waited() {
			return turn, outcome.Result{}
		}
		r.late = true
		served, retryAfter := call.Outlook(began)
		if moved = served; served {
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
