package cloudmut

import (
	"context"
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/progress"
	"github.com/cloudmut/cloudmut/retryable"
)

// A Mutation is one change. Only Apply is required; a nil step is skipped.
type Mutation struct {
	Name       string            // for errors, progress and those who wait. Empty: the context's progress.Name
	Locks      *keyedmutex.Mutex // nil: keyedmutex.Default()
	Keys       []string          // held alone. None: no lock, as inside a batch
	SharedKeys []string          // held beside other shared holders

	Ready  func(context.Context) error // wait until the parent can take a change
	Apply  func(context.Context) error // send it, with the SDK's own retries off
	Await  func(context.Context) error // the verdict of the long-running operation that Apply began
	Settle func(context.Context) error // the change is made: wait until all is calm

	// Idempotent says that Apply is safe to repeat blindly. Verify is then not used.
	Idempotent bool
	// Verify reports whether an ambiguous Apply succeeded. A "no" has to hold for
	// Retry.VerifyFor, and an error is never a "no". After a "yes" Await is
	// skipped, as there is no operation to poll. So where Apply starts a long one,
	// have Ready wait for its end, or say "yes" once it shows and wait in Settle.
	Verify func(context.Context) (bool, error)

	// Cooldown is quiet time after an Apply that was not plainly refused. Run
	// does not wait out the last: the keys stay closed instead. Inside a batch
	// there are none, so set the Batcher's Cooldown too. 0: none.
	Cooldown time.Duration
	// QueueTimeout bounds the wait for the keys. 0: as long as the context. Negative: do not wait.
	QueueTimeout time.Duration
	// Timeout runs from Ready to Settle, so queueing does not use it up, as it
	// does a deadline on the context. 0: that deadline or, without one, an hour.
	Timeout time.Duration
	// Retry governs Ready, Apply and Await together. Its AttemptTimeout bounds each Apply and each Verify.
	Retry retryable.Policy
}

// Run makes the change:
//
//	lock → (Ready → Apply → Await), retried together → Settle → unlock and cool down
//
// Every step runs on the caller's goroutine, so results are plain captured
// variables. Nil means made and settled. A step that failed gives an [*Error],
// and if that is neither Ambiguous nor Final, the change was not made.
//
// After an ambiguous Apply, Run backs off, calls Ready, waits out the cool-down,
// and asks Verify. Only then does it call Apply again, or go on to Settle. With
// neither Verify nor Idempotent it stops with [retryable.ErrAmbiguous]. An error
// that nothing recognises ends the run at once, without Verify, which could hide
// a bug in Apply. Unless it is a service's refusal, it too is reported as Ambiguous.
//
// From Await, an error that matches waiter.ErrFailed (so wrap it with %w) is the
// operation's own, and leads back to Apply if its kind is retried. Any other may
// be the poll's. Throttled and Transient call Await again, by default until
// Timeout. Busy and Propagating count as an ambiguous Apply. The rest, and all of
// Settle's, are Final, Ambiguous and Unknown. Only the operation's own error can
// be NotFound or Exists. A key that could not be had in time is Busy, and a lease
// lost before the end gives [keyedmutex.ErrLost].
//
// The cool-down counts from the unlock, and starts on a cancel or a panic too.
// Only Ready can protect the next holder from a change that is still in flight,
// ours or a stranger's. Where the cloud needs quiet time, wait in Ready with
// waiter.Options.CalmFor. That misses a change that ended just before the first
// poll; waiter.States.TrustAfter does not, but costs every change the quiet time.
func Run(ctx context.Context, m Mutation) error {
	if err := m.validate(); err != nil {
		return err
	}
	if m.Name != "" {
		ctx = progress.WithName(ctx, m.Name)
	}
	r := run{Mutation: m, phase: PhaseLock}
	if err := r.locked(ctx); err != nil {
		return &Error{Name: progress.Name(ctx), Phase: r.phase, Err: err}
	}
	return nil
}

func (m *Mutation) validate() error {
	switch {
	case m.Apply == nil:
		return tag.Misuse("cloudmut: Mutation.Apply is nil")
	case m.Timeout < 0:
		return tag.Misuse("cloudmut: Mutation.Timeout is negative")
	}
	return m.Retry.Validate()
}

// SkipDelays is for tests that replay recorded traffic. Below the context that
// it returns, sleeps and cool-downs take no time, but count toward windows and
// Timeouts as if they had. Locks still exclude, and another call's cool-down is
// ignored. A fresh.Guard's Watch keeps its pace.
func SkipDelays(ctx context.Context) context.Context { return clock.Skip(ctx) }
