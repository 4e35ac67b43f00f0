package intercepthttp

import (
	"context"
	"errors"
	"net/url"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/intercept"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/waiter"
)

// Operations is a Dialect whose changes can go on after their answer.
type Operations interface {
	// Operation reads the 2xx answer to a change, which was sent to u. It returns the operation to poll.
	// Or else it returns Made, or Accepted, or an error: an operation's own matches waiter.ErrFailed.
	Operation(method string, u *url.URL, first *Answer, holdsKey bool) (Operation, outcome.Effect, error)
}

// An Operation is a Dialect's way to learn how one ends. It is a value, and holds no credential.
type Operation interface {
	// URL is the address to poll.
	URL() *url.URL
	// Read reads the answer to a poll. It returns the operation for the next.
	Read(*Answer) (Operation, intercept.Poll)
	// Ended may change the first answer, now that last has shown how the operation ended.
	// It returns for how long the caller's SDK may yet read the resource, and take what it sees for its own result.
	Ended(first, last *Answer, succeeded bool) (unreadFor time.Duration)
}

// operationOf is what became of the change that was accepted with first, or else its operation.
func (c *call) operationOf(ctx context.Context, dialect Operations, first *Answer, holdsKey bool) (outcome.Result, intercept.Operation) {
	op, effect, err := dialect.Operation(c.request.Method, c.request.URL, first, holdsKey)
	switch {
	case op != nil:
		return outcome.Result{Effect: outcome.Accepted}, &operation{op, first.retryAfter(), c.token()}
	case errors.Is(err, waiter.ErrFailed):
		c.noteFailure(ctx)
		return c.Policy.Caller.Of(c.request.Context(), Redact(err)), nil
	}
	return outcome.New(effect, err), nil
}

// An operation implements intercept.Operation.
type operation struct {
	Operation
	delay time.Duration // before the first poll
	owner *byte         // stands for the call that began it, which must not be kept in memory
}

func (c *call) token() *byte {
	c.id = new(byte)
	return c.id
}

func (o *operation) Follow(ctx context.Context, by intercept.Request) outcome.Result {
	c, ok := by.(*call)
	if !ok {
		return outcome.New(outcome.Accepted, errors.New("the operation cannot be polled through this client"))
	}
	options := waiter.Options{Rules: c.Policy.Caller.Rules}
	if _, ok := c.Dialect.(Documents); ok { // elsewhere each poll has a fresh token, so a denial lasts
		options.DeniedFor = intercept.DeniedFor
	}
	if c.id == o.owner {
		options.Delay = o.delay
	}
	var (
		op   = o.Operation
		last *Answer
	)
	poll := func(ctx context.Context) (p intercept.Poll) {
		if last, p.Err = c.get(ctx, op.URL(), nil); p.Err == nil {
			op, p = op.Read(last)
			p.NotBefore, p.Err = last.retryAfter(), Redact(p.Err)
		}
		if p.Outage = true; c.id != o.owner && !p.Done && p.Err != nil && !classify.Is(p.Err, classify.Throttled) {
			p.Err = intercept.EndUnknown(p.Err) // it may have ended long ago, and must not keep this call out
		}
		return p
	}
	err := intercept.Follow(ctx, options, c.Retry.For.Transient, poll)

	result := outcome.Result{Effect: outcome.Made}
	switch {
	case errors.Is(err, waiter.ErrFailed):
		result = outcome.New(outcome.Failed, err)
	case err != nil:
		return outcome.New(outcome.Accepted, err)
	}
	if c.id == o.owner {
		c.noteEnd(err == nil, op.Ended(c.last.answer, last, err == nil))
		if err != nil {
			c.noteFailure(ctx)
		}
	}
	return result
}
