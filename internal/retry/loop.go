// Package retry is the library's retry loop. Package retryable, cloudmut.Run and
// package intercept make the attempts, and a [Loop] decides what follows each:
//
//	loop := retry.Start(ctx, policy, change)
//	defer loop.Close()
//	for loop.Next() {
//		loop.Record(attempt(loop.Context()))
//	}
//	return loop.Summary()
package retry

import (
	"context"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/ratelimit"
	"github.com/cloudmut/cloudmut/progress"
)

// A Loop is the attempts of one call. It belongs to one goroutine.
type Loop struct {
	policy *Policy
	change *Change         // nil in a loop of reads
	caller context.Context // without the policy's Timeout
	ctx    context.Context
	cancel context.CancelFunc
	budget Budget
	began  time.Time
	bodies outcome.Bodies
	token  token
	call   *ratelimit.Call      // the change's place at the Throttle; nil with none, and in a loop of reads
	turn   *ratelimit.Turn      // the last that an attempt had
	place  ratelimit.SavedPlace // at a Throttle that is used inside the attempts

	attempts    int
	pauses      int            // since the last Restart
	pauseLimit  time.Duration  // for the next pause, unless it is 0
	latest      outcome.Result // of the last attempt
	lastReal    outcome.Result // the same, unless the context cut that attempt short
	cutShortErr error          // the error of that attempt, if it did
	effect      outcome.Effect // of all attempts together
	windows     map[classify.Kind]*openWindow
	stop        stopReason
	findErr     error // why it is undecided, if Find failed
}

// A stopReason is a reason not to try again.
type stopReason int

const (
	tryAgain   stopReason = iota
	notRetried            // success, or an error that the policy does not retry
	exhausted             // MaxAttempts, or the kind's window
	outOfTime             // the context has ended, or will before the server's RetryAfter has
	undecided             // an attempt may have taken effect, and there is no way to tell
)

// Start begins the attempts at a change. The policy's Timeout starts now.
func Start(ctx context.Context, p Policy, c Change) *Loop {
	l := start(ctx, p, p.Timeout)
	l.change, l.token, l.call = &c, newToken(), p.Throttle.NewCall(p.OwnRules, nil)
	return l
}

// StartReads begins the attempts at a read or a poll, within a change. They end with ctx.
func StartReads(ctx context.Context, p Policy) *Loop {
	p.VerifyFirst = false
	return start(ctx, p, 0)
}

// StartIntercepted begins the attempts at a request that an interceptor has caught. The loop
// sets no timer and changes no context: its caller keeps each wait within the [Loop.Budget].
func StartIntercepted(ctx context.Context, p *Policy) *Loop {
	budget := earlyBudget(ctx, p.Timeout)
	if budget.margin > 0 { // there is a deadline
		total := clock.Left(ctx)
		if p.Delays.fitInto(total); p.KeepHalf {
			budget.margin = total / 2
		}
	}
	return &Loop{policy: p, change: &sentAgainAsItIs, caller: ctx, ctx: ctx, budget: budget, began: budget.since}
}

// sentAgainAsItIs leaves it to the interceptor to Stop the loop where a repeat is not safe.
var sentAgainAsItIs = Change{Idempotent: true}

func start(caller context.Context, p Policy, timeout time.Duration) *Loop {
	ctx, cancel := clock.WithTimeout(caller, timeout)
	return &Loop{policy: &p, caller: caller, ctx: ctx, cancel: cancel, budget: Budget{ctx: ctx, timeout: Forever}, began: clock.Now(ctx)}
}

// Budget returns the loop's time.
func (l *Loop) Budget() *Budget { return &l.budget }

// Caller returns what makes one attempt at the change.
func (l *Loop) Caller() outcome.Caller {
	c := l.policy.Caller
	c.Idempotent, c.Bodies = l.change.Idempotent, &l.bodies
	return c
}

// Stop has no attempt follow the last one that was recorded.
func (l *Loop) Stop() { l.stop = max(l.stop, notRetried) }

