package fanout

import (
	"context"
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/flight"
	"github.com/cloudmut/cloudmut/internal/tag"
)

// A Reader merges concurrent reads of one id in one region. Nothing is cached.
// Callers who arrive during a fetch share the one that starts when it ends, so
// each sees its own write, and any number of callers at once cost two fetches a region.
//
// A fetch has the context values of its first caller, and is cancelled when all its
// callers have left. The callers share its value, so they must not change what that
// points to. Set the fields before first use, and do not copy a Reader after it.
type Reader[V any] struct {
	Fetch   func(ctx context.Context, region, id string) (V, error) // required
	Options Options                                                 // Limit is for each Read; Timeout and Retry are for each fetch

	flights flight.Group[resource, V]
}

type resource struct{ region, id string }

// Read is the package's [Read], for the resource id.
func (r *Reader[V]) Read(ctx context.Context, id string, regions []string) (map[string]V, error) {
	if err := r.Options.validate(regions, r.Fetch != nil, "Reader.Fetch"); err != nil {
		return nil, err
	}
	if id == "" {
		return nil, tag.Misuse("fanout: id is empty")
	}
	return gather(ctx, r.Options.Limit, regions, func(ctx context.Context, region string) (V, error) {
		return r.flights.Do(ctx, resource{region, id}, func(ctx context.Context, recordErr func(error), latest time.Time) (V, error) {
			if left := time.Until(latest); r.Options.Timeout == 0 && left > defaultTimeout {
				var cancel context.CancelFunc
				ctx, cancel = clock.WithTimeout(ctx, left)
				defer cancel()
			}
			return withRetries(r.Options, r.recordingFetch(id, recordErr))(ctx, region)
		})
	})
}

// recordingFetch returns Fetch for id, which also tells recordErr how each attempt ended.
func (r *Reader[V]) recordingFetch(id string, recordErr func(error)) regionRead[V] {
	return func(ctx context.Context, region string) (V, error) {
		value, err := r.Fetch(ctx, region, id)
		recordErr(err)
		return value, err
	}
}
