// Package throttled measures many callers who share a rate limit.
package throttled

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cloudmut/cloudmut/bench/internal/fakelimit"
	"github.com/cloudmut/cloudmut/bench/internal/virtual"
	"github.com/cloudmut/cloudmut/progress"
)

// A Load is the work to be done.
type Load struct {
	Callers, Calls       int
	Accounts, Operations int // that the calls are spread over; 0 is one
	Latency              time.Duration
	Seed                 uint64
}

const usualCalls, usualLatency = 2400, 100 * time.Millisecond

// Usual is the load of the tables, for some number of callers.
func Usual(callers int, seed uint64) Load {
	return Load{Callers: callers, Calls: usualCalls, Latency: usualLatency, Seed: seed}
}

// A Result is the cost of a load.
type Result struct {
	fakelimit.Stats
	Took, Least   time.Duration
	LeastWithDebt time.Duration // Least, for a client that pays for this run's opening wave
	Alone         time.Duration // what the same client took with no Throttle, if that was measured
	Slowest       time.Duration // of the calls, retries included
	Queued        int           // how often a call waited at a Throttle
	Failed        int

	// These are for a load that lasts a given time.
	Succeeded, Possible float64 // of the calls that are counted
	TimedOut            int     // changes that were made, and reported as failed
}

// OverLimit is the time taken, as a multiple of the least that the limit allows.
func (r Result) OverLimit() float64 { return r.Took.Seconds() / r.Least.Seconds() }

// Rejections is the rejections for each success, after the opening wave.
func (r Result) Rejections() float64 { return float64(r.Rejected-r.OpeningWave) / float64(r.Served) }

// Run makes the calls, for each resource in turn.
func Run(t *testing.T, way Way, s Scenario, l Load) Result {
	return virtual.Run(t, func(ctx context.Context) (Result, error) {
		service := s.start(l)
		call := way(service.Call)
		r, err := work(ctx, service, l, func(ctx context.Context, n int) error {
			return call(ctx, fakelimit.Request{Resource: n % fakelimit.Resources, Account: n % max(l.Accounts, 1), Operation: n % max(l.Operations, 1)})
		})
		r.Least = s.start(l).LeastTime(l.Callers, l.Calls, 0)
		r.LeastWithDebt = s.start(l).LeastTime(l.Callers, l.Calls, r.OpeningWave)
		return r, err
	})
}

// work calls do for each call of the load. The callers all start at once,
// and begin no more calls when a tenth have failed.
func work(ctx context.Context, service *fakelimit.Service, l Load, do func(ctx context.Context, n int) error) (Result, error) {
	var queued, failed atomic.Int64
	ctx = progress.WithObserver(ctx, func(_ context.Context, e progress.Event) {
		if e.Kind == progress.Waiting && e.Elapsed == 0 {
			queued.Add(1)
		}
	})
	took := make([]time.Duration, l.Calls)
	total, err := virtual.Pool{Callers: l.Callers}.Work(l.Calls, func(n int) error {
		if failed.Load() > int64(l.Calls/10) {
			return nil
		}
		began := time.Now()
		if do(ctx, n) != nil {
			failed.Add(1)
		}
		took[n] = time.Since(began)
		return nil
	})
	return Result{Stats: service.Stats(), Took: total, Slowest: slices.Max(took), Queued: int(queued.Load()), Failed: int(failed.Load())}, err
}