// LimitPause bounds the pause after the attempt that was last recorded. MinDelay, and a delay that the service has stated, still hold.
func (l *Loop) LimitPause(d time.Duration) { l.pauseLimit = max(d, 1) }

// Close frees the loop's timer.
func (l *Loop) Close() { l.cancel() }

// Context returns the context for the next attempt.
func (l *Loop) Context() context.Context {
	return ratelimit.WithSavedPlace(l.WithToken(l.ctx), &l.place)
}

// Record notes how an attempt ended.
func (l *Loop) Record(r outcome.Result) {
	if l.endedInQueue(r) {
		l.Abandon(r)
		return
	}
	l.attempts++
	l.pauseLimit = 0
	// A Throttle that is paused spaces the attempts itself, and the call must be awake when it goes on.
	if !l.turn.Paused() || l.policy.MaxAttempts > 0 {
		l.pauses++
	}
	l.latest = r
	cutShort := r.Err != nil && !l.wasAccepted() && outcome.Interrupted(l.ctx, r.Err, r.Judged)
	if cutShort && l.lastReal.Err != nil {
		l.cutShortErr = r.Err
	} else {
		l.lastReal = r
	}
	l.effect = max(l.effect, r.Effect)
}

// Next reports whether to make another attempt, after pausing and verifying as need be.
func (l *Loop) Next() bool {
	var pause time.Duration
	switch {
	case l.stop != tryAgain:
		return false
	case l.attempts > 0:
		pause, l.stop = l.plan()
	case l.policy.VerifyFirst:
		l.latest = outcome.New(outcome.Unknown, errEarlierCaller)
		l.lastReal, l.effect, pause = l.latest, outcome.Unknown, l.policy.Delays.pause(1)
	default:
		l.lastReal = outcome.ContextEnded(l.ctx)
		return l.lastReal.Err == nil
	}
	if l.mustVerify() {
		l.verify(pause)
	} else if l.stop == tryAgain {
		l.backOff(pause)
	}
	if l.stop == tryAgain && clock.Err(l.ctx) != nil {
		l.stop = outOfTime
	}
	if l.stop == tryAgain && l.latest.Effect == outcome.Failed && l.token != nil {
		l.token = newToken() // the service would answer the old token with the old failure
	}
	return l.stop == tryAgain
}

// plan returns the pause before the next attempt, or why there is none.
func (l *Loop) plan() (time.Duration, stopReason) {
	p, r := l.policy, l.latest
	switch {
	case l.cutShortErr != nil:
		return 0, outOfTime
	case r.Err == nil || l.wasAccepted() || !p.retries(r.Err, r.Judged):
		return 0, notRetried
	case p.isLastAttempt(l.attempts):
		return 0, exhausted
	}
	retryAfter := r.Judged.RetryAfter
	if retryAfter > l.windowFor(r) {
		l.Extend(r.Judged.Kind, retryAfter)
	}
	window, timeLeft := l.windowFor(r), l.budget.Left()
	switch {
	case window <= 0 || retryAfter > window:
		return 0, exhausted
	case retryAfter > 0 && retryAfter >= timeLeft, l.budget.early && timeLeft <= 0:
		return 0, outOfTime
	}
	backoff := max(min(p.Delays.pause(l.pauses), window, clock.Or(l.pauseLimit, Forever)), p.Delays.shortest)
	if l.budget.early { // the last try is at the budget's end
		backoff = min(backoff, timeLeft)
	}
	return max(backoff, clock.Spread(retryAfter, min(window, timeLeft))), tryAgain
}

// wasAccepted reports whether the service took the last attempt at a change, which must then not be sent again.
func (l *Loop) wasAccepted() bool { return l.change != nil && l.latest.Effect >= outcome.Accepted }

func (l *Loop) backOff(d time.Duration) {
	if clock.Err(l.ctx) == nil {
		clock.ReportAndSleep(l.ctx, l.event(progress.Retrying, d))
	}
}

func (l *Loop) event(kind progress.Kind, next time.Duration) progress.Event {
	return progress.Event{Kind: kind, Attempt: l.attempts, Elapsed: clock.Since(l.ctx, l.began), Next: next, Err: l.lastReal.Err}
}
