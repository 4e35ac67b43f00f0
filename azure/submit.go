//nolint:bodyclose // The pipeline has read each body into memory, and closed it.
package azure

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/cloudmut/cloudmut/azure/internal/arm"
	"github.com/cloudmut/cloudmut/internal/intercept"
	"github.com/cloudmut/cloudmut/internal/intercepthttp"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/retry"
	"github.com/cloudmut/cloudmut/internal/tag"
)

// Submit sends begin's request once, as [Run] does, for a controller, which must
// not block. It returns the poller, and how long to wait before [Poll]: the answer's
// Retry-After, or else 10 s. It takes no key, and a [Policy] passes its request through.
//
// Take the resume token once, now. If the poller is already done there is none,
// and the pause is 0: call [Poll] at once.
//
// cloudmut.OutcomeOf tells from an error whether the change may have been made.
// If so, it also matches retryable.ErrAmbiguous.
func Submit[T any](ctx context.Context, begin func(context.Context) (*runtime.Poller[T], error)) (*runtime.Poller[T], time.Duration, error) {
	if begin == nil {
		return nil, 0, outcome.WithEffect(tag.Misuse("azure: begin is nil"), outcome.NotSent)
	}
	if result := outcome.ContextEnded(ctx); result.Err != nil {
		return nil, 0, outcome.WithEffect(result.ToError(), outcome.NotSent)
	}
	var (
		poller *runtime.Poller[T]
		first  *http.Response
	)
	report := outcome.Begin(ctx)
	result := outcome.Caller{}.Submit(ctx, func(ctx context.Context) (err error) {
		poller, first, err = submit(ctx, begin)
		return err
	})
	switch {
	case result.Err == nil:
		result.Effect = outcome.Accepted
	case result.Effect == outcome.Unknown:
		result = retry.Summary{Result: result, Reasons: []error{retry.ErrAmbiguous}}.WithReasons()
	}
	report(result)
	if result.Err != nil || poller.Done() {
		return poller, 0, outcome.WithEffect(result.ToError(), result.Effect)
	}
	return poller, cmp.Or(parse(first).RetryAfter(), defaultPause), nil
}

// submit calls begin with azcore's retries off. It also returns the first answer, which the poller does not show.
func submit[T any](ctx context.Context, begin func(context.Context) (*runtime.Poller[T], error)) (*runtime.Poller[T], *http.Response, error) {
	var answer atomic.Pointer[http.Response] // begin may send other requests first, from any goroutine
	poller, err := begin(withoutRetries(ctx, func(resp *http.Response) {
		if showsOldState(resp) {
			// The result never comes from this answer, but from a later one.
			(&intercepthttp.Answer{Response: resp}).SetBody(arm.Updating(payloadOf(resp)))
		}
		answer.Store(resp)
	}))
	switch {
	case err == nil && poller == nil:
		return nil, nil, intercept.EndUnknown(errors.New("azure: begin returned neither a poller nor an error"))
	case err == nil:
		return poller, answer.Load(), nil
	}
	err = intercepthttp.Redact(err)
	if isAcceptance(answer.Load()) { // the service said yes, in a way that azcore could not use
		err = outcome.New(outcome.Unknown, err).ToError()
	}
	return nil, nil, err
}

// withoutRetries returns a context that replaces the client's retry options. It
// gives see each response, or nil for a request that had none, before a poller does.
func withoutRetries(ctx context.Context, see func(*http.Response)) context.Context {
	return policy.WithRetryOptions(context.WithValue(ctx, ownRetriesKey{}, true), policy.RetryOptions{
		MaxRetries: -1,
		ShouldRetry: func(resp *http.Response, _ error) bool { // the one such hook that azcore gives a context
			see(resp)
			return false
		},
	})
}

type ownRetriesKey struct{}

// hasOwnRetries reports whether ctx comes from withoutRetries, whose options a [Policy] must not replace.
func hasOwnRetries(ctx context.Context) bool { return ctx.Value(ownRetriesKey{}) != nil }
