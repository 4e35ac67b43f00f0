// Package fanout reads a resource from many regions in parallel. Each region is
// read directly, because one region's list of the others can be incomplete. A region
// that could not be read is an error, and is never taken to mean that the resource is absent.
//
// Choose [Read] when a partial answer would be a wrong one, as in a plan, and
// [Each] when a part is of use. A [Reader] also merges concurrent reads of one
// resource, and [Clients] makes each region's client once.
package fanout

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/retryable"
)

// Options says how to read. The zero value reads 32 regions at a time.
type Options struct {
	Limit int // regions read at once. 0: 32
	// Timeout is for each region, retries included, from when its read starts. 0: the caller's
	// deadline or, without one, 2 minutes; a region that keeps failing is given up after 2 minutes either way.
	Timeout time.Duration
	Retry   retryable.Policy // for each region
}

// A Result is one region's answer, or its error with the zero Value.
type Result[V any] struct {
	Region string
	Value  V
	Err    error
}

// Read calls read for each region, and returns the values by region. It is all
// or nothing: if any region fails, the map is nil and the error is an [*Error]
// that names them all. No regions is an error; one named twice is read once.
//
// Where a missing resource is a valid answer, have read return it as a value.
func Read[V any](ctx context.Context, o Options, regions []string, read func(ctx context.Context, region string) (V, error)) (map[string]V, error) {
	if err := o.validate(regions, read != nil, "read"); err != nil {
		return nil, err
	}
	return gather(ctx, o.Limit, regions, withRetries(o, outlasting(ctx, read)))
}

// Each is [Read] for callers who can use a part: it yields one Result for each
// region, as they arrive. The reads start with the loop, and leaving the loop
// ends them. A bad argument yields one Result, with no Region.
func Each[V any](ctx context.Context, o Options, regions []string, read func(ctx context.Context, region string) (V, error)) iter.Seq[Result[V]] {
	if err := o.validate(regions, read != nil, "read"); err != nil {
		return slices.Values([]Result[V]{{Err: err}})
	}
	return scatter(ctx, o.Limit, regions, withRetries(o, outlasting(ctx, read)))
}

func (o *Options) validate(regions []string, haveFunc bool, funcName string) error {
	switch {
	case !haveFunc:
		return tag.Misuse("fanout: %s is nil", funcName)
	case len(regions) == 0:
		return tag.Misuse("fanout: regions is empty: there is no region to ask")
	case slices.Contains(regions, ""):
		return tag.Misuse("fanout: regions has an empty name")
	case o.Limit < 0:
		return tag.Misuse("fanout: Options.Limit is negative")
	case o.Timeout < 0:
		return tag.Misuse("fanout: Options.Timeout is negative")
	case o.Retry.VerifyFirst:
		return tag.Misuse("fanout: Options.Retry.VerifyFirst is set, but a read has nothing to verify")
	}
	return o.Retry.Validate()
}

type regionRead[V any] = func(ctx context.Context, region string) (V, error)

const defaultTimeout = 2 * time.Minute

// withRetries gives read the Timeout and the retries of o.
func withRetries[V any](o Options, read regionRead[V]) regionRead[V] {
	return func(ctx context.Context, region string) (V, error) {
		policy, timeout := o.Retry, o.Timeout
		if _, bounded := ctx.Deadline(); timeout == 0 && !bounded {
			timeout = defaultTimeout
		} else if timeout == 0 {
			for _, window := range []*time.Duration{&policy.For.Busy, &policy.For.Throttled, &policy.For.Transient} {
				*window = cmp.Or(*window, defaultTimeout)
			}
		}
		ctx, cancel := clock.WithTimeout(ctx, timeout)
		defer cancel()
		attempt := func(ctx context.Context) (V, error) { return read(ctx, region) }
		value, err := retryable.DoValue(ctx, policy, attempt)
		// Those windows are still defaults, so a delay that the service states extends them, once.
		if v := classify.Of(err); v.Kind == classify.Throttled && o.Retry.For.Throttled == 0 && o.Retry.MaxAttempts == 0 && o.Retry.Timeout == 0 &&
			timeout == 0 && v.RetryAfter >= defaultTimeout && v.RetryAfter < clock.Left(ctx) && clock.Sleep(ctx, v.RetryAfter) == nil {
			return retryable.DoValue(ctx, policy, attempt)
		}
		return value, err
	}
}

// outlasting returns read for values that may be streams, which the caller can then read until its own context ends.
func outlasting[V any](caller context.Context, read regionRead[V]) regionRead[V] {
	return func(ctx context.Context, region string) (value V, err error) {
		err = clock.Outlast(caller, ctx, func(ctx context.Context) (err error) {
			value, err = read(ctx, region)
			return err
		})
		return value, err
	}
}
