package drivertest

import (
	"crypto/rand"
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/backendtest"
)

// Prunes checks Prune on a server that honours the condition of a delete. No other test may use its store meanwhile.
func (d Driver) Prunes(t *testing.T, address string) {
	b := d.Open(t, address, LongTTL, Direct)
	_, err := b.(keyedmutex.Inspector).Prune(t.Context())
	require.NoError(t, err)
	idle := func() keyedmutex.Claim {
		c := keyedmutex.Claim{Key: rand.Text(), Try: true}
		require.NoError(t, backendtest.Take(t, b, c).Release(t.Context(), keyedmutex.ReleaseOptions{}))
		return c
	}
	late := idle()
	taken := make(chan keyedmutex.Lease, 1)
	operator := d.Open(t, address, LongTTL, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if r.Method == http.MethodDelete && !strings.Contains(path.Base(r.URL.Path), "check") && len(taken) == 0 {
			lease, err := b.Acquire(t.Context(), late)
			assert.NoError(t, err)
			taken <- lease
		}
		return next.RoundTrip(r)
	}).(keyedmutex.Inspector)
	removed, err := operator.Prune(t.Context())
	require.NoError(t, err)
	assert.Zero(t, removed, "the key was taken between the read and the delete")
	require.Len(t, taken, 1)
	require.NoError(t, (<-taken).Release(t.Context(), keyedmutex.ReleaseOptions{}))

	idle()
	for _, want := range []int{2, 0} {
		removed, err = b.(keyedmutex.Inspector).Prune(t.Context())
		require.NoError(t, err)
		assert.Equal(t, want, removed)
	}
	backendtest.Take(t, b, late)
}

// BenchmarkInspect is [backendtest.Inspect] on a new server.
func (d Driver) BenchmarkInspect(b *testing.B) {
	backendtest.Inspect(b, func(b *testing.B) keyedmutex.Backend {
		address, _ := d.Start(b)
		return d.Open(b, address, LongTTL, Direct)
	})
}

// AssertListsAll takes some keys through b, whose server sends pages of two, and checks that Tickets has them all.
func AssertListsAll(t *testing.T, b keyedmutex.Backend) {
	var want, got []string
	for range 5 {
		want = append(want, rand.Text())
		backendtest.Take(t, b, keyedmutex.Claim{Key: want[len(want)-1]})
	}
	tickets, err := b.(keyedmutex.Inspector).Tickets(t.Context())
	require.NoError(t, err)
	for _, ticket := range tickets {
		got = append(got, ticket.Key)
	}
	assert.Subset(t, got, want)
	assert.IsNonDecreasing(t, got)
}
