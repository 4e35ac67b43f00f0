package clock

import (
	"context"
	"time"

	"github.com/cloudmut/cloudmut/internal/ctxkey"
	"github.com/cloudmut/cloudmut/progress"
)

// The waits in this file repeat their progress event at intervals. They set no timer for a context that nobody observes.
const (
	queueInterval = 30 * time.Second
	sleepInterval = time.Minute // no default pause is longer, so most are reported once
)

// Tick returns a channel for a wait to select on, and the function that stops it.
func Tick(ctx context.Context) (<-chan time.Time, func()) {
	if !ctxkey.Observed(ctx) {
		return nil, func() {}
	}
	ticker := time.NewTicker(queueInterval)
	return ticker.C, ticker.Stop
}

// Receive waits for a value from ch, and reports e now and then. It returns false if ctx ends first.
func Receive[T any](ctx context.Context, e progress.Event, ch <-chan T) (T, bool) {
	tick, stop := Tick(ctx)
	defer stop()
	for began := time.Now(); ; {
		select {
		case value := <-ch:
			return value, true
		case <-ctx.Done():
			var zero T
			return zero, false
		case <-tick:
			e.Elapsed = time.Since(began)
			progress.Report(ctx, e)
		}
	}
}

// ReportAndSleep reports e and sleeps for e.Next, with reminders if that is long. It
// returns early if ctx ends.
func ReportAndSleep(ctx context.Context, e progress.Event) {
	progress.Report(ctx, e)
	for e.Next > sleepInterval && ctxkey.Observed(ctx) {
		if Sleep(ctx, sleepInterval) != nil {
			return
		}
		e.Kind, e.Elapsed, e.Next = progress.Waiting, e.Elapsed+sleepInterval, e.Next-sleepInterval
		progress.Report(ctx, e)
	}
	_ = Sleep(ctx, e.Next)
}
