package waiter

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/heartbeat"
	"github.com/cloudmut/cloudmut/internal/hint"
	"github.com/cloudmut/cloudmut/internal/verdict"
	"github.com/cloudmut/cloudmut/progress"
)

// A reading is what one poll learned.
type reading struct {
	outcome   outcome
	state     string
	err       error
	trustedAt time.Duration // for doubted: when the same reading would count
}

type outcome int

const (
	pending    outcome = iota
	reached            // success, which may still need confirming
	doubted            // an end state that may be the old one
	failed             // the operation failed, with err unless it was by its state
	unexpected         // a state that nobody listed; err says so
	unread             // the poll itself failed, with err
)

// A watch is one wait. Its times are counted from its start.
type watch struct {
	Options
	ctx   context.Context
	began time.Time

	state string // the last seen
	err   error  // of the last poll that had an answer

	unsettled    bool // a poll has said "not yet"
	successes    int  // in a row
	calmAt       time.Duration
	missing      bool // the last poll that could tell did not find the resource
	missingSince time.Duration
	lastPollSet  bool
}

// wait is the one loop. poll is told how long the wait had lasted when it was called.
func wait(ctx context.Context, o Options, poll func(context.Context, time.Duration) reading) error {
	if err := o.validate(); err != nil {
		return err
	}
	ctx, cancel := clock.WithTimeout(ctx, o.Timeout)
	defer cancel()
	ctx, added := hint.With(ctx)
	w := watch{Options: o, ctx: ctx, began: clock.Now(ctx)}

	if o.Delay > 0 {
		heartbeat.Sleep(ctx, progress.Event{Kind: progress.Waiting, Next: w.beforeDeadline(o.Delay, 0, 0)})
	}
	for polls := 1; clock.Err(ctx) == nil; polls++ {
		asked := w.waited()
		*added = hint.Poll{}
		r := poll(ctx, asked)
		r.state = cmp.Or(r.state, added.State)
		next, err := w.consider(r, asked)
		e := progress.Event{Kind: progress.Polled, State: r.state, Attempt: polls, Elapsed: w.waited(), Err: r.err}
		if next == nil {
			progress.Report(ctx, e)
			return err
		}
		next.notBefore = max(next.notBefore, added.NotBefore)
		e.Next = w.beforeDeadline(w.gap(next), next.notBefore, e.Elapsed-asked)
		heartbeat.Sleep(ctx, e)
	}
	return w.unanswered(nil)
}

func (w *watch) waited() time.Duration { return clock.Since(w.ctx, w.began) }

// consider takes in the reading of a poll that began at asked. It returns what
// bears on the next poll or, if there is none, the result of the wait.
func (w *watch) consider(r reading, asked time.Duration) (*nextPoll, error) {
	if r.outcome != reached {
		w.successes = 0
	}
	if r.outcome == unread {
		return w.rideOut(r.err, asked)
	}
	w.state, w.err, w.missing = r.state, nil, false
	switch r.outcome {
	case failed:
		return nil, w.failure(r.err)
	case unexpected:
		return nil, w.unanswered(r.err)
	case doubted:
		return &nextPoll{decisiveAt: r.trustedAt}, nil
	case reached:
		if w.successes++; w.successes == 1 && w.unsettled && w.CalmFor > 0 {
			w.calmAt = w.waited() + min(w.CalmFor, clock.Left(w.ctx)+time.Second)
		}
		if w.successes >= w.Confirmations && asked >= w.calmAt {
			return nil, nil
		}
		next := &nextPoll{confirming: true}
		if asked < w.calmAt {
			next.decisiveAt = w.calmAt
		}
		return next, nil
	default:
		w.unsettled = true
		return &nextPoll{}, nil
	}
}

// rideOut is consider for a poll that failed.
func (w *watch) rideOut(err error, asked time.Duration) (*nextPoll, error) {
	v := verdict.Judge(w.ctx, w.Rules, err)
	if w.err == nil || !verdict.Interrupted(w.ctx, err, v) {
		w.err = err
	}
	next := &nextPoll{notBefore: v.RetryAfter}
	if v.Kind == classify.NotFound {
		if !w.missing {
			w.missing, w.missingSince = true, asked
		}
		patience := clock.Or(w.NotFoundFor, 2*time.Minute)
		if asked-w.missingSince >= patience {
			return nil, w.unanswered(nil)
		}
		next.decisiveAt = w.missingSince + patience
	} else if !verdict.Passing(v.Kind) {
		return nil, w.unanswered(nil)
	}
	if v.Final {
		return nil, w.unanswered(nil)
	}
	// These two say nothing of the resource. The others say that it is not ready.
	w.unsettled = w.unsettled || v.Kind != classify.Throttled && v.Kind != classify.Transient
	return next, nil
}

// failure is the error for an operation that failed with err, or by its state if that is nil.
func (w *watch) failure(err error) error {
	v := classify.Verdict{Final: true, Reason: "a Failed state"}
	if err != nil {
		v = w.Rules.Of(err)
		v.Ambiguous = false
	}
	return &Error{State: w.state, Elapsed: w.waited(), Err: err, reasons: []error{ErrFailed}, verdict: &v}
}

// unanswered is the error for a wait that did not learn the outcome.
func (w *watch) unanswered(reason error) error {
	e := &Error{State: w.state, Elapsed: w.waited(), Err: w.err}
	if reason != nil {
		e.reasons = append(e.reasons, reason)
	}
	if ended := clock.Err(w.ctx); ended != nil {
		if errors.Is(ended, context.DeadlineExceeded) {
			ended = timeout{ended}
		}
		e.reasons = append(e.reasons, ended)
	}
	return e
}
