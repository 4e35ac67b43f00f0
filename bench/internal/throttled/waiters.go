package throttled

import (
	"context"
	"testing"
	"time"

	"github.com/cloudmut/cloudmut/bench/internal/fakelimit"
	"github.com/cloudmut/cloudmut/bench/internal/virtual"
	"github.com/cloudmut/cloudmut/throttle"
	"github.com/cloudmut/cloudmut/waiter"
)

const waiters = 200

// Waiter polls for an operation of about two minutes, which has a resource of its own, until it has seen the end three times in a row.
var Waiter = Client{"`waiter`", func(send Send, throttles *throttle.Set) Call {
	operations, began := virtual.Spread(2*time.Minute, 0.3, waiters), time.Now()
	o := waiter.Options{Confirmations: 3, Throttle: throttles.For("")}
	return func(ctx context.Context, r fakelimit.Request) error {
		return waiter.Until(ctx, o, func(ctx context.Context) (bool, error) {
			err := send(ctx, r)
			return err == nil && time.Since(began) >= operations[r.Resource], err
		})
	}
}}

// runWaiters has each caller make one call of a [Waiter], through EC2's bucket for changes.
func runWaiters(t *testing.T, way Way, seed uint64) Result {
	l := Load{Callers: waiters, Calls: waiters, Latency: usualLatency, Seed: seed}
	return virtual.Run(t, func(ctx context.Context) (Result, error) {
		service := EC2Changes.start(l)
		call := way(service.Call)
		r, err := work(ctx, service, l, func(ctx context.Context, n int) error { return call(ctx, fakelimit.Request{Resource: n}) })
		r.OpeningWave = 0 // every rejected poll counts
		return r, err
	})
}
