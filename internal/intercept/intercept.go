// Package intercept is the engine of the one-line interceptors: armhttp, azure.Policy, awssdk,
// gcphttp and resthttp. An interceptor describes a [Call], and [Engine.Do] makes its attempts:
//
//	keys → turn at the Throttle → check → send → follow the operation → unlock → pause
//
// It shares the retry loop, and the outcomes, with cloudmut.Run. docs/guarantees.md has its promises.
package intercept

import (
	"context"
	"errors"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/ctxkey"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/ratelimit"
	"github.com/cloudmut/cloudmut/internal/retry"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/progress"
	"github.com/cloudmut/cloudmut/retryable"
)

// A Call is one request that an interceptor has caught, and how it is to be treated.
type Call struct {
	Request
	Policy    retry.Policy
	Enclosing outcome.Enclosing
	Throttles [2]*ratelimit.Call // its places at the Policy's Throttle, and at the interceptor's own
	Name      string             // for events, unless the context has one
	Read      bool               // it changes nothing
	Deletes   bool
	// OwnsRefusals has it sent again here, even inside a Run, whose Apply could not make the same request again.
	OwnsRefusals bool
	// Unreported is for a request whose success does not show that anything was changed. The callback around it knows better.
	Unreported bool

	Locks *keyedmutex.Mutex
	Keys  []string // taken before each attempt
	// Parent is shared by the calls that can be in each other's way. With TakeTurns it is
	// also the key that a call with no Keys takes, once it has been refused as Busy.
	Parent    string
	TakeTurns bool
	// Follow has its operation followed to the end, even if it holds no key.
	Follow bool
}

// A Request is what an interceptor knows of a call's protocol. It belongs to one goroutine.
type Request interface {
	// NeedsCheck reports whether Check is to be called, as the last thing before Send, which it prevents if it fails.
	NeedsCheck(Attempt) bool
	Check(context.Context) outcome.Result
	// Send sends the request once.
	Send(context.Context, Attempt) Sent
	// MayRepeat reports whether it is safe to make another attempt after one that ended so.
	MayRepeat(outcome.Result) bool
}

// An Attempt is what has happened on the way to one sending.
type Attempt struct {
	Late     bool // it has waited, or is not the first
	HoldsKey bool
	Follow   bool // its operation will be followed
}

// ErrNeedsTurn is for the first Send of a Request that learns its Throttle only on the way out. It has set
// the Call's Throttles, and sent nothing. The attempt begins again, and does not count.
var ErrNeedsTurn = errors.New("the request must wait for its Throttle")

// Sent is how one sending ended.
type Sent struct {
	outcome.Result
	Said      error     // the service's own error, from which a Throttle learns
	Operation Operation // that it began, if that is to be followed
}

// An Operation is a change that the service has accepted, and carries out in its own time.
type Operation interface {
	// Follow polls until it ends, through by, which need not be the request that began it.
	// The effect is Accepted if the end was not seen.
	Follow(ctx context.Context, by Request) outcome.Result
}

// An Engine is what one interceptor remembers between calls. The zero value is ready.
type Engine struct{ parents parents }

// PolicyOf checks p, which is the field of an interceptor's options that has that name.
func PolicyOf(field string, p retryable.Policy) (retry.Policy, error) {
	if p.VerifyFirst {
		return retry.Policy{}, tag.Misuse("%s.VerifyFirst is set, but there is no way to verify", field)
	}
	policy, err := retry.PolicyOf(p)
	if err != nil {
		return policy, tag.Misuse("%s: %w", field, err)
	}
	policy.Windows.Never(classify.Outdated, classify.NotFound) // the same request would fail again
	return policy, nil
}

// SetWindows gives p the defaults of the interceptors that know nothing of a service's timing.
func SetWindows(p *retry.Policy, read, deletes bool) {
	p.Windows.SetDefault(classify.Throttled, 5*time.Minute)
	p.Windows.SetDefault(classify.Busy, 10*time.Minute)
	p.WrongState = 30 * time.Second
	if read { // to a read those are a poll's answer
		p.Windows.Never(classify.Busy, classify.Propagating)
	}
	if deletes { // a sweeper relies on it failing at once, and goes on to delete what is attached
		p.Windows.Never(classify.Propagating)
	}
}

// An End is how a call ended.
type End struct {
	outcome.Result
	Attempts int
	// OutOfTime says that it stopped because the caller's deadline is near, or has passed.
	OutOfTime bool
	// GaveUp says that it stopped because of that, or at the end of a window.
	GaveUp bool

	accepted bool // the last request was
}

// Do makes the call, and sends it again for as long as the service refuses it and that is safe.
func (e *Engine) Do(ctx context.Context, c *Call) End {
	ctx = c.named(ctx)
	r := run{Call: c, parents: &e.parents}
	r.keys = r.keysToTake(ctx)
	// A caller who holds all the keys has taken charge, as one in a Run has.
	r.callerHolds = len(c.Keys) > 0 && len(r.keys) == 0 && !c.Enclosing.Exists()

	end := End{Result: outcome.Result{Effect: outcome.Unknown}} // if it panics
	if c.isReported() {
		report := c.Enclosing.Begin()
		defer func() { report(end.Result) }()
	}
	defer r.leaveParent()
	r.loop = retry.StartIntercepted(ctx, &c.Policy)
	for r.loop.Next() {
		r.attempt(ctx)
	}
	s := r.loop.Summary()
	end = End{Result: s.WithReasons(), Attempts: r.sent, accepted: r.accepted, GaveUp: s.GaveUp, OutOfTime: len(s.Reasons) > 0 || r.abandoned}
	if c.Report(ctx, end, s.Elapsed); s.Result.Err == nil {
		r.succeeded()
	}
	return end
}

func (c *Call) isReported() bool { return !c.Read && !c.Unreported }

func (c *Call) named(ctx context.Context) context.Context {
	if (len(c.Keys) > 0 || c.TakeTurns || ctxkey.Observed(ctx)) && progress.Name(ctx) == "" {
		return progress.WithName(ctx, c.Name)
	}
	return ctx
}

// Report sends the events that end a change, unless a call around it will.
func (c *Call) Report(ctx context.Context, end End, elapsed time.Duration) {
	if c.Read || !ctxkey.Observed(ctx) || c.Enclosing.Reports() {
		return
	}
	event := progress.Event{State: end.Effect.String(), Attempt: end.Attempts, Elapsed: elapsed, Err: end.ToError()}
	if end.Err != nil && end.accepted { // the caller gets an acceptance, and no error
		event.Kind = progress.Failed
		progress.Report(c.named(ctx), event)
	}
	event.Kind = progress.Finished
	progress.Report(c.named(ctx), event)
}
