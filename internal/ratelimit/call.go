// Package ratelimit is the inside of a throttle.Throttle: a [Queue] of calls,
// and the pacer that learns how fast to serve it.
//
// Turns are given by the clock alone, and never wait for an earlier one to end.
// So there is nothing to release: a panic, a request that hangs, or a call made
// inside another cannot block the queue.
package ratelimit

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/ctxkey"
)

// A Call is one request and its retries, which keep its place in the queue. It
// belongs to one goroutine at a time. A nil *Call never waits and learns nothing.
type Call struct {
	queue                *Queue
	place                *place
	rules, throttleRules classify.Rules
}

// A Throttle is the inside of a throttle.Throttle. The zero Throttle stands for a nil one.
type Throttle struct {
	Queue    *Queue
	OwnRules classify.Rules
}

// Public is a *throttle.Throttle, whose package imports this one.
type Public interface {
	Do(context.Context, func(context.Context) error) error
}

// Of returns the inside of a *throttle.Throttle, which may be nil. Package throttle
// sets it, so that it need not export a way in.
var Of func(Public) Throttle

// Rules returns rules, followed by those of t.
func (t Throttle) Rules(rules classify.Rules) classify.Rules {
	if len(t.OwnRules) == 0 {
		return rules
	}
	return slices.Concat(rules, t.OwnRules)
}

// NewCall takes the next place in t's queue. Errors are judged by rules, then by
// those of a call that this one is made inside, and then by t's.
func (t Throttle) NewCall(rules classify.Rules) *Call {
	q := t.Queue
	if q == nil {
		return nil
	}
	return &Call{queue: q, place: &place{queue: q, number: q.places.Add(1)}, rules: rules, throttleRules: t.OwnRules}
}

// Do is one attempt: it waits for a turn, calls op, and reports op's error.
func (c *Call) Do(ctx context.Context, op func(context.Context) error) error {
	turn, err := c.Wait(ctx)
	if err != nil {
		return err
	}
	return turn.Wrap(op)(ctx)
}

// Wait waits for the call's next turn. If ctx comes from [Turn.Start] on the same
// queue, and that turn is unused, the call takes it over, and its place too.
//
// If ctx ends in the queue, or has no deadline and an hour passes, the error is
// Throttled and not Ambiguous, matches the context's, and [Expired] is true of it.
func (c *Call) Wait(ctx context.Context) (*Turn, error) { return c.WaitFor(ctx, nil) }

// WaitFor is Wait with a limit of its own, which it asks for only if it has to queue.
func (c *Call) WaitFor(ctx context.Context, limit func() time.Duration) (*Turn, error) {
	return c.take(ctx, func() (bool, error) { return c.queue.wait(ctx, c.place, limit) })
}

// Try is Wait for a turn that is free now. If there is none, it returns false.
func (c *Call) Try(ctx context.Context) (*Turn, bool) {
	turn, err := c.take(ctx, func() (bool, error) { return false, c.queue.try() })
	return turn, err == nil
}

func (c *Call) take(ctx context.Context, fromQueue func() (waited bool, err error)) (*Turn, error) {
	if c == nil || clock.Skipping(ctx) {
		return nil, nil
	}
	turn := &Turn{call: c, rules: c.rules, saved: inheritedBy(ctx).saved}
	c.place = turn.saved.takeOr(c.place)
	if outer := c.queue.turnOf(ctx); outer != nil {
		turn.rules = slices.Concat(c.rules, outer.rules)
		if outer.used.CompareAndSwap(false, true) {
			c.place, turn.request.number = outer.place, outer.request.number
			return turn, nil
		}
	}
	var err error
	if turn.waited, err = fromQueue(); err != nil {
		turn.saved.save(c.place) // it may be only the attempt's time that ran out
		return nil, err
	}
	return turn, nil
}

// Outlook tells a call that has waited since then whether other calls got through
// meanwhile, and how much is left of the longest pause that the service has asked for.
func (c *Call) Outlook(since time.Time) (served bool, retryAfter time.Duration) {
	c.queue.mu.Lock()
	defer c.queue.mu.Unlock()
	return c.queue.servedAt.After(since), max(time.Until(c.queue.retryAt), 0)
}

// A Turn allows one request. It may be dropped unused. A nil *Turn does nothing.
type Turn struct {
	call    *Call
	place   *place
	saved   *SavedPlace // of the retry loop around the call, if any
	outer   *Turn       // the one that it was started inside, on any queue
	rules   classify.Rules
	waited  bool
	request request
	used    atomic.Bool // it was reported, or a call inside took it over
}

// turnOf returns the innermost turn of q that ctx was made for, or nil.
func (q *Queue) turnOf(ctx context.Context) *Turn {
	t := inheritedBy(ctx).turn
	for t != nil && t.call.queue != q {
		t = t.outer
	}
	return t
}

// Waited reports whether the call had to queue for t.
func (t *Turn) Waited() bool { return t != nil && t.waited }

// Start says that the request is about to be sent, and returns the context to send it with.
func (t *Turn) Start(ctx context.Context) context.Context {
	if t == nil {
		return ctx
	}
	if t.request.number == 0 {
		t.request.number = t.call.queue.countRequest()
	}
	t.place, t.request.sent = t.call.place, time.Now()
	around := inheritedBy(ctx)
	t.outer = around.turn
	return context.WithValue(ctx, ctxkey.Turn{}, inherited{t, around.saved})
}

// Wrap returns op, between a Start and a Report.
func (t *Turn) Wrap(op func(context.Context) error) func(context.Context) error {
	if t == nil {
		return op
	}
	return func(ctx context.Context) error {
		err := op(t.Start(ctx))
		t.Report(err)
		return err
	}
}

// Report tells the queue how the request ended. It does nothing if a call inside
// took the turn over, since that one reports for itself.
func (t *Turn) Report(err error) {
	if t == nil || !t.used.CompareAndSwap(false, true) || Expired(err) {
		return
	}
	switch v := slices.Concat(t.rules, t.call.throttleRules).Of(err); {
	case v.Kind == classify.Throttled:
		t.call.queue.rejected(t.place, t.request, v.RetryAfter)
		t.saved.save(t.place)
	case !v.Ambiguous && v.Kind != classify.Transient: // any other refusal got past the limit too
		t.call.queue.served(t.request)
	}
}

// Expired reports whether err is, or wraps, the error of a context that ended in a queue.
func Expired(err error) bool {
	var expired *expiredError
	return errors.As(err, &expired)
}
