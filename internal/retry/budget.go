package retry

import (
	"context"
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
)

// A Budget is the time that a loop has. That of an interceptor ends a little before the caller's
// deadline, so that the caller still gets an answer, and some of its waits do not count.
type Budget struct {
	ctx     context.Context
	early   bool          // it ends before ctx does
	margin  time.Duration // by so much
	since   time.Time
	timeout time.Duration // from since
	// isDefault says that timeout is the hour that a call has without a Timeout or a deadline.
	isDefault bool
}

// A Budget leaves a tenth of the caller's time, and at most this, unless answers are slow.
const longestMargin = 2 * time.Second

func earlyBudget(ctx context.Context, timeout time.Duration) Budget {
	b := Budget{ctx: ctx, early: true, since: clock.Now(ctx), timeout: clock.Or(timeout, Forever)}
	if _, ok := ctx.Deadline(); ok {
		b.margin = min(clock.Left(ctx)/10, longestMargin)
	} else if timeout == 0 {
		b.timeout, b.isDefault = clock.DefaultTimeout, true
	}
	return b
}

// Left is the time that is left.
func (b *Budget) Left() time.Duration {
	if b.timeout == Forever {
		return b.UntilDeadline()
	}
	return min(b.UntilDeadline(), b.timeout-clock.Since(b.ctx, b.since))
}

// UntilDeadline is Left for a wait that does not count toward the Timeout. It is Forever without a deadline.
func (b *Budget) UntilDeadline() time.Duration {
	if _, ok := b.ctx.Deadline(); !ok {
		return Forever
	}
	return clock.Left(b.ctx) - b.margin
}

// Margin is how long before the caller's deadline the budget ends.
func (b *Budget) Margin() time.Duration { return b.margin }

// SawLatency leaves time for a few more requests like the one that took d: our last, and an SDK's repeats of it.
// Unless those repeats are expected, one slow answer takes at most half of the caller's time.
func (b *Budget) SawLatency(d time.Duration, sdkRepeats bool) {
	if b.margin == 0 {
		return
	}
	needed := min(4*d, 5*longestMargin)
	if !sdkRepeats {
		needed = min(needed, 5*b.margin)
	}
	b.margin = max(b.margin, needed)
}

// Postpone has the last d not count toward the Timeout.
func (b *Budget) Postpone(d time.Duration) { b.since = b.since.Add(d) }

// allow reports whether there is time to wait for a delay that the service has stated. The default hour grows to fit it.
func (b *Budget) allow(delay time.Duration) bool {
	const toFinish = 5 * time.Minute
	if b.isDefault && delay <= longestStated {
		b.Postpone(max(delay+toFinish-b.Left(), 0))
	}
	return delay < b.Left()
}
