package waiter

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/aws/smithy-go"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/ratelimit"
	"github.com/cloudmut/cloudmut/internal/tag"
)

// A pollResult is what one poll learned.
type pollResult struct {
	status    status
	state     string
	err       error
	notBefore time.Duration // the pause that the service asked for
	trustedAt time.Duration // for maybeOld: how far into the wait the same result would count
}

type status int

const (
	pending     status = iota
	reached            // success, which may still need confirming
	maybeOld           // an end state that may be from before the change
	failed             // the operation failed, with err
	failedState        // the state is one of States.Failed
	unexpected         // a state that nobody listed; err says so
	pollFailed         // the poll itself failed, with err
)

// What stands for a resource that is not there: as a state, and as what a wait is for.
const (
	notFound = "not found"
	deletion = "the resource to be gone"
)

// readError is the result of a poll that returned err.
func readError(ctx context.Context, err error) pollResult {
	if failure := outcome.AsFailure(ctx, err); failure != nil {
		return pollResult{status: failed, err: failure}
	}
	return pollResult{status: pollFailed, err: err}
}

// orGone is r for a wait to which a poll's NotFound is success.
func (o *Options) orGone(ctx context.Context, r pollResult) pollResult {
	if r.status == pollFailed && outcome.Judge(ctx, o.rules(), r.err).Kind == classify.NotFound {
		return pollResult{status: reached, state: notFound}
	}
	return r
}

// pollError is the error of the poll's own request, if that failed.
func (r pollResult) pollError() error {
	if r.status == pollFailed {
		return r.err
	}
	return nil
}

// isPollsOwn reports whether err, which a check returned with done, is about its own request.
func (o *Options) isPollsOwn(ctx context.Context, err error) bool {
	v := outcome.Judge(ctx, o.rules(), err)
	if outcome.Interrupted(ctx, err, v) {
		return true
	}
	// The failure of an operation comes as data, or as text. An SDK's own type of error comes of a request.
	var (
		aws  smithy.APIError
		grpc = strings.Contains(fmt.Sprint(err), "rpc error: code = ")
	)
	ofRequest := v.Status >= http.StatusBadRequest || grpc || errors.As(err, &aws)
	switch {
	case errors.Is(err, ErrFailed):
		return false
	case ofRequest && (v.Kind == classify.Throttled || v.Kind == classify.Transient), ratelimit.Expired(err):
		return true
	}
	return v.Status == http.StatusTooManyRequests || v.Status >= http.StatusInternalServerError || v.Code == "" && tag.DetailsOf(err).Network
}
