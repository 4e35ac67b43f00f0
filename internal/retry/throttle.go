package retry

import (
	"context"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/ratelimit"
)

// WaitForTurn waits until the policy's Throttle, if any, lets the change be sent.
// If the Result has an error, the context ended in the queue: record it.
func (l *Loop) WaitForTurn() (*ratelimit.Turn, outcome.Result) {
	turn, err := l.call.Wait(l.ctx)
	l.SetTurn(turn)
	return turn, outcome.New(outcome.NotSent, err)
}

// SetTurn gives the loop the turn of the attempt that it will record next.
func (l *Loop) SetTurn(turn *ratelimit.Turn) { l.turn = turn }

// Attempt waits for a turn, calls op by way of call, which is a method of a Caller, and records
// the result. If op succeeds, its context outlasts the loop, so a stream that it has opened can be read.
func (l *Loop) Attempt(call func(context.Context, func(context.Context) error) outcome.Result, op func(context.Context) error) {
	turn, result := l.WaitForTurn()
	if result.Err == nil {
		result = call(l.Context(), turn.Wrap(func(ctx context.Context) error { return clock.Outlast(l.caller, ctx, op) }))
	}
	l.Record(result)
}

// endedInQueue reports whether r says that the loop's time ran out in a Throttle's queue.
func (l *Loop) endedInQueue(r outcome.Result) bool {
	return r.Effect == outcome.NotSent && r.Judged.Kind == classify.Throttled && ratelimit.Expired(r.Err) && clock.Err(l.ctx) != nil
}

// Abandon ends the loop with r, the error of a wait that came before an attempt. An earlier attempt's error outranks it.
func (l *Loop) Abandon(r outcome.Result) {
	if l.lastReal.Err == nil {
		l.lastReal, l.stop = r, notRetried
	} else {
		l.cutShortErr, l.stop = r.Err, outOfTime
	}
}
