package awssdk

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/intercept"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/retry"
	"github.com/cloudmut/cloudmut/throttle"
)

// A call is one call of a client's method. It belongs to one goroutine.
type call struct {
	*shared
	throttles *throttle.Set
	policy    *retry.Policy
	mutation  func(context.Context, any) (cloudmut.Mutation, bool)

	operation string
	hasToken  bool
	input     any

	attempts // a call that has a Mutation has one for each Apply
}

// attempts is the SDK's attempts at one request.
type attempts struct {
	intercept.Call
	began     time.Time
	host      string
	accessKey string
	sent      bool  // some attempt was
	unknown   bool  // some attempt may have taken effect
	lastErr   error // of the last that was sent
	gaveUp    bool  // the engine has used up a window

	// These are for the attempt under way.
	caller   context.Context
	request  *smithyhttp.Request
	next     middleware.FinalizeHandler
	out      middleware.FinalizeOutput
	metadata middleware.Metadata
	left     bool // its request has
}

// A finalError goes past the SDK's Retry middleware as a result. As an error it
// could be retried, whatever its type, since a Retryer may retry anything.
type finalError struct{ err error }

var errBodyUsed = classify.Mark(
	errors.New("awssdk: an earlier attempt has read the request's body, which is not an io.Seeker: make the body inside Apply"),
	classify.Verdict{Kind: classify.Invalid, Final: true})

// ID implements middleware.FinalizeMiddleware.
func (*call) ID() string { return callID }

// HandleFinalize runs around all the SDK's attempts.
func (c *call) HandleFinalize(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (middleware.FinalizeOutput, middleware.Metadata, error) {
	c.attempts = attempts{began: time.Now(), Call: intercept.Call{
		Request: c, Name: c.operation, Read: isRead(c.operation), Deletes: isDelete(c.operation), Policy: *c.policy,
		Enclosing: outcome.EnclosingOf(ctx), OwnsRefusals: isOfTransfer(in),
	}}
	intercept.SetWindows(&c.Policy, c.Read, c.Deletes)
	c.Policy.Windows.Never(classify.Transient)
	c.Call.Throttles[0] = c.Policy.Throttle.NewCall(c.Policy.OwnRules, scope{c})

	if body := bodyOf(c.input, c.Enclosing); body != nil && !c.Enclosing.Use(body) {
		return middleware.FinalizeOutput{}, middleware.Metadata{}, outcome.New(outcome.NotSent, errBodyUsed).ToError()
	}

	// The SDK's own calls inside this one, such as for credentials, are not the change.
	out, metadata, err := next.HandleFinalize(outcome.Intercepted(ctx), in)
	if final, ok := out.Result.(finalError); ok {
		out, err = middleware.FinalizeOutput{}, final.err
	}
	if request, ok := in.Request.(*smithyhttp.Request); ok && request.IsStreamSeekable() && (err != nil || c.Enclosing.Exists()) {
		_ = request.RewindStream() // for a caller who sends the same input again. If it fails, so does that
	}
	if c.noteRead(err); err != nil && c.unknown && !c.isSafeToRepeat() {
		c.unsettled.Set(c.identity(), struct{}{})
	}
	return out, metadata, c.withEffect(err)
}

// withEffect makes err tell what all the attempts came to, where a callback's result will be judged by it.
func (c *call) withEffect(err error) error {
	switch {
	case err == nil || c.Read || !c.Enclosing.Exists():
		return err
	case c.unknown:
		return outcome.New(outcome.Unknown, err).ToError()
	case !c.sent: // even after a 500 from the source of the credentials
		return outcome.New(outcome.NotSent, err).ToError()
	}
	return err
}

// attempt runs around each of the SDK's attempts. It has the engine send the request, and decides whether the Retryer may see the error.
func (c *call) attempt(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (middleware.FinalizeOutput, middleware.Metadata, error) {
	request, ok := in.Request.(*smithyhttp.Request)
	if !ok {
		return next.HandleFinalize(ctx, in)
	}
	c.caller, c.request, c.next, c.left = ctx, request, next, false
	end := c.engine.Do(ctx, &c.Call)
	c.gaveUp = c.gaveUp || end.GaveUp
	if end.Err == nil {
		return c.out, c.metadata, nil
	}

	err := c.errorOf(ctx, end)
	if end.OutOfTime || !c.retryerMaySee(end.Result) {
		return middleware.FinalizeOutput{Result: finalError{err}}, c.metadata, nil
	}
	return c.out, c.metadata, err
}

// errorOf is the SDK's own last error, wherever that says all there is to say.
func (c *call) errorOf(ctx context.Context, end intercept.End) error {
	switch {
	case c.lastErr == nil:
		return end.Err
	case end.Attempts == 0 && end.OutOfTime: // an earlier attempt of the SDK's was the last that was sent
		effect := outcome.Refused
		if c.unknown {
			effect = outcome.Unknown
		}
		r := outcome.New(effect, end.Err)
		return classify.Mark(fmt.Errorf("%w; the attempt before failed: %w", end.Err, c.lastErr), r.Verdict())
	case !errors.Is(end.Err, c.lastErr):
		return end.Err
	}
	return outcome.WithContextError(ctx, c.lastErr)
}

// isOfTransfer reports whether S3's transfer manager makes the call. Its body is a piece of
// a stream, which a second Apply would find used up. The same piece twice does no harm.
func isOfTransfer(in middleware.FinalizeInput) bool {
	request, ok := in.Request.(*smithyhttp.Request)
	return ok && strings.Contains(request.Header.Get("User-Agent"), "s3-transfer")
}

// isSafeToRepeat reports whether sending the request twice does no harm.
func (c *call) isSafeToRepeat() bool { return c.Read || c.hasToken || c.OwnsRefusals }

// retryerMaySee reports whether it is safe, and of use, for the SDK to send the request again after it ended as r.
func (c *call) retryerMaySee(r outcome.Result) bool {
	switch {
	case c.isSafeToRepeat() || !c.Enclosing.SendsOnce() || r.Effect == outcome.NotSent:
		return true
	case r.Effect == outcome.Unknown:
		return false
	}
	// Only the SDK can renew a credential, or correct for the clock.
	return !c.Enclosing.WillRetry(false) || r.Judged.Kind == classify.Denied || classify.HasCode(r.Err, credentialCodes...)
}

// credentialCodes are those for an expired credential or a wrong clock that classify may not call Denied.
var credentialCodes = []string{"ExpiredToken", "ExpiredTokenException", "RequestExpired", "RequestTimeTooSkewed", "RequestInTheFuture", "InvalidSignatureException"}
