package recipes

import (
	"context"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/progress"
)

// Metrics is the shape of a metrics library. It must be safe for concurrent use.
type Metrics interface {
	Count(name string, labels ...string)
	Observe(name string, value float64, labels ...string)
}

// WithMetrics measures all the work below ctx. Names and keys hold resource
// IDs, so they would make too many series: the label is the resource's type.
func WithMetrics(ctx context.Context, m Metrics, resourceType string) context.Context {
	return progress.WithObserver(ctx, func(_ context.Context, e progress.Event) {
		switch e.Kind {
		case progress.Acquired: // once for each key. Queued repeats during a long wait
			m.Observe("lock_wait_seconds", e.Elapsed.Seconds(), resourceType)
		case progress.Retrying:
			m.Count("retries_total", resourceType, classify.Of(e.Err).Kind.String())
		case progress.Polled:
			m.Count("polls_total", resourceType)
		case progress.Lost:
			m.Count("leases_lost_total", resourceType)
		}
	})
}
