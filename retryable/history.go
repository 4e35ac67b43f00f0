package retryable

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/heartbeat"
	"github.com/cloudmut/cloudmut/internal/verdict"
	"github.com/cloudmut/cloudmut/progress"
)

// A history is the failed attempts of one call, and decides what follows them.
type history struct {
	policy      Policy
	caller, ctx context.Context // ctx is caller, with the Timeout
	began       time.Time

	attempts    int
	last        error // the last real error
	verdict     classify.Verdict
	interrupted error // of a later attempt, which the context cut short
	ambiguous   bool  // of any attempt
	sighted     map[classify.Kind]time.Time
	delays      *delays
}

// A stop is a reason not to try again.
type stop int

const (
	goOn stop = iota
	notRetried
	exhausted // MaxAttempts, or the kind's window
	outOfTime // the context has ended, or will before the server's RetryAfter has
)

// record notes a failed attempt, and reports whether it may have taken effect.
func (h *history) record(err error) bool {
	v := verdict.Judge(h.ctx, h.policy.Rules, err)
	h.attempts++
	h.ambiguous = h.ambiguous || v.Ambiguous
	if h.last != nil && verdict.Interrupted(h.ctx, err, v) {
		h.interrupted = err
	} else {
		h.last, h.verdict = err, v
	}
	return v.Ambiguous
}

// plan returns the pause before the next attempt, or why there is none.
func (h *history) plan() (time.Duration, stop) {
	p, v := &h.policy, h.verdict
	switch {
	case h.interrupted != nil:
		return 0, outOfTime
	case !p.retries(h.last, v):
		return 0, notRetried
	case p.MaxAttempts > 0 && h.attempts >= p.MaxAttempts:
		return 0, exhausted
	}
	if h.delays == nil {
		h.delays, h.sighted = p.delays(), map[classify.Kind]time.Time{}
	}
	now := clock.Now(h.ctx)
	if _, ok := h.sighted[v.Kind]; !ok {
		h.sighted[v.Kind] = now
	}
	window := p.For.of(v.Kind) - max(now.Sub(h.sighted[v.Kind]), 0)
	switch {
	case window <= 0 || v.RetryAfter > window:
		return 0, exhausted
	case v.RetryAfter > 0 && v.RetryAfter >= clock.Left(h.ctx):
		return 0, outOfTime
	}
	shortest, _, _ := p.delayRange()
	return max(min(h.delays.next(), window), shortest, v.RetryAfter), goOn
}

func (h *history) event(kind progress.Kind, next time.Duration) progress.Event {
	return progress.Event{Kind: kind, Attempt: h.attempts, Elapsed: clock.Since(h.ctx, h.began), Next: next, Err: h.last}
}

// pause backs off. The caller asks the context whether it may go on.
func (h *history) pause(d time.Duration) {
	if clock.Err(h.ctx) == nil {
		heartbeat.Sleep(h.ctx, h.event(progress.Retrying, d))
	}
}

// result is the error that the call ends with.
func (h *history) result(why stop) error {
	if why != notRetried {
		return h.giveUp(why)
	}
	err := h.last
	if h.ambiguous && !classify.Of(err).Ambiguous {
		v := h.verdict
		v.Ambiguous = true
		err = classify.Mark(err, v)
	}
	return verdict.Cut(h.ctx, err)
}

func (h *history) giveUp(why stop) *Error {
	v := h.verdict
	v.Ambiguous = h.ambiguous
	if h.interrupted != nil || clock.Err(h.caller) != nil {
		v = verdict.Impersonal(v) // the window did not get to run its course
	}
	e := &Error{Attempts: h.attempts, Elapsed: clock.Since(h.ctx, h.began), Err: h.last, verdict: &v}
	ended := clock.Err(h.ctx)
	if ended == nil && why == outOfTime {
		ended = fmt.Errorf("%w: the server asks for a pause of %v", context.DeadlineExceeded, v.RetryAfter)
	}
	if errors.Is(h.interrupted, ended) {
		ended = h.interrupted // it says what was cut short, too
	}
	if ended != nil {
		e.reasons = append(e.reasons, ended)
	}
	return e
}
