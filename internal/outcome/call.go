package outcome

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/tag"
)

// A Caller calls a user's callbacks, and works out the Result of each.
type Caller struct {
	Rules   classify.Rules
	Timeout time.Duration // for one call. 0: none of its own
	// Idempotent says that the user has declared the change safe to repeat.
	Idempotent bool
	// Bodies is shared by the attempts of one call. See [Enclosing.Use].
	Bodies *Bodies

	role role
}

// Read calls op, which changes nothing.
func (c Caller) Read(ctx context.Context, op func(context.Context) error) Result {
	end := c.call(ctx, op)
	return Result{Effect: NotSent, Err: end.err, Judged: end.verdict}
}

// Send calls op, which sends one change that the caller repeats if need be.
func (c Caller) Send(ctx context.Context, op func(context.Context) error) Result {
	c.role = retries
	return c.change(ctx, c.call(ctx, op))
}

// Submit is Send for a caller that must not wait for a key or an operation.
func (c Caller) Submit(ctx context.Context, op func(context.Context) error) Result {
	c.role = submits
	return c.change(ctx, c.call(ctx, op))
}

// Batch calls op, which sends the changes of a batch, and is not repeated after a refusal.
// It also reports whether an interceptor saw a request whose effect is not known.
func (c Caller) Batch(ctx context.Context, op func(context.Context) error) (_ Result, sawUnknown bool) {
	c.role = batches
	end := c.call(ctx, op)
	return c.change(ctx, end), slices.ContainsFunc(end.requests, func(r Result) bool { return r.Effect == Unknown })
}

// change works out the effect of a callback that may have changed something. It comes from
// the callback's error, and from what the library's own calls inside it have reported.
func (c Caller) change(ctx context.Context, end callEnd) Result {
	if end.err == nil {
		return Result{Effect: Made}
	}
	r, inner := c.fromError(ctx, end.err, end.verdict), end.inner
	switch {
	case inner.Effect >= Unknown: // a part was made, or may have been
		r.Partial = r.Effect == Failed && inner.Effect >= Accepted || r.Effect == Refused && inner.Effect == Made
		r.Effect, r.Unclear = Unknown, r.Unclear && r.Effect == Unknown
	case end.fromInner && (r.Effect != Failed || inner.Effect == Failed):
		r.Effect, r.Unclear = inner.Effect, inner.Unclear
	default:
		r.Effect, r.Unclear = max(r.Effect, inner.Effect), r.Unclear || inner.Unclear && r.Effect < Unknown
	}
	return r.afterRequests(end.requests, c.Rules)
}

// Repeat calls an op that is safe to repeat, and may well be a read.
// So an error that nothing recognises is not taken to hide a change.
func (c Caller) Repeat(ctx context.Context, op func(context.Context) error) Result {
	r := c.change(ctx, c.call(ctx, op))
	if r.Effect == Unknown && r.Unclear {
		r.Effect = Refused
	}
	return r
}

// Request calls op, which sends one request for an interceptor, and nothing else.
func (c Caller) Request(ctx context.Context, op func(context.Context) error) Result {
	if c.Timeout > 0 {
		return c.change(ctx, c.call(ctx, op))
	}
	if err := op(ctx); err != nil {
		return c.Of(ctx, err)
	}
	return Result{Effect: Made}
}

// Await calls op, which polls an operation that was accepted.
func (c Caller) Await(ctx context.Context, op func(context.Context) error) Result {
	end := c.call(ctx, op)
	v, err := end.verdict, end.err
	if err == nil {
		return Result{Effect: Made}
	}
	if end.fromInner && end.inner.Effect == Failed && !errors.Is(err, ErrFailed) {
		err = MarkFailed(err) // a wait inside op saw the operation fail, and its error was flattened
	}
	switch r := c.fromError(ctx, err, v); {
	case errors.Is(r.Err, ErrFailed):
		return r
	case !v.Final && (v.Kind == classify.Busy || v.Kind == classify.Propagating):
		return Result{Effect: Unknown, Err: err, Judged: v} // it may be the operation's own error, or only the poll's
	}
	return Result{Effect: Accepted, Err: err, Judged: v}
}

// Of returns the Result of a change that ended with err, for a change that is part of some larger call.
func (c Caller) Of(ctx context.Context, err error) Result {
	return c.fromError(ctx, err, Judge(ctx, c.Rules, err))
}

