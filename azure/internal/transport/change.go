package transport

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/cloudmut/cloudmut/azure/internal/redact"
	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/hold"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/ratelimit"
	"github.com/cloudmut/cloudmut/internal/retry"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/progress"
	"github.com/cloudmut/cloudmut/retryable"
)

// A change is one PUT, PATCH, DELETE or POST, with its resubmissions. It belongs to one goroutine.
type change struct {
	Config
	request    *http.Request // the caller's
	body       *requestBody
	keys       []string
	parent     *parent
	caller     outcome.Caller  // for one request
	call       *ratelimit.Call // its place in the queue of the request's Throttle
	pollWindow time.Duration   // how long polls may fail in a row

	attempts int
	last     submission // the last that was sent
}

// change makes the change that r asks for, and returns the answer to its last submission.
func (c Config) change(r *http.Request, t target, keys keyChoice) (*http.Response, error) {
	ctx := r.Context()
	if progress.Name(ctx) == "" {
		ctx = progress.WithName(ctx, t.id)
	}
	began, report := clock.Now(ctx), outcome.Begin(ctx)
	ch := &change{Config: c, request: r, keys: keys.keys}
	result := ch.run(ctx, t.parent, keys.onlyIfBusy)
	report(result)
	ch.reportProgress(ctx, result, clock.Since(ctx, began))
	return ch.last.forCaller(r, result)
}

func (c Config) validate() (retry.Policy, error) {
	if c.Retry.VerifyFirst {
		return retry.Policy{}, tag.Misuse("armhttp: Transport.Retry.VerifyFirst is set, but a Transport has no way to verify")
	}
	return retry.Options[retryable.Windows](c.Retry).Policy()
}

// run checks the options, reads the request's body, and makes all the attempts.
func (c *change) run(ctx context.Context, parentKey string, keysOnlyIfBusy bool) outcome.Result {
	policy, err := c.validate()
	if err != nil {
		closeBody(c.request)
		return outcome.New(outcome.NotSent, err)
	}
	if c.body, err = readBody(c.request); err != nil {
		return outcome.New(outcome.NotSent, err)
	}
	defer c.body.close()
	c.parent = c.Parents.join(parentKey)
	defer c.parent.leave()
	c.caller, c.call, c.pollWindow = policy.Caller, c.newCall(c.request), policy.Window(classify.Transient)
	c.caller.Rules = ratelimit.Of(c.throttleOf(c.request)).Rules(c.caller.Rules)

	if !keysOnlyIfBusy {
		return c.runWithKeys(ctx)
	}
	result, done := c.runWithoutKeys(ctx)
	if done {
		return result
	}
	// Wait for the attempts that began without the key, since they would conflict with this one.
	queued := progress.Event{Kind: progress.Queued, Key: c.parent.key, State: "changes that began without the key"}
	clock.Receive(ctx, queued, c.parent.drained) // if ctx ends, so does the wait for the key
	return c.runWithKeys(ctx).After(result.Effect)
}

// runWithoutKeys makes attempts until the change is done, or its parent has been answered Busy.
func (c *change) runWithoutKeys(ctx context.Context) (result outcome.Result, done bool) {
	loop := c.startLoop(ctx)
	defer loop.Close()
	attempt := func() (busy bool) {
		result := c.attempt(loop.Context(), loop, false)
		loop.Record(result)
		return result.Judged.Kind == classify.Busy
	}
	for c.mayRepeat() && loop.Next() {
		if !c.parent.unlessBusy(attempt) {
			return loop.Summary().Result, false
		}
	}
	return loop.Summary().WithReasons(), true
}

// runWithKeys takes the keys, and makes attempts until the change is done.
func (c *change) runWithKeys(ctx context.Context) outcome.Result {
	request := keyedmutex.Request{Keys: c.keys}
	keys, err := hold.Acquire(ctx, c.Locks, request)
	if err != nil {
		return outcome.New(outcome.NotSent, err)
	}
	release := func() {
		if keys != nil {
			keys.Release()
			keys = nil
		}
	}
	defer release()

	loop := c.startLoop(ctx)
	defer loop.Close()
	for c.mayRepeat() && loop.Next() {
		if keys == nil {
			if keys, err = hold.Acquire(loop.Context(), c.Locks, request); err != nil {
				return outcome.New(outcome.NotSent, err).After(loop.Summary().Result.Effect)
			}
		}
		result := c.attemptUnder(keys, loop)
		loop.Record(result)
		switch result.Judged.Kind {
		case classify.Busy:
			c.parent.markBusy()
		case classify.Propagating:
			release() // what is waited for may need the keys
		}
	}
	return loop.Summary().WithReasons()
}

// startLoop starts Retry.Timeout, with the attempts that are left.
func (c *change) startLoop(ctx context.Context) *retry.Loop {
	options := retry.Options[retryable.Windows](c.Retry)
	// After Transient a repeat could make the change twice. After the others the same request would fail again.
	options.For.Transient, options.For.Outdated, options.For.NotFound = -1, -1, -1
	if options.MaxAttempts > 0 {
		options.MaxAttempts -= c.attempts // it stays above 0: a loop that uses the last attempt ends the change
	}
	policy, _ := options.Policy() // Config.validate has checked it
	return retry.Start(ctx, policy, retry.Change{})
}

// mayRepeat reports whether the request can be sent, whatever the retry policy thinks of the last error.
func (c *change) mayRepeat() bool {
	answer := c.last.answer
	return c.attempts == 0 || c.body.isInMemory() && answer != nil && answer.StatusCode < http.StatusInternalServerError
}

// attemptUnder is an attempt that ends if the lease on keys is lost.
func (c *change) attemptUnder(keys *hold.Hold, loop *retry.Loop) outcome.Result {
	ctx, cancel := context.WithCancelCause(loop.Context())
	defer cancel(nil)
	held := keys.Context()
	defer context.AfterFunc(held, func() {
		if cause := context.Cause(held); errors.Is(cause, keyedmutex.ErrLost) {
			cancel(cause)
		}
	})()
	return keys.CheckLease(keys.Send(ctx, func() outcome.Result { return c.attempt(ctx, loop, len(c.keys) > 0) }))
}

// attempt submits the request, and follows the operation if it is accepted.
func (c *change) attempt(ctx context.Context, loop *retry.Loop, holdsKey bool) outcome.Result {
	permit, result := loop.WaitForTurn()
	if result.Err != nil {
		return result
	}
	sent, result := c.submit(permit.Start(ctx))
	permit.Report(result.Err)
	if sent == (submission{}) {
		return result
	}
	if result.Err == nil {
		result, sent.end = c.follow(ctx, sent.answer, holdsKey)
	}
	c.last.answer.close()
	c.attempts, c.last = c.attempts+1, sent
	return result
}

// reportProgress sends the events that end a change.
func (c *change) reportProgress(ctx context.Context, result outcome.Result, elapsed time.Duration) {
	result.Err = redact.Queries(result.Err)
	event := progress.Event{State: result.Effect.String(), Attempt: c.attempts, Elapsed: elapsed, Err: result.ToError()}
	if result.Err != nil && c.last.answer.isAcceptance() { // the caller gets no error from the Transport
		event.Kind = progress.Failed
		progress.Report(ctx, event)
	}
	event.Kind = progress.Finished
	progress.Report(ctx, event)
}
