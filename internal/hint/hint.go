// Package hint lets a poll of ours tell waiter.Until more than its two results can.
package hint

import (
	"context"
	"time"
)

// A Poll is what the last poll had to add. It belongs to the goroutine that waits.
type Poll struct {
	State     string        // for events and errors
	NotBefore time.Duration // the pause that the service asked for
}

type key struct{}

// With returns a context for which [Of] gives the returned Poll.
func With(ctx context.Context) (context.Context, *Poll) {
	p := new(Poll)
	return context.WithValue(ctx, key{}, p), p
}

// Of returns the Poll of the innermost wait above ctx. There must be one.
func Of(ctx context.Context) *Poll { return ctx.Value(key{}).(*Poll) }
