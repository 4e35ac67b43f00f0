// Package fresh keeps a program from acting on a stale or falsely empty read.
//
// During an election a replica can return an empty list, with no error. So a
// [Guard] uses a cheap read only to confirm that nothing has changed. Every value that it returns
// came from the authoritative read, which it makes when the cheap one differs,
// after [Guard.Invalidate], and at least every MaxAge. Package consulkv has a
// ready Guard for Consul.
//
// An authoritative answer can be wrong too: from a wiped cluster, for a token
// that lost its rights, or from a list API that leaves items out. A consumer that
// deletes things sets Accept to a brake, which is a function that refuses a
// suspicious value: [RefuseEmpty], [RefuseLoss] or [ConfirmLoss].
package fresh

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/flight"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/retryable"
)

// A Guard holds the last accepted value of one thing. Callers share that value,
// and must not change what it points to. Set the fields before first use, and do
// not copy a Guard after it.
type Guard[T any] struct {
	// Authoritative is the read that cannot be stale, and the only required
	// field. One runs at a time, with the context values of its first caller.
	Authoritative func(context.Context) (T, error)
	// Cheap is the read that can be stale. Nil: every Read is authoritative.
	Cheap func(context.Context) (T, error)
	// Wake, for Watch, blocks until something may have changed since the latest
	// authoritative read. It is only a hint: it is rate-limited, and its context ends
	// when the next read is due. Nil: Watch polls Cheap every few seconds or, with no Cheap, waits for MaxAge.
	Wake func(ctx context.Context, latest T) error
	// Equal says whether two values are the same. Nil: reflect.DeepEqual.
	Equal func(a, b T) bool
	// Accept may refuse the first value, or a different one, with an error. Nil: all are accepted.
	Accept func(Change[T]) error

	MaxAge time.Duration // call Authoritative at least this often. 0: 1 min. Negative: every time
	// Timeout bounds one authoritative read, retries included. It includes the time
	// spent on Cheap, which may take half of it, and the time spent waiting for another
	// caller's read that then fails. So in an outage a Read takes about this long. 0: 30 s.
	Timeout time.Duration
	Retry   retryable.Policy // for Authoritative

	flights flight.Group[struct{}, T]
	mu      sync.Mutex // guards the fields below
	state   state[T]
	misses  map[*miss[T]]struct{}            // of the callers who wait for an authoritative read
	watches map[*watch[T]]context.CancelFunc // ends the wait of each Watch that is between two reads
}

// A Change is a value that Accept is asked about.
type Change[T any] struct {
	Old, New T
	First    bool // there is no value yet, and Old is the zero value

	refused *refusal[T] // the authoritative read before this one, if Accept refused it
	earlier bool        // New is an earlier reading than that
}

// ErrRefused means that Accept refused the authoritative value. The error also matches Accept's own.
var ErrRefused = errors.New("the new value was refused")

// Read returns a value that Authoritative gave at most MaxAge ago.
//
// A cheap answer equal to the held value returns the held value. Any other, a
// failed one too, leads to an authoritative read, whose value is used even if it is
// empty or older. If it fails or is refused, the caller gets the error, the held
// value stays, and Cheap is not asked again until one succeeds.
func (g *Guard[T]) Read(ctx context.Context) (T, error) {
	if err := g.validate(); err != nil {
		var zero T
		return zero, err
	}
	return g.read(ctx)
}

// Invalidate says that the caller has written: the next Read comes from an
// authoritative read that begins later. It wakes a Watch. Call it when the write
// has returned, even with an error, since the write may still have been made.
//
// It does not block or read, and may be called from any goroutine or callback.
// The new value still has to pass Accept.
func (g *Guard[T]) Invalidate() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.state.writes++
	for _, wake := range g.watches {
		wake()
	}
}

func (g *Guard[T]) validate() error {
	switch {
	case g.Authoritative == nil:
		return tag.Misuse("fresh: Guard.Authoritative is nil")
	case g.Timeout < 0:
		return tag.Misuse("fresh: Guard.Timeout is negative")
	case g.Retry.VerifyFirst:
		return tag.Misuse("fresh: Guard.Retry.VerifyFirst is set, but a read has nothing to verify")
	}
	return g.Retry.Validate()
}

func (g *Guard[T]) timeout() time.Duration { return clock.Or(g.Timeout, 30*time.Second) }
func (g *Guard[T]) maxAge() time.Duration  { return clock.Or(g.MaxAge, time.Minute) }

func (g *Guard[T]) equal(a, b T) bool {
	if g.Equal != nil {
		return g.Equal(a, b)
	}
	return reflect.DeepEqual(a, b)
}
