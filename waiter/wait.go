package waiter

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/ratelimit"
	"github.com/cloudmut/cloudmut/progress"
)

// A waitState is one wait. Its times are counted from its start.
type waitState struct {
	Options
	caller context.Context // without the Timeout
	ctx    context.Context
	began  time.Time
	wanted string // what it is for, in an error

	state string // the last seen
	err   error  // of the last poll that had an answer

	sawPending  bool // so CalmFor applies
	successes   int  // in a row
	calm        streak
	stable      streak
	missing     streak
	denied      streak
	lastPollSet bool
	// A poll may take quickLimit, or slowLimit after one was cut off and until one is quick again.
	quickLimit, slowLimit time.Duration
}

// A streak is polls in a row that agree.
type streak struct {
	on    bool
	since time.Duration
}

// extend notes one more such poll, at now.
func (s *streak) extend(now time.Duration) {
	if !s.on {
		*s = streak{on: true, since: now}
	}
}

// left is how much is missing, at now, for the streak to have lasted d.
func (s streak) left(d, now time.Duration) time.Duration {
	if !s.on || d <= 0 {
		return 0
	}
	return max(d-max(now-s.since, 0), 0)
}

// wait is the polling loop of Until, UntilGone and ForState. poll is told how long the wait had lasted when it was called.
func wait(caller context.Context, o Options, wanted string, poll func(context.Context, time.Duration) pollResult) error {
	if err := o.validate(); err != nil {
		return err
	}
	ctx, cancel := clock.WithTimeout(caller, o.Timeout)
	defer cancel()
	ctx = ratelimit.WithSavedPlace(ctx, nil) // each poll is a new call, inside a retry loop too
	w := waitState{Options: o, caller: caller, ctx: ctx, quickLimit: firstPollLimit(ctx), began: clock.Now(ctx), wanted: wanted}

	if o.Delay > 0 {
		clock.ReportAndSleep(ctx, progress.Event{Kind: progress.Waiting, Next: w.beforeDeadline(o.Delay, 0, 0)})
	}
	for polls := 1; clock.Err(ctx) == nil; polls++ {
		pollTurn, err := ratelimit.Of(o.Throttle).NewCall(o.Rules, nil).Wait(ctx)
		if err != nil {
			return w.outcomeUnknown(err)
		}
		asked := w.waited()
		r := w.pollWithin(pollTurn.Start(ctx), func(ctx context.Context) pollResult { return poll(ctx, asked) })
		pollTurn.Report(r.pollError())
		next, err := w.onResult(r, asked)
		e := progress.Event{Kind: progress.Polled, State: r.state, Attempt: polls, Elapsed: w.waited(), Err: r.err}
		if next == nil {
			progress.Report(ctx, e)
			return err
		}
		next.notBefore = max(next.notBefore, r.notBefore)
		e.Next = w.gap(next, e.Elapsed-asked)
		clock.ReportAndSleep(ctx, e)
	}
	return w.outcomeUnknown(nil)
}

func (w *waitState) waited() time.Duration { return clock.Since(w.ctx, w.began) }

// onResult records the result of a poll that began at asked. It returns the limits
// on the time of the next poll or, if there is none, the result of the wait.
func (w *waitState) onResult(r pollResult, asked time.Duration) (*nextPoll, error) {
	if r.status != reached {
		w.successes, w.calm = 0, streak{}
	}
	if r.status == pollFailed {
		return w.onFailedPoll(r.err, asked)
	}
	w.state, w.err, w.missing, w.denied = r.state, nil, streak{}, streak{}
	if r.status != reached {
		w.stable = streak{}
	}
	switch r.status {
	case reached:
		return w.onSuccess(asked), nil
	case failed, failedState:
		return nil, w.failure(r)
	case unexpected:
		return nil, w.outcomeUnknown(r.err)
	case maybeOld:
		return &nextPoll{hasDue: true, dueIn: r.trustedAt - w.waited()}, nil
	default:
		w.sawPending = true
		return &nextPoll{}, nil
	}
}

// onSuccess returns nil if the success is confirmed. A streak of successes
// runs from the answer to the first poll to the start of the last.
func (w *waitState) onSuccess(asked time.Duration) *nextPoll {
	now := w.waited()
	w.successes++
	w.stable.extend(now)
	if w.sawPending {
		w.calm.extend(now)
	}
	leftAt := func(t time.Duration) time.Duration {
		return max(w.calm.left(w.CalmFor, t), w.stable.left(w.StableFor, t))
	}
	if w.successes >= w.Confirmations && leftAt(asked) == 0 {
		return nil
	}
	return &nextPoll{confirming: true, hasDue: leftAt(asked) > 0, dueIn: leftAt(now)}
}

func (w *waitState) onFailedPoll(err error, asked time.Duration) (*nextPoll, error) {
	v := outcome.Judge(w.ctx, w.rules(), err)
	if w.err == nil || !outcome.Interrupted(w.ctx, err, v) {
		w.err = err
	}
	if v.Kind != classify.Denied {
		w.denied = streak{}
	}
	if v.Kind != classify.Throttled && v.Kind != classify.Transient { // those two say nothing of the resource
		w.stable = streak{}
	}
	next := &nextPoll{notBefore: clock.Spread(v.RetryAfter, clock.Left(w.ctx))}
	allowFor := func(s *streak, d time.Duration) bool {
		s.extend(asked)
		next.hasDue, next.dueIn = true, s.left(d, w.waited())
		return s.left(d, asked) > 0
	}

	keepWaiting := false
	switch v.Kind {
	case classify.Throttled, classify.Transient:
		keepWaiting = true
	case classify.Busy, classify.Propagating:
		keepWaiting, w.sawPending = true, true
	case classify.NotFound:
		keepWaiting, w.sawPending = allowFor(&w.missing, clock.Or(w.NotFoundFor, 2*time.Minute)), true
	case classify.Denied:
		keepWaiting = allowFor(&w.denied, w.DeniedFor)
	}
	if !keepWaiting || v.Final {
		return nil, w.outcomeUnknown(nil)
	}
	return next, nil
}

// failure is the error for an operation that failed.
func (w *waitState) failure(r pollResult) error {
	result := outcome.Result{Effect: outcome.Failed, Err: r.err, Judged: w.rules().Of(r.err)}
	if r.status == failedState {
		result = result.LeftBehind()
	}
	outcome.Report(w.ctx, result)
	e := &Error{State: w.state, Elapsed: w.waited(), Err: r.err, failure: &result}
	if !errors.Is(r.err, ErrFailed) {
		e.reasons = []error{ErrFailed}
	}
	return e
}

// outcomeUnknown is the error for a wait that did not learn the outcome.
func (w *waitState) outcomeUnknown(reason error) error {
	e := &Error{State: w.state, Elapsed: w.waited(), Err: w.err, wanted: w.wanted}
	if reason != nil {
		e.reasons = append(e.reasons, reason)
	}
	if ended := clock.Err(w.ctx); ended != nil {
		if errors.Is(ended, context.DeadlineExceeded) {
			ended = timeout{ended}
		}
		e.reasons = append(e.reasons, ended)
	}
	if w.successes > 0 {
		e.reasons = append(e.reasons, fmt.Errorf("the last %d polls showed success, but too few for Confirmations, CalmFor or StableFor", w.successes))
	}
	return e
}
