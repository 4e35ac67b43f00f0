package retry

import (
	"context"
	"errors"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/progress"
)

// A Change says what follows an attempt that may have taken effect.
// With the zero Change, the loop stops there with [ErrAmbiguous].
type Change struct {
	// Idempotent says that it is sent again without a Find.
	Idempotent bool
	// Find reports whether the change is there.
	Find func(context.Context) (bool, error)
	// BeforeFind, if set, must succeed before each series of Finds.
	BeforeFind func(context.Context) outcome.Result
}

var errEarlierCaller = errors.New("an earlier caller may have sent the change (VerifyFirst)")

// mustVerify reports whether the last attempt calls for a Find.
func (l *Loop) mustVerify() bool {
	if l.change == nil || l.change.Idempotent {
		return false
	}
	r := l.latest
	switch {
	case r.Effect == outcome.Unknown:
		return !r.Unclear // a Find after an error that nothing recognises could hide a bug in the caller's code
	case l.effect != outcome.Unknown:
		return false
	}
	// An earlier attempt that was slow to show in reads may be what this one ran into.
	switch r.Judged.Kind {
	case classify.Exists, classify.NotFound:
		return r.Effect == outcome.Refused || r.Effect == outcome.Failed
	case classify.Outdated, classify.Busy:
		return r.Effect == outcome.Refused // what a failed operation leaves behind could be taken for the change
	default:
		return false
	}
}

// verify backs off, and finds out whether the change was made. Unless the answer is no, that stops the loop.
func (l *Loop) verify(pause time.Duration) {
	if l.change.Find == nil || l.latest.Partial {
		l.stop = undecided
		return
	}
	if pause > 0 {
		l.backOff(pause)
	}
	switch found, err := l.findUntilSure(l.Context()); {
	case err != nil:
		l.stop, l.findErr = undecided, err
	case found:
		l.stop, l.lastReal = notRetried, outcome.Result{Effect: outcome.Made}
	}
}

// findUntilSure calls Find until the change is found, or has been missing for VerifyFor.
func (l *Loop) findUntilSure(ctx context.Context) (found bool, err error) {
	var firstNo, asked time.Time
	find := func(ctx context.Context) outcome.Result {
		asked = clock.Now(ctx)
		return l.policy.Caller.Read(ctx, func(ctx context.Context) (err error) {
			found, err = l.change.Find(ctx)
			return err
		})
	}
	for finds := 1; clock.Err(ctx) == nil; finds++ {
		progress.Report(ctx, l.event(progress.Verifying, 0))
		if finds == 1 && l.change.BeforeFind != nil {
			if err := l.retryRead(ctx, l.change.BeforeFind); err != nil {
				return false, err
			}
		}
		if err := l.retryRead(ctx, find); err != nil || found {
			return err == nil, err
		}
		if finds == 1 {
			firstNo = clock.Now(ctx)
		}
		// A slow answer may show the state from when it was asked for, so that time counts.
		if l.policy.VerifyFor == 0 || asked.Sub(firstNo) >= l.policy.VerifyFor {
			return false, nil
		}
		gap := max(l.policy.VerifyFor-clock.Since(ctx, firstNo), 0)
		if pause := l.policy.Delays.pause(finds); pause > 0 {
			gap = min(gap, pause)
		}
		clock.ReportAndSleep(ctx, l.event(progress.Waiting, gap))
	}
	return false, clock.Err(ctx)
}

// retryRead repeats read as the policy says, until it succeeds.
func (l *Loop) retryRead(ctx context.Context, read func(context.Context) outcome.Result) error {
	reads := StartReads(ctx, *l.policy)
	defer reads.Close()
	for reads.Next() {
		reads.Record(read(reads.Context()))
	}
	return reads.Summary().WithReasons().Err
}