// fromError works out the effect of a change from its error alone, of which v is the verdict.
func (c Caller) fromError(ctx context.Context, err error, v classify.Verdict) Result {
	r := Result{Err: err, Judged: v}
	failure := AsFailure(ctx, err)
	answeredByService := v.Status/100 == 4 || v.Code != "" && v.Status == 0
	switch {
	case failure != nil && !c.ruledAmbiguous(failure):
		r.Effect, r.Err = Failed, failure
		if !errors.Is(err, ErrFailed) { // AsFailure has judged it anew
			r.Judged = c.Rules.Of(failure)
		}
		r.Unclear = v.Final // as for a Failed state, which may leave the resource behind
	case tag.DetailsOf(err).Polled:
		r = r.WithoutExistence()
		r.Effect = Unknown
	case v.Ambiguous:
		r.Effect = Unknown
	case v.Kind != classify.Unknown && !v.Final:
		r.Effect = Refused
	case v.Final || answeredByService:
		r.Effect, r.Unclear = Refused, true
	default: // such as a failure to decode the answer, which may have been a success
		r.Effect, r.Unclear = Unknown, true
	}
	return r
}

// ruledAmbiguous reports whether the user's rules say that even this failed operation may have taken effect.
func (c Caller) ruledAmbiguous(failure error) bool {
	return slices.ContainsFunc(c.Rules, func(r classify.Rule) bool { return r.Ambiguous }) && c.Rules.Of(failure).Ambiguous
}

// A callEnd is how a callback ended.
type callEnd struct {
	err       error
	verdict   classify.Verdict
	inner     Result   // of all the library's own calls inside the callback
	requests  []Result // see Enclosing.Begin
	fromInner bool     // err is the error of one of those, and is not Ambiguous, so inner is all that happened
}

// call calls op within c.Timeout, and judges its error.
func (c Caller) call(ctx context.Context, op func(context.Context) error) callEnd {
	limited, inner := withRecord(ctx, c)
	defer inner.close()
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = clock.WithTimeout(limited, c.Timeout)
		defer cancel()
	}
	err := op(limited)
	if err == nil {
		return callEnd{requests: inner.requestsSeen()}
	}
	end := callEnd{err: err, verdict: Judge(ctx, c.Rules, err), inner: inner.sum(), requests: inner.requestsSeen()}
	end.fromInner = !end.verdict.Ambiguous && inner.mayHaveReturned(err)
	if clock.Err(limited) != nil && clock.Err(ctx) == nil {
		return end.afterTimeout(c.Timeout)
	}
	return end
}

// afterTimeout returns e for a callback whose own timeout ran out. That is
// Transient and Ambiguous, unless it got a late answer or is known to have sent nothing.
func (e callEnd) afterTimeout(timeout time.Duration) callEnd {
	v := e.verdict
	cutShort := errors.Is(e.err, context.DeadlineExceeded)
	notSent := cutShort && (e.fromInner || endedInQueue(e.err, v))
	if v.Kind != classify.Unknown && !v.Ambiguous && (notSent || !cutShort) {
		return e
	}
	v.Kind, v.Ambiguous, v.Reason = classify.Transient, !notSent, "AttemptTimeout ran out"
	e.err, e.verdict = classify.Mark(fmt.Errorf("no answer in %v: %w", timeout, e.err), v), v
	return e
}

// endedInQueue reports whether err, which a deadline caused, came from the wait for a key or a Throttle.
// Our other errors may come from a read that followed the change.
func endedInQueue(err error, v classify.Verdict) bool {
	return (v.Kind == classify.Busy || v.Kind == classify.Throttled) && !v.Ambiguous && !v.Final && isOurs(err)
}

// isOurs reports whether err was given its verdict by this library, even if it has been flattened since.
func isOurs(err error) bool {
	_, _, _, ok := tag.Next(fmt.Sprint(err)) // fmt copes with a nil pointer in err
	return ok
}

// ContextEnded is the Result of a step that did not begin because ctx had ended. Its Err is nil while ctx lasts.
func ContextEnded(ctx context.Context) Result {
	err := clock.Err(ctx)
	if err == nil {
		return Result{}
	}
	// The context's cause may be some other call's error, so it is not judged.
	return Result{Effect: NotSent, Err: err, Judged: classify.Verdict{Reason: "the context ended before anything was sent"}}
}
