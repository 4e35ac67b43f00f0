package awssdk

import (
	"context"
	"io"
	"reflect"

	"github.com/aws/smithy-go/middleware"

	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/intercept"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/ratelimit"
)

// Send implements intercept.Request. Each sending passes all the SDK's steps
// after Retry, so it has credentials and a signature that are fresh.
func (c *call) Send(ctx context.Context, _ intercept.Attempt) intercept.Sent {
	if c.left {
		if err := c.request.RewindStream(); err != nil {
			return intercept.Sent{Result: outcome.New(outcome.NotSent, err)}
		}
	}
	var said error
	c.left = false
	result := c.Policy.Caller.Request(ctx, func(step context.Context) error {
		said = clock.Outlast(c.caller, step, func(ctx context.Context) (err error) {
			c.out, c.metadata, err = c.next.HandleFinalize(ctx, middleware.FinalizeInput{Request: c.request.Clone()})
			return err
		})
		return judged(said)
	})
	if !c.left {
		if result.Err != nil {
			result.Effect = outcome.NotSent
		}
		return intercept.Sent{Result: result}
	}
	c.sent, c.lastErr, c.unknown = true, said, c.unknown || result.Effect == outcome.Unknown
	if result.Judged.Kind == classify.Busy {
		c.Parent = c.host + "/" + firstIdentifier(c.input)
	}
	return intercept.Sent{Result: result, Said: said}
}

// judged returns err with the verdict that its status demands. A 5xx is a refusal only with a throttling code.
func judged(err error) error {
	if v := classify.Of(err); v.Status >= 500 && (v.Kind == classify.Busy || v.Kind == classify.Propagating) {
		v.Kind, v.Ambiguous = classify.Transient, true
		return classify.Mark(err, v)
	}
	return err
}

// send is the last step before the request leaves. Only here are its host and its account known, and with those its Throttle.
func (c *call) send(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (out middleware.FinalizeOutput, metadata middleware.Metadata, err error) {
	if request, ok := in.Request.(*smithyhttp.Request); ok {
		c.host, c.accessKey = request.URL.Host, accessKeyOf(request)
	}
	if c.throttles != nil && c.Call.Throttles[1] == nil {
		throttle := ratelimit.Of(c.throttles.For(c.host + "/" + c.operation))
		c.Call.Throttles[1] = throttle.NewCall(c.Policy.OwnRules, scope{c})
		c.Policy.Caller.Rules = throttle.Rules(c.Policy.Caller.Rules)
		turn, free := c.Call.Throttles[1].Try(ctx)
		if !free {
			return out, metadata, intercept.ErrNeedsTurn
		}
		ctx = turn.Start(ctx)
		defer func() { turn.Report(err) }()
	}
	c.left = true
	return next.HandleFinalize(ctx, in)
}

// NeedsCheck implements intercept.Request. AWS has no general way to read a resource again.
func (*call) NeedsCheck(intercept.Attempt) bool { return false }

// Check implements intercept.Request.
func (*call) Check(context.Context) outcome.Result { return outcome.Result{} }

// MayRepeat implements intercept.Request.
func (c *call) MayRepeat(r outcome.Result) bool {
	_, repeats := c.unsettled.Get(c.identity())
	switch {
	case c.gaveUp:
		return false
	case r.Effect == outcome.NotSent: // the call for its credentials has left that to this one
		return r.Judged.Kind == classify.Throttled
	case r.Effect != outcome.Refused, classify.HasCode(r.Err, "ConditionalCheckFailed"): // one of a transaction's reasons
		return false
	case (c.unknown || repeats && r.Judged.Kind == classify.Busy) && !c.isSafeToRepeat(): // its own first sending may be what is in the way
		return false
	case c.request.GetStream() != nil && !c.request.IsStreamSeekable():
		return false
	}
	return outcome.IsRefusal(r.Judged.Kind) && !c.writesBack()
}

// bodyOf returns the stream in a call's input, if it cannot be rewound. It comes from the input,
// because the SDK drops one that is empty, as a bytes.Buffer is once it has been sent.
func bodyOf(input any, enclosing outcome.Enclosing) io.Reader {
	if !enclosing.Exists() {
		return nil
	}
	for _, field := range fieldsOf(input) {
		if field.Kind() == reflect.Interface {
			if body, ok := reflect.TypeAssert[io.Reader](field); ok {
				if _, rewinds := body.(io.Seeker); !rewinds {
					return body
				}
			}
		}
	}
	return nil
}
