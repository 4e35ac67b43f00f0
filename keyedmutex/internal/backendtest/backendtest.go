// Package backendtest has the helpers and benchmarks that the tests of lock back
// ends share. Only tests import it.
package backendtest

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/keyedmutex"
)

// An Answer is what Acquire returned.
type Answer struct {
	Lease keyedmutex.Lease
	Err   error
}

// Granted fails the test unless a has a lease. That ends with the test, if not before.
func (a Answer) Granted(t testing.TB) keyedmutex.Lease {
	t.Helper()
	require.NoError(t, a.Err)
	t.Cleanup(func() { _ = a.Lease.Release(t.Context(), keyedmutex.ReleaseOptions{}) })
	return a.Lease
}

// Ask starts a claim on a goroutine of its own. Only a test that fails meets its deadline.
func Ask(t testing.TB, b keyedmutex.Backend, c keyedmutex.Claim) <-chan Answer {
	answers := make(chan Answer, 1)
	var asking sync.WaitGroup
	t.Cleanup(asking.Wait) // one that still waits must leave before its store is removed
	asking.Go(func() {
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
		defer cancel()
		l, err := b.Acquire(ctx, c)
		answers <- Answer{l, err}
	})
	return answers
}

// Take returns the lease of a claim that must be granted.
func Take(t testing.TB, b keyedmutex.Backend, c keyedmutex.Claim) keyedmutex.Lease {
	t.Helper()
	return (<-Ask(t, b, c)).Granted(t)
}

// RequireFault checks that err is the back end's own, which no caller may take
// for a busy key, or for the cloud's "not found".
func RequireFault(t testing.TB, err error, words string) {
	t.Helper()
	requireOwn(t, err, words, "[cloudmut: unknown]")
}

// RequireOutage is RequireFault for a failure that is worth trying again.
func RequireOutage(t testing.TB, err error, words string) {
	t.Helper()
	requireOwn(t, err, words, "[cloudmut: transient]")
}

func requireOwn(t testing.TB, err error, words, verdict string) {
	t.Helper()
	require.ErrorContains(t, err, words)
	require.ErrorContains(t, err, verdict)
	for _, other := range []error{keyedmutex.ErrLocked, context.DeadlineExceeded, context.Canceled} {
		require.NotErrorIs(t, err, other)
	}
}
