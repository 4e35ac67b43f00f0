// Package intercepthttp is the HTTP side of package intercept: bodies, answers, polls at
// the request's own origin, and the check that keeps a late write from undoing a newer one.
// What is particular to a service is a [Dialect], which gives each request a [Plan].
package intercepthttp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/intercept"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/ratelimit"
	"github.com/cloudmut/cloudmut/internal/retry"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/retryable"
	"github.com/cloudmut/cloudmut/throttle"
)

// State is what one Transport remembers between requests. The zero value is ready.
type State struct {
	engine    intercept.Engine
	resources intercept.Recent[resourceKey, resource]
	unsettled intercept.Recent[requestKey, unsettled]
}

// A Transport is the options of a public one, which documents them, for one request.
type Transport struct {
	*State
	Dialect   Dialect
	Base      http.RoundTripper
	Locks     *keyedmutex.Mutex
	Keys      func(*http.Request) ([]string, bool)
	Authorize func(*http.Request) error
	Retry     retryable.Policy
	Throttles *throttle.Set
}

// A Plan is what a Dialect makes of one request.
type Plan struct {
	Name     string // for events
	Resource string // its path
	Read     bool   // it changes nothing
	// Unkeyed says that the user's Keys is not asked, and that Retry.Throttle does not apply.
	Unkeyed bool
	// These are as in an intercept.Call.
	Keys              []string
	Parent            string
	TakeTurns, Follow bool
	// Repeat says which faults it is sent again after. Refusals are apart from that.
	Repeat   Repeat
	HasToken bool // the service can tell a repeat from a new request
	// Precondition matches a body that the service itself refuses over a newer state. It may be nil.
	Precondition *regexp.Regexp
	// Unreported is as in an intercept.Call.
	Unreported bool
}

// A Repeat is a set of faults.
type Repeat uint8

// The values of Repeat.
const (
	AfterNoFault  Repeat = iota // the SDK's own retries see to those
	AfterUnsent                 // one that shows that nothing was done, such as a failed dial
	AfterAnyFault               // a 5xx or a lost answer too
)

// A Dialect is what is particular to one family of APIs.
type Dialect interface {
	// Package is its name, for errors.
	Package() string
	// Windows sets the defaults for sending r again.
	Windows(r *http.Request, plan Plan, policy *retry.Policy)
	// RateLimit is the key of the Throttle for r.
	RateLimit(r *http.Request) string
	// Scope tells r from others at that Throttle.
	Scope(r *http.Request) ratelimit.Scope
	// Conflict is the body of a 409 in the service's shape, which is Busy to classify.
	Conflict(message string) string
}

// RoundTrip sends r as plan says, and returns the service's last answer, if there is one.
func (t *Transport) RoundTrip(r *http.Request, plan Plan) (*http.Response, error) {
	c := &call{Transport: t, plan: plan, request: r, began: time.Now()}
	c.Call = intercept.Call{
		Request: c, Enclosing: outcome.EnclosingOf(r.Context()), Name: plan.Name, Read: plan.Read, Deletes: r.Method == http.MethodDelete,
		Locks: t.Locks, Keys: plan.Keys, Parent: plan.Parent, TakeTurns: plan.TakeTurns, Follow: plan.Follow, Unreported: plan.Unreported,
	}
	defer c.body.close()
	if err := c.prepare(); err != nil {
		end := intercept.End{Result: outcome.New(outcome.NotSent, err)}
		c.Report(r.Context(), end, 0)
		return nil, end.ToError()
	}
	if err := c.recallEarlier(); err != nil {
		return nil, err
	}
	end := t.engine.Do(r.Context(), &c.Call)
	c.remember(end)
	return c.forCaller(end)
}

// A call is one RoundTrip. It belongs to one goroutine.
type call struct {
	*Transport
	intercept.Call
	plan    Plan
	request *http.Request // the caller's
	body    requestBody
	guard   guard
	change  *change // its last that was accepted

	id       *byte // see operation.owner
	sends    int
	last     sending // that the caller is to get
	before   sending // the one before it
	unknown  sending // the last whose effect is not known
	began    time.Time
	recalled bool    // the same request is remembered
	earlier  earlier // and that, if this one counts as its repeat
}

// A sending is how one ended. The zero value was not sent.
type sending struct {
	answer *Answer
	err    error // Base's own, if there is no answer
	result outcome.Result
	failed bool // it was accepted, and its operation failed
}

