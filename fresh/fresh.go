// Package fresh never hands out a falsely empty read.
//
// During an election a replica can answer, validly, that there is nothing. So a
// [Guard] lets a cheap read say only "no change". Every value that it hands out
// came from the authoritative read, which it asks when the cheap one differs,
// and at least every MaxAge. Package consulkv has a ready Guard for Consul.
//
// An authoritative answer can be wrong too, from a wiped cluster or for a token
// that lost its rights. A consumer that destroys things sets a brake in Accept.
package fresh

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/flight"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/internal/verdict"
	"github.com/cloudmut/cloudmut/retryable"
)

// A Guard holds the last confirmed value of one thing. Callers share that value,
// and must not change what it points to. Set the fields before first use, and do
// not copy a Guard after it.
type Guard[T any] struct {
	// Authoritative is the read that cannot be stale, and the only required
	// field. One runs at a time, with the context values of its first caller.
	Authoritative func(context.Context) (T, error)
	// Cheap is the read that can. Nil: every Read is authoritative.
	Cheap func(context.Context) (T, error)
	// Wake, for Watch, blocks until something may have changed since the latest
	// authoritative reading. It is only a hint: it is rate-limited, and cut off
	// at MaxAge. Nil: Watch polls Cheap every few seconds or, with no Cheap, waits for MaxAge.
	Wake func(ctx context.Context, latest T) error
	// Equal says whether two readings are the same. Nil: reflect.DeepEqual.
	Equal func(a, b T) bool
	// Accept may refuse the first value, or a different one, with an error. Nil: all are accepted.
	Accept func(Change[T]) error

	MaxAge  time.Duration    // confirm at least this often. 0: 1 min. Negative: every time
	Timeout time.Duration    // for one Read, of which Cheap may take half. 0: 30 s
	Retry   retryable.Policy // for Authoritative

	flights flight.Group[struct{}, T]
	mu      sync.Mutex // guards known
	known   knowledge[T]
}

// A Change is a value that Accept is asked about.
type Change[T any] struct {
	Old, New T
	First    bool // there is no value yet, and Old is the zero value
}

// ErrRefused means that Accept refused the authoritative value. The error also matches Accept's own.
var ErrRefused = errors.New("the new value was refused")

// knowledge is what the authoritative reads have told so far.
type knowledge[T any] struct {
	held    T // the last accepted
	holding bool
	latest  T         // the last read, even if it was refused
	asked   time.Time // when the read of held began
	suspect bool      // the last confirmation failed, so held may be known to be out of date
}

// Read returns a value that Authoritative gave at most MaxAge ago.
//
// A cheap answer equal to the held value returns the held value. Any other, a
// failed one too, leads to an authoritative read, and that wins even when it is
// empty or older. If it fails or is refused, the caller gets the error, the held
// value stays, and Cheap is not asked again until one succeeds.
func (g *Guard[T]) Read(ctx context.Context) (T, error) {
	var zero T
	if err := g.validate(); err != nil {
		return zero, err
	}
	ctx, cancel := clock.WithTimeout(ctx, g.timeout())
	defer cancel()
	if held, ok := g.unchanged(ctx); ok {
		return held, nil
	}
	if err := verdict.Unsent(ctx); err != nil {
		return zero, err
	}
	value, err := g.flights.Do(ctx, struct{}{}, g.confirm)
	if err != nil && ctx.Err() != nil {
		g.update(func(k *knowledge[T]) { k.suspect = true }) // the read may never have started
	}
	return value, err
}

func (g *Guard[T]) validate() error {
	switch {
	case g.Authoritative == nil:
		return tag.Misuse("fresh: Guard.Authoritative is nil")
	case g.Timeout < 0:
		return tag.Misuse("fresh: Guard.Timeout is negative")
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

func (g *Guard[T]) snapshot() knowledge[T] {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.known
}

func (g *Guard[T]) update(change func(*knowledge[T])) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change(&g.known)
}

// trusted returns the held value, and whether a cheap read may vouch for it.
func (g *Guard[T]) trusted() (T, bool) {
	k := g.snapshot()
	return k.held, k.holding && !k.suspect && time.Since(k.asked) < g.maxAge()
}

// unchanged returns the held value if a cheap read vouches for it.
func (g *Guard[T]) unchanged(ctx context.Context) (T, bool) {
	if held, ok := g.trusted(); !ok || g.Cheap == nil || clock.Err(ctx) != nil {
		return held, false
	}
	cheap, err := verdict.Limit(ctx, g.timeout()/2, g.Cheap)
	held, ok := g.trusted() // it may have aged, or been replaced, meanwhile
	return held, ok && err == nil && g.equal(held, cheap)
}

// confirm is the authoritative read. Only one runs at a time, so time never runs backwards.
func (g *Guard[T]) confirm(ctx context.Context, note func(error)) (T, error) {
	confirmed := false
	defer g.update(func(k *knowledge[T]) { k.suspect = !confirmed })

	ctx, cancel := clock.WithTimeout(ctx, g.timeout())
	defer cancel()
	var asked time.Time
	value, err := retryable.DoValue(ctx, g.Retry, func(ctx context.Context) (T, error) {
		asked = time.Now()
		value, err := g.Authoritative(ctx)
		note(err)
		return value, err
	})
	if err != nil {
		return value, err
	}
	g.update(func(k *knowledge[T]) { k.latest = value })
	if old := g.snapshot(); g.Accept != nil && (!old.holding || !g.equal(old.held, value)) {
		if err := g.Accept(Change[T]{Old: old.held, New: value, First: !old.holding}); err != nil {
			return value, classify.Mark(fmt.Errorf("%w: %w", ErrRefused, err), classify.Verdict{Reason: "refused by Accept"})
		}
	}
	g.update(func(k *knowledge[T]) { k.held, k.holding, k.asked = value, true, asked })
	confirmed = true
	return value, nil
}
