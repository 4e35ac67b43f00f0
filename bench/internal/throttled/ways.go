package throttled

import (
	"context"

	"golang.org/x/time/rate"

	"github.com/cloudmut/cloudmut/bench/internal/fakelimit"
	"github.com/cloudmut/cloudmut/retryable"
	"github.com/cloudmut/cloudmut/throttle"
)

// Send sends one request.
type Send func(context.Context, fakelimit.Request) error

// Call makes one call, with all its retries.
type Call func(context.Context, fakelimit.Request) error

// A Way makes the function that all callers share.
type Way func(Send) Call

// A Client is a way to call that can be given Throttles.
type Client struct {
	Name    string
	connect func(Send, *throttle.Set) Call
}

// With is the Way of c with Throttles.
func (c Client) With(send Send) Call { return c.connect(send, new(throttle.Set)) }

// Without is the Way of c with none.
func (c Client) Without(send Send) Call { return c.connect(send, nil) }

// Policy is retryable.Do. Without a Throttle in its Policy, each caller backs off alone.
var Policy = Client{"`Policy.Throttle`", func(send Send, throttles *throttle.Set) Call {
	p := retryable.Policy{Throttle: throttles.For("")}
	return func(ctx context.Context, r fakelimit.Request) error {
		return retryable.Do(ctx, p, func(ctx context.Context) error { return send(ctx, r) })
	}
}}

// DoInLoop is Throttle.Do in a retry loop with no pause.
func DoInLoop(send Send) Call {
	var t throttle.Throttle
	return func(ctx context.Context, r fakelimit.Request) error {
		return retryable.Do(ctx, retryable.Policy{MinDelay: -1, MaxDelay: -1}, func(ctx context.Context) error {
			return t.Do(ctx, func(ctx context.Context) error { return send(ctx, r) })
		})
	}
}

// Told is x/time/rate with the given rate and burst, inside retryable.Do.
func Told(perSecond rate.Limit, burst int) Way {
	return func(send Send) Call {
		limiter := rate.NewLimiter(perSecond, burst)
		return Policy.Without(func(ctx context.Context, r fakelimit.Request) error {
			if err := limiter.Wait(ctx); err != nil {
				return err
			}
			return send(ctx, r)
		})
	}
}
