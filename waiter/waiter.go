// Package waiter polls until a resource has settled.
//
// Choose [ForState] for a resource that reports a state, [UntilGone] after a
// delete, and [Until] for anything else. Package azure has the wait for azcore's
// pollers. To send a request again, rather than poll, use package retryable.
//
// A poll that fails for a temporary reason does not end a wait, nor does one that hangs:
// it is cut off after a minute or so, and the next gets four times as long. There is one
// last poll just before the deadline. A wait that ends without an answer is
// Final, Ambiguous and Unknown to package classify, whatever the last poll said:
// the change may still go through, so it must not be sent again.
package waiter

import (
	"context"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/ratelimit"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/throttle"
)

// Options says how to poll. The zero value polls at once, and then every 1 to
// 10 seconds. A negative wait or window means "not at all".
type Options struct {
	Timeout time.Duration // 0: the context's deadline or, without one, an hour
	Delay   time.Duration // before the first poll. 0: none
	// MinInterval and MaxInterval bound the gap between polls, which is a
	// quarter of the time waited so far. 0: 1 s, and 10 s or MinInterval if that
	// is more. Negative: 100 ms. A poll's RetryAfter is a floor, even above MaxInterval.
	MinInterval, MaxInterval time.Duration
	// Expected is about how long the wait will take. Polls are then up to a
	// minute apart (or MaxInterval, if set) at first, and close together around
	// that time. Too long a guess makes the wait late, so guess low. 0: no guess.
	Expected time.Duration
	// CalmFor is how long success must hold, once a poll has said "not yet". So it is
	// like StableFor, but costs nothing if the first poll succeeds. 0: no time.
	CalmFor time.Duration
	// StableFor is how long success must hold, even if the first poll shows it.
	// Anything else starts the time again, except a poll that fails as
	// Throttled or Transient. Set it above the longest that reads lag. 0: no time.
	StableFor time.Duration
	// Confirmations is how many successes in a row are needed. Anything else
	// starts the count again. When time is short they come closer together, down
	// to MinInterval. 0: one.
	Confirmations int
	// NotFoundFor is how long NotFound is tolerated, when no poll in between
	// finds the resource. 0: 2 min.
	NotFoundFor time.Duration
	// DeniedFor is how long polls in a row may be Denied, as while a token is renewed. 0: not at all.
	DeniedFor time.Duration
	Rules     classify.Rules // judge the errors, before the built-in rules
	// Throttle paces the polls with every other call that names it. Each poll
	// joins the back of the queue, and the wait there counts toward Timeout. nil: none.
	Throttle *throttle.Throttle
}

// rules returns Rules, followed by the Throttle's.
func (o *Options) rules() classify.Rules { return ratelimit.Of(o.Throttle).Rules(o.Rules) }

func (o *Options) validate() error {
	switch _, _, ordered := o.intervals(); {
	case o.Timeout < 0:
		return tag.Misuse("waiter: Options.Timeout is negative")
	case o.Confirmations < 0:
		return tag.Misuse("waiter: Options.Confirmations is negative")
	case !ordered:
		return tag.Misuse("waiter: Options.MinInterval (%v) is more than MaxInterval (%v)", o.MinInterval, o.MaxInterval)
	}
	return nil
}

// Until polls check until it says done. A wait that fails gives an [*Error].
//
// With done false, an error is the poll's, and a temporary one does not end the
// wait. docs/reference/steps.md has the table.
//
// With done true, or marked by [Failed], an error is the operation's own. The
// result matches [ErrFailed], keeps its kind, and is not Ambiguous, so cloudmut.Run
// may send the change again. But a 5xx, a rate limit or a network error is taken for
// the poll's unless it is marked. Have done false whenever the poll itself failed:
//
//	return err == nil && ready, err
func Until(ctx context.Context, o Options, check func(context.Context) (done bool, err error)) error {
	if check == nil {
		return tag.Misuse("waiter: check is nil")
	}
	return wait(ctx, o, "", func(ctx context.Context, _ time.Duration) pollResult {
		done, err := check(ctx)
		details := outcome.PollOf(err)
		r := pollResult{status: pending}
		switch err := details.Err; {
		case done && err != nil && !o.isPollsOwn(ctx, err):
			r = pollResult{status: failed, err: err}
		case err != nil:
			r = readError(ctx, err)
		case done:
			r.status = reached
		}
		r.state, r.notBefore = details.State, details.NotBefore
		return r
	})
}

// UntilGone polls read until its error is NotFound. Its other errors are as in [Until], with done false.
func UntilGone(ctx context.Context, o Options, read func(context.Context) error) error {
	if read == nil {
		return tag.Misuse("waiter: read is nil")
	}
	return wait(ctx, o, deletion, func(ctx context.Context, _ time.Duration) pollResult {
		err := read(ctx)
		if err == nil {
			return pollResult{status: pending, state: "present"}
		}
		return o.orGone(ctx, readError(ctx, err))
	})
}