// prepare checks the options, and takes over the request's body.
func (c *call) prepare() (err error) {
	r := c.request
	c.body.stream = r.Body
	if c.Policy, err = intercept.PolicyOf(c.Dialect.Package()+": Transport.Retry", c.Retry); err != nil {
		return err
	}
	c.Policy.Windows.SetDefault(classify.Transient, 30*time.Second)
	c.Dialect.Windows(r, c.plan, &c.Policy)
	if !c.plan.Unkeyed {
		c.Call.Throttles[0] = c.Policy.Throttle.NewCall(c.Policy.OwnRules, c.Dialect.Scope(r))
		if c.Transport.Keys != nil {
			if keys, ok := c.Transport.Keys(r); ok {
				c.Call.Keys, c.TakeTurns = keys, false
			}
		}
	}
	throttle := c.throttleOf(r)
	c.Call.Throttles[1] = throttle.NewCall(c.Policy.OwnRules, c.Dialect.Scope(r))
	c.Policy.Caller.Rules = throttle.Rules(c.Policy.Caller.Rules)

	// An http.Client's Timeout, which sets Cancel, is meant for one request. One that began near its end would
	// time out on its way, and a loop around the client would make it twice. A service with operations answers before it does the work.
	_, hasOperations := c.Dialect.(Operations)
	c.Policy.KeepHalf = r.Cancel != nil && !hasOperations && c.plan.Repeat != AfterAnyFault //nolint:staticcheck // It is only looked at.
	_, whole := c.Dialect.(Documents)
	if err := c.body.keep(r, whole && !c.Read); err != nil {
		return fmt.Errorf("%s: reading the request's body: %w", c.Dialect.Package(), err)
	}
	c.beginWrite()
	return nil
}

func (c *call) throttleOf(r *http.Request) ratelimit.Throttle {
	if c.Transport.Throttles == nil {
		return ratelimit.Throttle{}
	}
	return ratelimit.Of(c.Transport.Throttles.For(c.Dialect.RateLimit(r)))
}

// MayRepeat implements intercept.Request.
func (c *call) MayRepeat(r outcome.Result) bool {
	refusal := outcome.IsRefusal(r.Judged.Kind)
	switch {
	case c.earlier.unknown != nil, c.earlier.gaveUp, c.guard.stale, !c.body.canBeSentAgain():
		return false
	case r.Effect == outcome.Failed && c.plan.HasToken: // the service would answer with the same failure
		return false
	case r.Effect == outcome.NotSent && !c.Read: // the check was in doubt, or Authorize failed
		return c.guard.failed
	case c.unknown.result.Err != nil && c.last.answer.isClientError():
		return false
	case r.Effect == outcome.Unknown:
		return c.plan.Repeat == AfterAnyFault && (c.Read || c.plan.HasToken || !c.Enclosing.SendsOnce())
	case c.last.answer == nil || !refusal:
		return r.Effect == outcome.Refused && r.Judged.Kind == classify.Transient && c.plan.Repeat >= AfterUnsent
	}
	return r.Judged.Kind != classify.Busy || !c.guard.mayMissChange(c.Dialect)
}

// forCaller is what RoundTrip returns for a call that ended as end.
func (c *call) forCaller(end intercept.End) (*http.Response, error) {
	last := c.last
	if c.isOurDoing(last) {
		last.answer.release()
		if last = c.before; last.answer == nil && last.err == nil {
			return c.conflict(expiredMessage), nil
		}
	}
	// The refusal may be of our own repeat, by the change that the earlier sending made.
	gone := c.request.Method == http.MethodDelete && last.answer != nil && last.answer.StatusCode == http.StatusNotFound
	if c.unknown.result.Err != nil && !c.Read && (last.answer.isClientError() && !gone || last.answer == nil && last.result.Effect < outcome.Unknown) {
		last.answer.release()
		last = c.unknown
	}
	switch {
	case last.answer != nil:
		last.answer.Request = c.request
		return last.answer.Response, nil
	case last.err != nil:
		return nil, last.err
	case c.guard.failed:
		return c.conflict(staleMessage), nil
	case errors.Is(end.Err, context.DeadlineExceeded):
		return nil, timeoutError{end.ToError()}
	}
	return nil, end.ToError()
}

const expiredMessage = "cloudmut held this request back while another operation was in progress, and its credential was then refused. Send it again."

// isOurDoing reports whether s was refused only because we sent it late, or again: its token has expired,
// its nonce is used, or our failed create is in the way. The caller then gets what it would have got without us.
func (c *call) isOurDoing(s sending) bool {
	switch {
	case s.answer == nil:
		return false
	case s.answer.StatusCode == http.StatusPreconditionFailed:
		return c.before.failed
	}
	waited := !c.Read && c.Authorize == nil && time.Since(c.began) > time.Minute
	return s.answer.StatusCode == http.StatusUnauthorized && (c.sends > 1 || waited)
}

// A timeoutError makes the *url.Error around it say Timeout, as it would without the Transport.
type timeoutError struct{ error }

func (e timeoutError) Timeout() bool { return true }
func (e timeoutError) Unwrap() error { return e.error }

// IsReadMethod reports whether HTTP defines method as one that changes nothing.
func IsReadMethod(method string) bool {
	return method == "" || method == http.MethodGet || method == http.MethodHead || method == http.MethodOptions
}

var standardTransport = http.DefaultTransport

// BaseOf returns the RoundTripper below self, whose Base is base. self may have been made http.DefaultTransport.
func BaseOf(self, base http.RoundTripper) http.RoundTripper {
	if base == nil && http.DefaultTransport == self {
		return standardTransport
	}
	return cmp.Or(base, http.DefaultTransport)
}

// CloseIdleConnections passes that call on to base.
func CloseIdleConnections(base http.RoundTripper) {
	(&http.Client{Transport: base}).CloseIdleConnections()
}
