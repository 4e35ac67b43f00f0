package cloudmut

import (
	"context"
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/retry"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/retryable"
)

// A Mutation is one change. Only Apply is required; a nil step is skipped.
type Mutation struct {
	Name       string            // for errors, progress events and callers who wait for the keys. Empty: the context's progress.Name
	Locks      *keyedmutex.Mutex // nil: keyedmutex.Default()
	Keys       []string          // locked exclusively. None: no lock, as inside a batch
	SharedKeys []string          // locked shared, as with an RWMutex's RLock

	// Ready waits until the parent can take a change. It is the last thing before
	// every Apply, so the read of a read-modify-write belongs here. It also runs
	// before a cool-down between attempts, and before Verify.
	Ready func(context.Context) error
	// Apply sends the change, once, with the context that it is given. Turn the SDK's
	// own retries off, as awssdk.Middleware does. Its error is taken to be about the
	// change, so a read or a check of the answer belongs in Settle.
	Apply func(context.Context) error
	// Await waits for the end of the long-running operation that Apply began.
	// An error that matches waiter.ErrFailed is the operation's own, and leads
	// back to Apply if its kind is retried. Any other is taken for a failed poll.
	Await func(context.Context) error
	// Settle runs once the change is made, and waits until reads show it.
	Settle func(context.Context) error

	// Idempotent says that Apply is safe to send again without checking. Verify is then not used.
	Idempotent bool
	// Verify reports whether an ambiguous Apply succeeded. A "no" has to hold for
	// Retry.VerifyFor, and an error is never a "no". After a "yes" Await is
	// skipped, as there is no operation to poll. So where Apply starts a long one,
	// have Ready wait for its end, or say "yes" once it shows and wait in Settle.
	Verify func(context.Context) (bool, error)

	// Cooldown is how long to send nothing after an Apply that the service did not
	// refuse. Run returns without waiting for the last one: the keys stay locked for
	// that long. Inside a batch Run has no keys, so set the Batcher's Cooldown too. 0: none.
	Cooldown time.Duration
	// QueueTimeout bounds the wait for the keys. 0: as long as the context. Negative: do not wait.
	QueueTimeout time.Duration
	// Timeout runs from Ready to Settle, so queueing does not use it up, as it
	// does a deadline on the context. 0: that deadline or, without one, an hour.
	Timeout time.Duration
	// Retry governs Ready, Apply and Await together. Its AttemptTimeout bounds each
	// Apply and each Verify. Its Throttle paces Apply alone, with the keys held. If
	// Apply had to wait there, Ready is called again first.
	Retry retryable.Policy
}

// validate returns the policy of m.Retry, or an error that names the first invalid field.
func (m *Mutation) validate() (retry.Policy, error) {
	policy, err := retry.PolicyOf(m.Retry)
	switch {
	case m.Apply == nil:
		err = tag.Misuse("cloudmut: Mutation.Apply is nil")
	case m.Timeout < 0:
		err = tag.Misuse("cloudmut: Mutation.Timeout is negative")
	case m.Retry.VerifyFirst && m.Idempotent:
		err = tag.Misuse("cloudmut: Mutation.Retry.VerifyFirst is set, but an Idempotent mutation does not verify")
	case m.Retry.VerifyFirst && m.Verify == nil:
		err = tag.Misuse("cloudmut: Mutation.Retry.VerifyFirst is set, but Mutation.Verify is nil")
	}
	return policy, err
}

// SkipDelays is for tests that replay recorded traffic. Below the context that
// it returns, sleeps and cool-downs take no time, but count toward windows and
// Timeouts as if they had. Waits on different goroutines count as side by side.
// Locks still exclude, and another call's cool-down is ignored. A fresh.Guard's
// Watch keeps its pace.
func SkipDelays(ctx context.Context) context.Context { return clock.Skip(ctx) }
