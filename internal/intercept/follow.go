package intercept

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/waiter"
)

// DeniedFor is how long the polls of an operation that the library began may be Denied, as while a token is renewed.
const DeniedFor = 2 * time.Minute

// A Poll is what one poll of an operation learned. With Done, Err is the operation's own; without, the poll's.
type Poll struct {
	outcome.Poll
	Done bool
	// Outage says that the poll failed in a way that must not go on until the wait's timeout: it may
	// be the operation's own failure, or the caller has an SDK that is waiting to take the polling over.
	Outage bool
}

// Follow is the one loop that follows an operation to its end. A poll that fails is repeated as
// in waiter.Until. Those that are an Outage may go on for outageLimit: by default, five minutes.
func Follow(ctx context.Context, o waiter.Options, outageLimit time.Duration, poll func(context.Context) Poll) error {
	o.CalmFor, o.StableFor, o.Confirmations = 0, 0, 0 // an operation ends once
	outageLimit = cmp.Or(max(outageLimit, 0), 5*time.Minute)
	var since time.Time // zero while polls are answered
	return waiter.Until(ctx, o, func(ctx context.Context) (bool, error) {
		p := poll(ctx)
		switch {
		case p.Done:
			p.Err = waiter.Failed(p.Err)
		case p.Err == nil:
			since = time.Time{}
		case !p.Outage || classify.Is(p.Err, classify.Throttled):
		case since.IsZero():
			since = clock.Now(ctx)
		case clock.Since(ctx, since) >= outageLimit:
			p.Err = EndUnknown(fmt.Errorf("polls have failed for %v: %w", outageLimit, p.Err))
		}
		return p.Done, p.Poll
	})
}

// EndUnknown returns err for an operation that was accepted, and whose end cannot be learned. It ends a wait.
func EndUnknown(err error) error { return outcome.New(outcome.Accepted, err).ToError() }
