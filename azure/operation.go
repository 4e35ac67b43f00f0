//nolint:bodyclose // The pipeline has read each body into memory, and closed it.
package azure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/cloudmut/cloudmut/azure/internal/arm"
	"github.com/cloudmut/cloudmut/internal/intercept"
	"github.com/cloudmut/cloudmut/internal/intercepthttp"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/tag"
)

// stepTimeout bounds a step that goes without the client's retry options, and so without its TryTimeout.
const stepTimeout = 2 * time.Minute

// An operation is an azcore poller, taken one step at a time.
type operation[T any] struct {
	poller  *runtime.Poller[T]
	request *http.Request // that began it; nil if that was not seen
	// ownRetries replaces the client's retry options. Only then can a poll that
	// was refused be kept from the Location poller, which would give up for good.
	ownRetries bool
	failedRead *http.Response // the answer to the last read of the result, if that failed
}

// A step is what one poll learned.
type step[T any] struct {
	intercept.Poll
	result T // set only on success
}

func succeeded[T any](result T) (s step[T]) {
	s.Done, s.result = true, result
	return s
}

func pollFailed[T any](err error) (s step[T]) {
	s.Err = err
	return s
}

// failed is the step for an operation that resp shows to have failed, with err.
func (op *operation[T]) failed(resp *http.Response, err error) (s step[T]) {
	var changed *url.URL
	if op.request != nil {
		changed = op.request.URL
	}
	s.Done, s.Err = true, parse(resp).Failed(err, changed)
	return s
}

func (op *operation[T]) step(ctx context.Context) (s step[T]) {
	var caller outcome.Caller
	if op.ownRetries {
		caller.Timeout = stepTimeout
	}
	result := caller.Read(ctx, func(ctx context.Context) error {
		s = op.pollAndRead(ctx)
		return intercepthttp.Redact(s.Err)
	})
	s.Err = result.Err
	return s
}

func (op *operation[T]) pollAndRead(ctx context.Context) step[T] {
	last, err := op.poll(ctx)
	answer := parse(last)
	var s step[T]
	switch {
	case op.isDeleted(cmp.Or(responseOf(err), last)):
		s.Done = true
	case err != nil && parse(responseOf(err)).Progress(arm.AsyncOperation) == arm.Failed:
		s = op.failed(responseOf(err), err)
	case err != nil:
		s = pollFailed[T](err)
	case op.poller.Done() && showsOldState(last):
		s = op.followResource(ctx, last)
	case op.poller.Done() && !isAcceptance(last) && answer.IsInProgress():
		s = pollFailed[T](intercept.EndUnknown(errors.New("azure: the operation is still in progress, but azcore took its 200 for the end, and will not poll it")))
	case op.poller.Done():
		s = op.readResult(ctx, last)
		s.State = answer.State()
	case last != nil && !isSuccess(last): // only the Location poller keeps quiet about that
		s = pollFailed[T](runtime.NewResponseError(last))
		s.Outage = answer.MayBeFailure()
	default:
		s.State, s.NotBefore = answer.State(), answer.RetryAfter()
	}
	return s
}

// isDeleted reports whether resp, the answer to a poll, shows that a delete has ended.
func (op *operation[T]) isDeleted(resp *http.Response) bool {
	return op.request != nil && resp != nil && resp.StatusCode == http.StatusNotFound && resp.Request != nil &&
		arm.GoesWithResource(op.request.Method, op.request.URL, resp.Request.URL)
}

// poll is the poller's Poll. Once that is done, it repeats the last answer and sends nothing.
func (op *operation[T]) poll(ctx context.Context) (*http.Response, error) {
	if !op.ownRetries {
		return op.poller.Poll(ctx)
	}
	var (
		hidden *http.Response
		status int
	)
	last, err := op.poller.Poll(withoutRetries(ctx, func(resp *http.Response) {
		switch answer := parse(resp); {
		case answer.IsInProgress():
			resp.StatusCode = http.StatusAccepted // azcore takes any 200 from a Location URL for the end
		case resp != nil && !isSuccess(resp) && answer.Progress(arm.Location) == arm.Unanswered:
			hidden, status = resp, resp.StatusCode
			resp.StatusCode = http.StatusServiceUnavailable // every poller goes on after this one
		}
	}))
	if hidden != nil {
		hidden.StatusCode = status
		if responseOf(err) == hidden {
			err = runtime.NewResponseError(hidden)
		}
	}
	return last, err
}

// readResult reads the result of a poller that is done, and whose last answer was last.
func (op *operation[T]) readResult(ctx context.Context, last *http.Response) step[T] {
	result, err := op.read(ctx)
	answer, resp := parse(last), responseOf(err)
	aboutOperation := last != nil && (isSuccess(last) || answer.Progress(arm.Location) == arm.Failed)
	switch {
	case aboutOperation && resp == last:
		return op.failed(last, err)
	case aboutOperation && answer.HasFailedStatus() && !isAcceptance(last):
		// azcore takes any 200 from a Location URL for success, and its Operation-Location poller reports a later read.
		return op.failed(last, runtime.NewResponseError(last))
	case err == nil:
		return succeeded(result)
	case last != nil && !isSuccess(last):
		return pollFailed[T](intercept.EndUnknown(fmt.Errorf("azure: a poll was refused, and the operation may still be running: %w", err)))
	}
	err = fmt.Errorf("azure: the operation has ended, but its result could not be read: %w", err)
	if resp != nil && resp == op.failedRead { // azcore has lost the result's URL, and sends nothing more
		err = intercept.EndUnknown(err)
	}
	op.failedRead = resp
	return pollFailed[T](err)
}

// followResource stands in for the polls of an operation whose first answer shows an old state.
// All that azcore will still send is the final GET, so that is repeated.
func (op *operation[T]) followResource(ctx context.Context, first *http.Response) step[T] {
	var resource *http.Response
	result, err := op.read(policy.WithCaptureResponse(ctx, &resource))
	answer := parse(resource)
	var s step[T]
	switch progress := answer.Progress(arm.Resource); {
	case resource == nil && (err == nil || responseOf(err) == first):
		return pollFailed[T](intercept.EndUnknown(fmt.Errorf(
			"azure: the operation was accepted, but azcore took the resource's state, %s, for its end, and will not poll it", tag.Quote(parse(first).State()))))
	case err != nil:
		return pollFailed[T](err)
	case progress == arm.Failed:
		s = op.failed(resource, runtime.NewResponseError(resource))
	case progress == arm.Running:
		s.NotBefore = answer.RetryAfter()
	default:
		s = succeeded(result)
	}
	s.State = answer.State()
	return s
}

// read asks a copy of the poller, because a poller remembers a 404 from its final GET for good.
func (op *operation[T]) read(ctx context.Context) (T, error) {
	if op.ownRetries {
		ctx = withoutRetries(ctx, func(*http.Response) {})
	}
	copied := *op.poller
	return copied.Result(ctx)
}
