package awssdk

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/ctxkey"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/ratelimit"
	"github.com/cloudmut/cloudmut/throttle"
)

// A call is one call of a client's method, with all its attempts.
type call struct {
	operation string
	throttles *throttle.Set

	once      bool            // it is a change that the caller will repeat if need be
	place     *ratelimit.Call // taken when the host is first known
	turn      *ratelimit.Turn // waited for, and not yet used
	sent      bool            // some attempt got as far as signing
	ambiguous bool            // some attempt may have taken effect
	lastErr   error           // of the last attempt that was sent
}

// A finalError goes past the SDK's Retry middleware as a result. As an error it
// could be retried, whatever its type, since a Retryer may retry anything.
type finalError struct{ err error }

// errWaited tells attempt that send had to wait for its turn, and sent nothing.
var errWaited = errors.New("awssdk: waited for a turn")

// ID implements middleware.FinalizeMiddleware.
func (*call) ID() string { return callID }

// HandleFinalize runs around all the attempts.
func (c *call) HandleFinalize(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (middleware.FinalizeOutput, middleware.Metadata, error) {
	c.once = outcome.Sending(ctx) && !readOperation.MatchString(c.operation)
	// The SDK's own calls inside this one, such as for credentials, are not the change.
	ctx = context.WithValue(ctx, ctxkey.Sending{}, nil)

	out, metadata, err := next.HandleFinalize(ctx, in)
	if final, ok := out.Result.(finalError); ok {
		out, err = middleware.FinalizeOutput{}, final.err
	}
	if err != nil && c.once && !c.sent {
		err = outcome.New(outcome.NotSent, err).ToError() // even after a 500 from the source of the credentials
	}
	if c.once && c.sent {
		effect := outcome.Made
		if err != nil {
			effect = outcome.Caller{}.Of(ctx, err).Effect
		}
		outcome.ReportRequest(ctx, effect)
	}
	return out, metadata, err
}

// attempt runs around each attempt, and decides whether the SDK may see its error.
func (c *call) attempt(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (middleware.FinalizeOutput, middleware.Metadata, error) {
	untouched := middleware.FinalizeInput{Request: smithyhttp.RequestCloner(in.Request)}
	out, metadata, err := next.HandleFinalize(ctx, in)
	if errors.Is(err, errWaited) { // the credentials may have expired meanwhile, so the SDK gets them again
		out, metadata, err = next.HandleFinalize(ctx, untouched)
	}
	if err != nil && (c.once && c.sent || ratelimit.Expired(err)) {
		return middleware.FinalizeOutput{Result: finalError{err}}, metadata, nil
	}
	return out, metadata, err
}

// send waits for a turn, and passes the request on to be signed and sent.
func (c *call) send(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (out middleware.FinalizeOutput, metadata middleware.Metadata, err error) {
	if request, ok := in.Request.(*smithyhttp.Request); ok && c.place == nil {
		c.place = ratelimit.Of(c.throttles.For(request.URL.Host + "/" + c.operation)).NewCall(nil)
	}
	if c.turn == nil {
		if c.turn, err = c.place.Wait(ctx); err != nil {
			return out, metadata, c.afterEarlierAttempts(err)
		}
		if c.turn.Waited() {
			return out, metadata, errWaited
		}
	}

	c.sent = true
	out, metadata, err = next.HandleFinalize(c.turn.Start(ctx), in)
	c.turn.Report(err)
	c.turn, c.lastErr, c.ambiguous = nil, err, c.ambiguous || classify.Of(err).Ambiguous
	return out, metadata, err
}

// afterEarlierAttempts adds what the attempts so far came to, to the error of a wait that ran out of time.
func (c *call) afterEarlierAttempts(expired error) error {
	if c.lastErr == nil {
		return expired
	}
	result := outcome.New(outcome.Refused, expired)
	result.Err = fmt.Errorf("%w; the attempt before failed: %w", expired, c.lastErr)
	if c.ambiguous {
		result.Effect = outcome.Unknown
	}
	return classify.Mark(result.Err, result.Verdict())
}
