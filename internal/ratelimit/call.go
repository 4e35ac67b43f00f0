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
	all                  *Queues
	scope                Scope
	began                time.Time
	place                *place
	rules, throttleRules classify.Rules
	waitedAt             *Queue // the last that it waited at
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
	return c.take(ctx, func(q *Queue) (bool, error) { return q.wait(ctx, c, limit) })
}

// Try is Wait for a turn that is free now. If there is none, it returns false.
func (c *Call) Try(ctx context.Context) (*Turn, bool) {
	turn, err := c.take(ctx, func(q *Queue) (bool, error) { return false, q.try() })
	return turn, err == nil
}

// take passes the queue of the call's resource, if that has one, and then that of its account.
func (c *Call) take(ctx context.Context, pass func(*Queue) (waited bool, err error)) (*Turn, error) {
	if c == nil || clock.Skipping(ctx) {
		return nil, nil
	}
	turn := &Turn{call: c, rules: c.rules, saved: inheritedBy(ctx).saved}
	turn.resource.queue, turn.account.queue = c.all.ofResource(c.scope, false), &c.all.Main
	if c.scope != nil {
		turn.account.queue = c.all.ofAccount(c.scope.Account())
	}
	c.place = turn.saved.takeOr(c.place)
	if outer := c.all.turnOf(ctx); outer != nil {
		turn.rules = slices.Concat(c.rules, outer.rules)
		if outer.used.CompareAndSwap(false, true) {
			if c.place = outer.place; outer.account.queue == turn.account.queue {
				turn.account = outer.account
			}
		}
	}
	for _, at := range [...]passage{turn.resource, turn.account} {
		if at.queue == nil || at.number > 0 {
			continue
		}
		waited, err := pass(at.queue)
		if waited {
			turn.waited, c.waitedAt = true, at.queue
		}
		if err != nil {
			turn.saved.save(c.place) // it may be only the attempt's time that ran out
			return nil, err
		}
	}
	return turn, nil
}

// Outlook tells a call that has waited since then whether other calls got through
// meanwhile, and how much is left of the longest pause that the service has asked for.
func (c *Call) Outlook(since time.Time) (served bool, retryAfter time.Duration) {
	q := c.waitedAt
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.servedAt.After(since), max(time.Until(q.retryAt), 0)
}

// A Turn allows one request. It may be dropped unused. A nil *Turn does nothing.
type Turn struct {
	call              *Call
	place             *place
	saved             *SavedPlace // of the retry loop around the call, if any
	outer             *Turn       // the one that it was started inside, at any Throttle
	rules             classify.Rules
	waited, paused    bool
	resource, account passage
	used              atomic.Bool // it was reported, or a call inside took it over
}

// A passage is a request, as one queue has counted it. With a nil queue there is none.
type passage struct {
	queue *Queue
	request
}

func (p *passage) start(now time.Time) {
	if p.sent = now; p.queue != nil && p.number == 0 {
		p.number = p.queue.countRequest()
	}
}

// turnOf returns the innermost turn at qs that ctx was made for, or nil.
func (qs *Queues) turnOf(ctx context.Context) *Turn {
	t := inheritedBy(ctx).turn
	for t != nil && t.call.all != qs {
		t = t.outer
	}
	return t
}

// Waited reports whether the call had to queue for t.
func (t *Turn) Waited() bool { return t != nil && t.waited }

// Paused reports whether t's request was rejected, and its queue now holds every call until a probe.
func (t *Turn) Paused() bool { return t != nil && t.paused }

// Start says that the request is about to be sent, and returns the context to send it with.
func (t *Turn) Start(ctx context.Context) context.Context {
	if t == nil {
		return ctx
	}
	now, around := time.Now(), inheritedBy(ctx)
	t.resource.start(now)
	t.account.start(now)
	t.place, t.outer = t.call.place, around.turn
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

// Report tells the queues how the request ended. It does nothing if a call inside
// took the turn over, since that one reports for itself.
func (t *Turn) Report(err error) {
	if t == nil || !t.used.CompareAndSwap(false, true) || Expired(err) {
		return
	}
	var v classify.Verdict
	if err != nil {
		v = slices.Concat(t.rules, t.call.throttleRules).Of(err)
	}
	if v.Kind != classify.Throttled {
		for _, at := range [...]passage{t.resource, t.account} {
			if at.queue != nil {
				at.queue.answered(at.request, !v.Ambiguous && v.Kind != classify.Transient) // any other refusal got past the limit too
			}
		}
		return
	}
	at := t.account
	if scope := t.call.scope; scope != nil && scope.IsResourceLimit(err) {
		if at = t.resource; at.queue == nil {
			// One that was sent before the queue began to limit has been allowed for, and keeps the number 0.
			if at.queue = t.call.all.ofResource(scope, true); !at.queue.IsLimiting() {
				at.start(at.sent)
			}
		}
	}
	t.paused = at.queue.rejected(t.place, at.request, v.RetryAfter)
	t.saved.save(t.place)
}

// Expired reports whether err is, or wraps, the error of a context that ended in a queue.
func Expired(err error) bool {
	var expired *expiredError
	return errors.As(err, &expired)
}
