// Package plainhttp measures the interceptors on an http.Client, beside go-retryablehttp and failsafe-go's failsafehttp.
package plainhttp

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/failsafe-go/failsafe-go"
	"github.com/failsafe-go/failsafe-go/failsafehttp"
	"github.com/hashicorp/go-retryablehttp"

	"github.com/cloudmut/cloudmut/resthttp"
	"github.com/cloudmut/cloudmut/throttle"
)

// A Way is what a user puts around a client's transport.
type Way struct {
	Name string
	Wrap func(base http.RoundTripper) http.RoundTripper
}

// The ways. A tuned peer retries 25 times with pauses of 1 to 30 s, knows GitHub's 403, and waits for its reset.
var (
	Ours  = Way{"**`resthttp`**", func(base http.RoundTripper) http.RoundTripper { return &resthttp.Transport{Base: base} }}
	Paced = Way{"**`resthttp`** with `Throttles`", func(base http.RoundTripper) http.RoundTripper {
		return &resthttp.Transport{Base: base, Throttles: new(throttle.Set)}
	}}
	Retryable = Way{"go-retryablehttp", func(base http.RoundTripper) http.RoundTripper {
		return &retryablehttp.RoundTripper{Client: retryableClient(base)}
	}}
	Failsafe = Way{"failsafehttp", func(base http.RoundTripper) http.RoundTripper {
		return failsafehttp.NewRoundTripper(base, failsafehttp.NewRetryPolicyBuilder().Build())
	}}
	Peers = []Way{Retryable, {"go-retryablehttp, tuned", tunedRetryable}, Failsafe, {"failsafehttp, tuned", tunedFailsafe}}
)

func retryableClient(base http.RoundTripper) *retryablehttp.Client {
	c := retryablehttp.NewClient()
	c.HTTPClient, c.Logger = &http.Client{Transport: base}, nil
	return c
}

// untilReset is the wait that an answer of GitHub's asks for, or 0.
func untilReset(resp *http.Response) time.Duration {
	if resp == nil || resp.StatusCode != http.StatusForbidden || resp.Header.Get("X-RateLimit-Remaining") != "0" {
		return 0
	}
	reset, _ := strconv.ParseInt(resp.Header.Get("X-RateLimit-Reset"), 10, 64) // without one, the least wait
	return max(time.Until(time.Unix(reset, 0)), 0) + time.Second
}

func tunedRetryable(base http.RoundTripper) http.RoundTripper {
	c := retryableClient(base)
	c.RetryMax = 25
	c.CheckRetry = func(ctx context.Context, resp *http.Response, err error) (bool, error) {
		if untilReset(resp) > 0 {
			return true, nil
		}
		return retryablehttp.DefaultRetryPolicy(ctx, resp, err)
	}
	c.Backoff = func(least, most time.Duration, attempt int, resp *http.Response) time.Duration {
		return max(untilReset(resp), retryablehttp.DefaultBackoff(least, most, attempt, resp))
	}
	return &retryablehttp.RoundTripper{Client: c}
}

//nolint:bodyclose // The policy only looks at each answer.
func tunedFailsafe(base http.RoundTripper) http.RoundTripper {
	policy := failsafehttp.NewRetryPolicyBuilder().WithMaxRetries(25).WithBackoff(time.Second, 30*time.Second).
		HandleIf(func(resp *http.Response, _ error) bool { return untilReset(resp) > 0 }).
		WithDelayFunc(func(e failsafe.ExecutionAttempt[*http.Response]) time.Duration {
			if wait := untilReset(e.LastResult()); wait > 0 {
				return wait
			}
			return failsafehttp.DelayFunc(e)
		})
	return failsafehttp.NewRoundTripper(base, policy.Build())
}
