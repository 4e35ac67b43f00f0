package transport

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/cloudmut/cloudmut/azure/internal/outage"
	"github.com/cloudmut/cloudmut/azure/internal/redact"
	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/lro"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/waiter"
)

// An operation is where and how to poll.
type operation struct {
	style  lro.Style
	url    *url.URL
	outage outage.Outage
}

// follow learns how the change that was accepted with first ends. It also returns that end, if it polled for it.
func (c *change) follow(ctx context.Context, first *answer, holdsKey bool) (outcome.Result, lro.Progress) {
	op, err := c.operationOf(first)
	if err != nil {
		return outcome.New(outcome.Accepted, err), lro.Unanswered
	}
	if op.style == lro.Resource {
		if result, final := c.resultWithoutPolling(ctx, first, holdsKey); final {
			return result, lro.Unanswered
		}
	}

	options := waiter.Options{Delay: first.parsed.RetryAfter(), Rules: repeatFailedPolls}
	result := outcome.Caller{Rules: c.caller.Rules}.Await(ctx, func(ctx context.Context) error {
		return waiter.Until(ctx, options, func(ctx context.Context) (bool, error) { return c.check(ctx, op) })
	})
	switch {
	case result.Err == nil:
		return result, lro.Succeeded
	case errors.Is(result.Err, waiter.ErrFailed):
		return result, lro.Failed
	}
	return result, lro.Unanswered
}

// repeatFailedPolls has a wait go on after any poll that failed. The operation's Outage bounds that.
var repeatFailedPolls = classify.Rules{{Kind: classify.Transient, Match: func(err error) bool { return !errors.Is(err, waiter.ErrFailed) }}}

func (c *change) operationOf(first *answer) (*operation, error) {
	op := &operation{style: lro.Resource, url: c.request.URL, outage: outage.Outage{Limit: c.pollWindow}}
	style, address := first.parsed.Operation()
	if style == lro.Resource {
		return op, nil
	}
	u, err := c.pollingURL(c.request.URL, address)
	if err != nil {
		return nil, err
	}
	namesNoOperation := style == lro.Location && first.StatusCode != http.StatusAccepted && c.isOwnAddress(u)
	if !namesNoOperation {
		op.style, op.url = style, u
	}
	return op, nil
}

// isOwnAddress reports whether u is the address of the resource that is changed.
func (c *change) isOwnAddress(u *url.URL) bool { return strings.EqualFold(u.Path, c.request.URL.Path) }

// pollingURL parses an address in a header of the answer from base.
// Polls carry the caller's token, so it must have the request's origin.
func (c *change) pollingURL(base *url.URL, address string) (*url.URL, error) {
	u, err := base.Parse(address)
	if err != nil {
		return nil, errors.New("armhttp: the operation's URL cannot be parsed, so it was not followed") // err quotes the query
	}
	if origin := originOf(u); origin != originOf(c.request.URL) {
		return nil, fmt.Errorf("armhttp: the operation is at %q and not where the request went, so it was not followed", origin)
	}
	u.User = c.request.URL.User
	return u, nil
}

// resultWithoutPolling is for a first answer that names no operation. final is false if the resource is to be polled.
func (c *change) resultWithoutPolling(ctx context.Context, first *answer, holdsKey bool) (result outcome.Result, final bool) {
	isResource := c.request.Method == http.MethodPut || c.request.Method == http.MethodPatch
	state, pending := first.parsed.ResourceProgress(), first.StatusCode == http.StatusAccepted
	switch {
	case !isResource && pending:
		return outcome.New(outcome.Accepted, errors.New("armhttp: the answer names no operation to follow")), true
	case !isResource:
	case state == lro.Running || pending && state != lro.Succeeded || first.readErr != nil:
		return outcome.Result{Effect: outcome.Accepted}, !holdsKey // without a key nobody waits for its end
	case state == lro.Failed:
		return outcome.Caller{Rules: c.caller.Rules}.Await(ctx, func(context.Context) error { return first.failure() }), true
	}
	return outcome.Result{Effect: outcome.Made}, true
}

// check is one step of waiter.Until.
func (c *change) check(ctx context.Context, op *operation) (done bool, err error) {
	answer, err := c.poll(ctx, op.url)
	if err != nil {
		return false, op.outage.Extend(ctx, err)
	}
	details := outcome.Poll{State: answer.parsed.State(), NotBefore: answer.parsed.RetryAfter()}
	if c.request.Method == http.MethodDelete && answer.StatusCode == http.StatusNotFound && c.isOwnAddress(op.url) {
		return true, details
	}
	switch answer.parsed.Progress(op.style) {
	case lro.Succeeded:
		return true, details
	case lro.Failed:
		details.Err = answer.failure()
	case lro.Running:
		op.outage.End()
		if next := answer.Header.Get("Location"); next != "" && op.style == lro.Location && answer.StatusCode == http.StatusAccepted {
			op.url, err = c.pollingURL(op.url, next)
			details.Err = outage.EndUnknown(err)
		}
	case lro.Unanswered:
		if err = answer.refusal(); err == nil {
			err = errors.New("armhttp: the answer to a poll shows no state")
		}
		details.Err = op.outage.Extend(ctx, err)
	}
	return false, details
}

// poll sends one GET, with the headers of the caller's request that make sense for it.
func (c *change) poll(ctx context.Context, u *url.URL) (*answer, error) {
	r := (&http.Request{Method: http.MethodGet, URL: u, Host: c.request.Host}).Clone(ctx)
	r.Header = HeaderFor(r.Method, c.request.Header)
	permit, err := c.newCall(r).Wait(ctx)
	if err == nil {
		err = c.authorize(r)
	}
	if err != nil {
		return nil, err
	}
	var answer *answer
	result := c.caller.Read(ctx, permit.Wrap(func(ctx context.Context) (err error) {
		if answer, err = c.sendAndRead(ctx, r); err != nil {
			return redact.Queries(err)
		}
		answer.close()
		if answer.readErr != nil {
			answer, err = nil, fmt.Errorf("armhttp: reading the answer to a poll: %w", redact.Queries(answer.readErr))
			return err
		}
		return answer.refusal()
	}))
	if answer == nil {
		return nil, result.Err
	}
	return answer, nil
}
