// Package awssdk makes aws-sdk-go-v2 clients wait out conflicts and rate limits, with one
// line in their aws.Config. The code that calls them stays as it is. It imports smithy-go, and not the SDK.
//
// A call that AWS refuses for now is sent again: another change is in progress, a role is
// too new, or the account is throttled. Inside cloudmut.Run, a change that may have been
// made is not repeated blindly. docs/aws.md has the rules.
package awssdk

import (
	"cmp"
	"context"
	"errors"
	"reflect"

	"github.com/aws/smithy-go/middleware"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/internal/intercept"
	"github.com/cloudmut/cloudmut/internal/retry"
	"github.com/cloudmut/cloudmut/retryable"
	"github.com/cloudmut/cloudmut/throttle"
)

// Options configures [Middleware]. The zero value works.
type Options struct {
	// Throttles paces the calls. It is keyed by host and operation, as in
	// "dynamodb.us-east-1.amazonaws.com/DeleteTable". Under one key, each access key is paced
	// apart, and so is each table that is over its capacity. nil: no pacing.
	Throttles *throttle.Set

	// Retry is for refusals, which use up none of the SDK's attempts or retry quota. By default
	// Throttled is sent again for 5 minutes, Busy for 10 and Propagating for 2. Any other
	// error, and a refusal that outlasts its window, goes to the client's Retryer.
	Retry retryable.Policy

	// Mutation, when it returns true, makes the call whose input that is the Apply of the returned
	// Mutation. So one rule in the client's configuration gives every call of an operation its keys,
	// its Ready and its cool-down, and that Mutation's Retry in place of the one above.
	// Apply and Verify must be nil. It is not asked for a call that is inside an Apply already.
	Mutation func(ctx context.Context, input any) (cloudmut.Mutation, bool)
}

// Middleware goes into aws.Config.APIOptions. It remembers recent reads, so make it once, and share it
// between clients. If it is there twice it still acts once, and each option is the last that is set.
//
// A read is not sent again after Busy or Propagating, nor a delete after Propagating. Nor is a
// Put…, Set… or Update… of what a Get… or Describe… has just read, since it could undo a newer change.
//
// Inside a Run's or a batch's Apply, or DoVerified's op, a change is sent only once, whatever the
// client's Retryer, if it is given that callback's context. The SDK's retries stay on where they are
// safe: for reads, for a call with an idempotency token, in an Idempotent Run, and for an expired
// credential or a wrong clock.
func Middleware(o Options) func(*middleware.Stack) error {
	s := &shared{Options: o}
	s.policy, s.invalid = intercept.PolicyOf("awssdk: Options.Retry", o.Retry)
	return s.install
}

// shared is what the calls through one Middleware have in common.
type shared struct {
	Options
	policy  retry.Policy
	invalid error
	engine  intercept.Engine
	reads   recentReads
	// unsettled has the identities of the changes that lately failed, and may have been made.
	unsettled intercept.Recent[uint64, struct{}]
}

// The middlewares, in the order in which a request passes them. Between attemptID
// and sendID the SDK gets credentials, works out the host, and signs.
const (
	inputID   = "cloudmut:Input"
	callID    = "cloudmut:Call"
	retryID   = "Retry" // the SDK's
	attemptID = "cloudmut:Attempt"
	sendID    = "cloudmut:Send"

	tokenID = "OperationIdempotencyTokenAutoFill" // the SDK's, in the calls that have a token
)

// install adds the middlewares to the stack that the SDK builds for each call, and names for its operation.
func (s *shared) install(stack *middleware.Stack) error {
	steps := stack.Finalize
	if _, ok := steps.Get(retryID); !ok || s.invalid != nil {
		return s.invalid // with no Retry step it is a presigner, which sends nothing
	}
	if installed, ok := steps.Get(callID); ok {
		if c, ok := installed.(*call); ok {
			c.add(s)
		}
		return nil
	}
	c := &call{shared: s, operation: stack.ID(), throttles: s.Throttles, policy: &s.policy, mutation: s.Mutation}
	_, c.hasToken = stack.Initialize.Get(tokenID)
	return errors.Join(
		stack.Initialize.Add(middleware.InitializeMiddlewareFunc(inputID, c.initialize), middleware.After),
		steps.Insert(c, retryID, middleware.Before),
		steps.Insert(middleware.FinalizeMiddlewareFunc(attemptID, c.attempt), retryID, middleware.After),
		steps.Add(middleware.FinalizeMiddlewareFunc(sendID, c.send), middleware.After),
	)
}

// add gives c the options that a second Middleware sets.
func (c *call) add(s *shared) {
	c.throttles = cmp.Or(s.Throttles, c.throttles)
	if !reflect.ValueOf(s.Retry).IsZero() {
		c.policy = &s.policy
	}
	if s.Mutation != nil {
		c.mutation = s.Mutation
	}
}
