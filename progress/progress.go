// Package progress tells logs and metrics what the other packages are doing:
// who waits for which key, what is being retried, what the last poll saw.
//
// Set an observer once on a context, as with net/http/httptrace, and every
// call below that context reports to it. A long wait for a key reports again
// every 30 seconds and a wait for the cloud reports each poll, so that "still
// creating…" always comes with a reason.
package progress

import (
	"context"
	"time"

	"github.com/cloudmut/cloudmut/internal/ctxkey"
)

// Kind says what happened. Later releases may add kinds. The zero Kind is never reported by the library.
type Kind string

// The kinds of event, with the fields of [Event] that each one fills.
const (
	// Queued: waiting for Key since Elapsed. State says who holds it, or why it is not free.
	Queued Kind = "queued"
	// Acquired: Key is held, after waiting for Elapsed.
	Acquired Kind = "acquired"
	// Released: Key was unlocked, and cools down for Next.
	Released Kind = "released"
	// Lost: the lease on Key was lost while it was held. It comes just before Released.
	Lost Kind = "lost"
	// Cooling: sending nothing for Next between two changes, with the keys held.
	Cooling Kind = "cooling"
	// Retrying: Attempt failed with Err, and there is another after Next.
	Retrying Kind = "retrying"
	// Verifying: about to check whether Attempt, which failed with Err, took effect.
	Verifying Kind = "verifying"
	// Polled: poll number Attempt saw State or Err. Next is the time to the next one, or 0 after the last.
	Polled Kind = "polled"
	// Waiting: a pause goes on for Next, and repeats the fields of the event that
	// announced it. Or a caller still waits for the shared work that State names.
	Waiting Kind = "waiting"
	// Dispatched: a batch for Key was sent. State says how large it is.
	Dispatched Kind = "dispatched"
	// Refused: a fresh.Guard's Accept refused a value, with Err. (For a change, see Finished.)
	Refused Kind = "refused"
	// Failed: something went wrong that no caller is given as an error, such as
	// an outage under a watch, a lock's failed renewal or release, or a panic after every caller had left.
	Failed Kind = "failed"
	// Recovered: a watch has a value again, after Attempt reads that failed or were refused.
	Recovered Kind = "recovered"
	// Finished: a Run, or a change through an interceptor, has ended after
	// Attempt attempts and Elapsed, queueing included. Err is nil for a success.
	// State is the outcome, in words that do not change: "made", "accepted",
	// "unknown", "failed", "refused" or "not sent". docs/concepts.md explains them.
	Finished Kind = "finished"
)

// An Event is one thing that happened. Fields that its Kind does not use are zero.
type Event struct {
	Kind    Kind
	Name    string        // of the work; see WithName
	Key     string        // the lock key, or the region
	State   string        // the cloud's state, or a few words for people
	Attempt int           // counted from 1
	Elapsed time.Duration // since the call began
	Next    time.Duration // until the next step
	Err     error
}

type observer func(context.Context, Event)

// WithObserver returns a context below which events go to fn, and then to the
// observers that ctx already has. A nil fn adds nothing.
//
// fn may be called from any goroutine, and from several at once, but never under
// a mutex of the library. The work waits for it, so it should be quick.
func WithObserver(ctx context.Context, fn func(context.Context, Event)) context.Context {
	if fn == nil {
		return ctx
	}
	all := observer(fn)
	if outer, ok := ctx.Value(ctxkey.Observer{}).(observer); ok {
		all = func(ctx context.Context, e Event) {
			fn(ctx, e)
			outer(ctx, e)
		}
	}
	return context.WithValue(ctx, ctxkey.Observer{}, all)
}

type nameKey struct{}

// WithName names the work below ctx. The name labels its events, and is what
// others are told when they wait for a key that it holds.
func WithName(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, nameKey{}, name)
}

// Name returns the innermost name given with [WithName], or "".
func Name(ctx context.Context) string {
	name, _ := ctx.Value(nameKey{}).(string)
	return name
}

// Report gives e to the observers of ctx, if any. An empty e.Name is filled
// from ctx, and so is an empty e.Key within a region's read or a batch.
func Report(ctx context.Context, e Event) {
	fn, ok := ctx.Value(ctxkey.Observer{}).(observer)
	if !ok {
		return
	}
	if e.Name == "" {
		e.Name = Name(ctx)
	}
	if e.Key == "" {
		e.Key, _ = ctx.Value(ctxkey.Subject{}).(string)
	}
	fn(ctx, e)
}
