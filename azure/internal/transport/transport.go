// Package transport implements armhttp.Transport and azure.Policy.
//
// transport.go tells changes from other requests. change.go takes the keys and
// makes the attempts; an attempt is submit.go and then follow.go.
package transport

import (
	"net/http"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/ratelimit"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/retryable"
	"github.com/cloudmut/cloudmut/throttle"
)

// A Sender sends one request, as an http.RoundTripper does.
type Sender func(*http.Request) (*http.Response, error)

// A Config is what one request needs of an armhttp.Transport, which documents the fields that it has too.
type Config struct {
	Pass    Sender // for a request that is passed through
	Send    Sender // for the submissions and polls of a change
	Parents *Parents

	Locks     *keyedmutex.Mutex
	Keys      func(*http.Request) ([]string, bool)
	Authorize func(*http.Request) error
	Retry     retryable.Policy
	Throttles *throttle.Set
}

// RoundTrip is armhttp.Transport.RoundTrip.
func (c Config) RoundTrip(r *http.Request) (*http.Response, error) {
	if !isResourceManager(r.URL) || wasRedirectedAway(r) {
		return c.Pass(r)
	}
	target, ok := targetOf(r)
	if !ok {
		return c.passThrough(r)
	}
	if outcome.Sending(r.Context()) {
		resp, err := c.passThrough(r)
		outcome.ReportRequest(r.Context(), c.resultOfPassing(r, resp, err).Effect)
		return resp, err
	}
	keys := c.chooseKeys(r, target)
	if keys.callerHolds {
		report := outcome.Begin(r.Context())
		resp, err := c.passThrough(r)
		report(c.resultOfPassing(r, resp, err))
		return resp, err
	}
	return c.change(r, target, keys)
}

// passThrough sends a request to ARM as it is, when its Throttle allows.
func (c Config) passThrough(r *http.Request) (*http.Response, error) {
	ctx := r.Context()
	permit, err := c.newCall(r).Wait(ctx)
	if err != nil {
		closeBody(r)
		return nil, err
	}
	if permit == nil {
		return c.Pass(r)
	}
	resp, err := c.Pass(r.WithContext(permit.Start(ctx)))
	if err != nil {
		permit.Report(err)
	} else {
		permit.Report(classify.FromResponse(resp))
	}
	return resp, err
}

// resultOfPassing is what is known of the change r, which was passed through and so not followed.
func (c Config) resultOfPassing(r *http.Request, resp *http.Response, err error) outcome.Result {
	if err == nil {
		err = classify.FromResponse(resp)
	}
	if err == nil {
		return outcome.Result{Effect: outcome.Accepted}
	}
	return outcome.Caller{Rules: c.Retry.Rules}.Of(r.Context(), err)
}

// newCall takes a place at the Throttle of r.
func (c Config) newCall(r *http.Request) *ratelimit.Call {
	return ratelimit.Of(c.throttleOf(r)).NewCall(c.Retry.Rules)
}

func (c Config) throttleOf(r *http.Request) *throttle.Throttle {
	return c.Throttles.For(rateLimitOf(r))
}

func closeBody(r *http.Request) {
	if r.Body != nil {
		_ = r.Body.Close() // nothing was sent, and the caller gets the reason for that
	}
}
