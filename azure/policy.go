package azure

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"

	"github.com/cloudmut/cloudmut/azure/armhttp"
	"github.com/cloudmut/cloudmut/azure/internal/arm"
	"github.com/cloudmut/cloudmut/internal/intercepthttp"
)

// Policy gives an azcore client the locking, polling and retries of t. Add it to
// the arm.ClientOptions before you make the client or its ClientFactory:
//
//	options.PerCallPolicies = append(options.PerCallPolicies, azure.Policy(t))
//
// It does not belong in PerRetryPolicies. The rest of the pipeline takes the
// place of t.Base and t.Authorize. A nil t is a new, zero Transport.
//
// Begin… then blocks until the operation has ended, so its context must allow for
// that. Still call PollUntilDone, which reports the result or the failure.
// Its error is azcore's own: to know whether the change was made, use [Run].
//
// azcore's own retries are off for a POST that changes something, and for any change inside
// a Run that is not Idempotent. For the rest they stay as the user set them.
func Policy(t *armhttp.Transport) policy.Policy {
	if t == nil {
		t = new(armhttp.Transport)
	}
	return transportPolicy{t}
}

type transportPolicy struct{ t *armhttp.Transport }

func (p transportPolicy) Do(req *policy.Request) (*http.Response, error) {
	rest := &pipeline{req: req}
	r := req.Raw().WithContext(arm.WithPipeline(req.Raw().Context(), rest))
	if body := req.Body(); body != nil {
		defer body.Close()
		r.Body, r.GetBody = streaming.NopCloser(body), func() (io.ReadCloser, error) {
			_, err := body.Seek(0, io.SeekStart)
			return streaming.NopCloser(body), err
		}
	}
	resp, err := p.t.RoundTrip(r)
	if resp != nil && resp.Request == r {
		resp.Request = req.Raw()
	}
	return resp, err
}

// A pipeline implements arm.Pipeline with the policies that req has left.
type pipeline struct {
	req  *policy.Request
	once bool
}

func (p *pipeline) SendOnce() { p.once = true }

func (p *pipeline) MustNotSleep() bool { return hasOwnRetries(p.req.Raw().Context()) }

// RoundTrip sends r, which is the caller's request or a GET of the Transport's own.
func (p *pipeline) RoundTrip(r *http.Request) (*http.Response, error) {
	ctx, caller := arm.WithPipeline(r.Context(), nil), p.req.Raw()
	isCallers := r.Method == caller.Method
	if isCallers && (r.Method == http.MethodGet || r.Method == http.MethodHead) {
		return p.req.WithContext(ctx).Next()
	}
	ctx = headerFilter{ctx, r.Method}
	if p.once && isCallers && !hasOwnRetries(ctx) {
		ctx = policy.WithRetryOptions(ctx, policy.RetryOptions{MaxRetries: -1})
	}
	next := p.req.Clone(ctx)
	if !isCallers {
		*next.Raw() = *r.WithContext(ctx)
	} else if r.Header.Get("Accept-Encoding") == "" {
		next.Raw().Header.Del("Accept-Encoding")
	}
	if p.req.Body() != nil {
		var body io.ReadSeekCloser
		if isCallers {
			body = streaming.NopCloser(p.req.Body())
		}
		if err := next.SetBody(body, r.Header.Get("Content-Type")); err != nil {
			return nil, err
		}
	}

	resp, err := next.Next()
	if err == nil || !isAcceptance(resp) {
		return resp, err
	}
	// azcore adds an error to an acceptance if its body broke off, or the context ended as it came.
	if !errors.Is(err, ctx.Err()) {
		resp.Body = io.NopCloser(intercepthttp.FailedBody{Err: err})
	}
	return resp, nil
}

// A headerFilter drops from the headers of policy.WithHTTPHeader what the Transport
// drops from a request's own. azcore adds them later in the pipeline, and does not export their key.
type headerFilter struct {
	context.Context
	method string
}

func (c headerFilter) Value(key any) any {
	value := c.Context.Value(key)
	if header, ok := value.(http.Header); ok {
		return intercepthttp.HeaderFor(c.method, header)
	}
	return value
}
