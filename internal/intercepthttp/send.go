package intercepthttp

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/intercept"
	"github.com/cloudmut/cloudmut/internal/outcome"
)

// Send implements intercept.Request.
func (c *call) Send(ctx context.Context, a intercept.Attempt) intercept.Sent {
	r, err := c.nextRequest(ctx)
	if err != nil {
		c.guard.failed = false
		return intercept.Sent{Result: outcome.New(outcome.NotSent, err)}
	}
	operations, hasOperations := c.Dialect.(Operations)
	s := c.roundTrip(ctx, r, func(resp *http.Response) bool { return a.Follow && hasOperations || c.isDocument(resp) })
	c.record(s)

	sent := intercept.Sent{Result: s.result, Said: s.result.Err}
	switch answer := s.answer; {
	case answer == nil:
	case s.result.Err != nil:
		sent.Said = answer.Err()
	case answer.StatusCode/100 == 3 && !c.Read: // the client may follow it
		sent.Result = outcome.New(outcome.Refused, &classify.ServiceError{Status: answer.StatusCode, Message: "the request was redirected"})
		if answer.StatusCode <= http.StatusSeeOther { // with a GET, as after a form that was taken
			sent.Result = outcome.Result{Effect: outcome.Accepted}
		}
	case c.Read:
	case hasOperations && a.Follow:
		sent.Result, sent.Operation = c.operationOf(ctx, operations, answer, a.HoldsKey)
	case hasOperations || answer.StatusCode == http.StatusAccepted:
		sent.Effect = outcome.Accepted
	}
	c.noteAnswer(s.answer, sent)
	return sent
}

// nextRequest returns the caller's request for one more sending. A read goes out as it came, the first time.
func (c *call) nextRequest(ctx context.Context) (*http.Request, error) {
	if c.Read && c.sends == 0 && (c.body.stream != nil || c.request.Body == nil) {
		c.body.stream = nil
		return c.request, nil
	}
	r := c.request.WithContext(ctx)
	if !c.Read {
		if _, rewritten := c.Dialect.(Documents); rewritten || !canDecode(r.Header) {
			r.Header = HeaderFor(r.Method, r.Header)
		}
		if err := c.authorize(r); err != nil {
			return nil, err
		}
	}
	return r, c.body.attachTo(r)
}

// record makes s the answer for the caller, unless a later one comes.
func (c *call) record(s sending) {
	if s.result.Effect == outcome.Unknown {
		c.unknown = s
	}
	c.before = c.last
	c.before.answer.release()
	c.sends, c.last, c.guard.failed = c.sends+1, s, false
}

func (c *call) authorize(r *http.Request) error {
	if c.Authorize == nil {
		return nil
	}
	r.Header = r.Header.Clone()
	if err := c.Authorize(r); err != nil {
		return fmt.Errorf("%s: Transport.Authorize: %w", c.Dialect.Package(), Redact(err))
	}
	return nil
}

// roundTrip sends r within ctx and the AttemptTimeout. It reads the answer if that is an error, or read says so.
// What is not read can be streamed later, for as long as the caller's context lasts.
func (c *call) roundTrip(ctx context.Context, r *http.Request, read func(*http.Response) bool) (s sending) {
	caller := c.request.Context()
	send := func(ctx context.Context) error {
		err := clock.Outlast(caller, ctx, func(ctx context.Context) error {
			if ctx != r.Context() {
				r = r.WithContext(ctx)
			}
			resp, err := c.Base.RoundTrip(r) //nolint:bodyclose // The Answer has it.
			switch {
			case err != nil && (ctx.Err() == nil || caller.Err() != nil):
				s.err = err
				return Redact(err)
			case err != nil: // a timeout of ours, or a lost lease
				return fmt.Errorf("%s: the request was sent, and not answered: %w", c.Dialect.Package(), clock.Err(ctx))
			case resp == nil:
				return fmt.Errorf("%s: Transport.Base returned neither an answer nor an error", c.Dialect.Package())
			}
			if s.answer = newAnswer(resp, r); resp.StatusCode >= http.StatusBadRequest || read(resp) {
				s.answer.read()
			}
			return nil
		})
		if err != nil || s.answer.StatusCode < http.StatusBadRequest {
			return err
		}
		return s.answer.judged(s.answer.Err())
	}
	s.result = c.Policy.Caller.Request(ctx, send)
	return s
}

// get sends a GET of our own, with the headers of the caller's request that make sense for it.
// It has an answer, which has been read, or else an error.
func (c *call) get(ctx context.Context, u *url.URL, header http.Header) (*Answer, error) {
	if OriginOf(u) != OriginOf(c.request.URL) { // it carries the caller's token
		return nil, intercept.EndUnknown(fmt.Errorf("%s: the operation is at %q and not where the request went, so it was not followed", c.Dialect.Package(), OriginOf(u)))
	}
	address := *u
	address.User = c.request.URL.User
	r := (&http.Request{Method: http.MethodGet, URL: &address, Host: c.request.Host, Header: HeaderFor(http.MethodGet, c.request.Header)}).WithContext(ctx)
	maps.Copy(r.Header, header)
	turn, err := c.throttleOf(r).NewCall(c.Policy.OwnRules, c.Dialect.Scope(r)).Wait(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.authorize(r); err != nil {
		return nil, asTransient(err)
	}
	s := c.roundTrip(turn.Start(ctx), r, func(*http.Response) bool { return true })
	if s.answer == nil {
		turn.Report(s.result.Err)
		return nil, asTransient(s.result.Err)
	}
	s.answer.release()
	if turn.Report(s.answer.Err()); s.answer.ReadErr != nil {
		return nil, asTransient(fmt.Errorf("%s: reading an answer: %w", c.Dialect.Package(), Redact(s.answer.ReadErr)))
	}
	return s.answer, nil
}

// asTransient returns err, which says nothing of the resource, as a fault that is worth another poll.
func asTransient(err error) error {
	return classify.Mark(err, classify.Verdict{Kind: classify.Transient, Reason: "there was no answer"})
}
