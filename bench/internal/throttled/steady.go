package throttled

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cloudmut/cloudmut/bench/internal/fakelimit"
	"github.com/cloudmut/cloudmut/bench/internal/virtual"
)

// This file has the loads that last a given time.

// A Demand is calls that come at a steady rate for two minutes, whatever becomes of the earlier ones.
type Demand struct {
	Size, Refill      float64 // of the service's bucket
	Times             float64 // the refill
	Deadline, Latency time.Duration
	Slow              time.Duration // one call in ten takes so much longer, and has three times that more time
}

// Run counts the calls that succeed, of those that the limit allows until the last has ended.
func (d Demand) Run(t *testing.T, way Way, seed uint64) Result {
	return virtual.Run(t, func(ctx context.Context) (Result, error) {
		var (
			service   = Bucket(d.Size, d.Refill).start(Load{Latency: d.Latency, Seed: seed})
			call      = way(service.Call)
			succeeded atomic.Int64
			wg        sync.WaitGroup
		)
		service.Slow = d.Slow
		const length = 2 * time.Minute
		calls := int(d.Times * d.Refill * length.Seconds())
		for n := range calls {
			wg.Go(func() {
				r, deadline := fakelimit.Request{Resource: n % fakelimit.Resources}, d.Deadline
				if r.Resource == 0 {
					deadline += 3 * d.Slow
				}
				ctx, cancel := context.WithTimeout(ctx, deadline)
				defer cancel()
				if call(ctx, r) == nil {
					succeeded.Add(1)
				}
			})
			time.Sleep(length / time.Duration(calls))
		}
		wg.Wait()
		r := Result{Stats: service.Stats(), Succeeded: float64(succeeded.Load())}
		r.Possible = min(d.Size+d.Refill*(length+d.Deadline-d.Latency).Seconds(), float64(calls))
		r.TimedOut = r.Served - int(succeeded.Load())
		return r, nil
	})
}

// Neighbours is two groups of callers who keep calling for some time. The hot ones
// call for resource 0 of account 0, and the healthy ones make the request Healthy.
type Neighbours struct {
	Scenario
	Healthy                    fakelimit.Request
	HotCallers, HealthyCallers int
	Length                     time.Duration
}

// Run counts the healthy callers' successes, of those that they would have by themselves.
func (n Neighbours) Run(t *testing.T, way Way, seed uint64) Result {
	return virtual.Run(t, func(ctx context.Context) (Result, error) {
		var (
			service   = n.start(Load{Latency: usualLatency, Seed: seed})
			call      = way(service.Call)
			succeeded atomic.Int64
			wg        sync.WaitGroup
		)
		ctx, cancel := context.WithCancel(ctx)
		for range n.HotCallers {
			wg.Go(func() {
				for ctx.Err() == nil {
					_ = call(ctx, fakelimit.Request{})
				}
			})
		}
		for range n.HealthyCallers {
			wg.Go(func() {
				for ctx.Err() == nil {
					if call(ctx, n.Healthy) == nil {
						succeeded.Add(1)
					}
				}
			})
		}
		time.Sleep(n.Length)
		r := Result{Succeeded: float64(succeeded.Load()), Possible: float64(n.HealthyCallers) * float64(n.Length/usualLatency)}
		cancel()
		wg.Wait()
		r.Stats = service.Stats()
		return r, nil
	})
}
