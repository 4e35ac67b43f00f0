// Package drivertest has the tests that every driver of storelock must pass
// against its real server. Only tests import it.
package drivertest

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/backendtest"
	"github.com/cloudmut/cloudmut/keyedmutex/locktest"
	"github.com/cloudmut/cloudmut/keyedmutex/storelock"
	"github.com/cloudmut/cloudmut/progress"
)

var handOvers = flag.Int("handovers", 100, "how often the key must pass between processes")

const (
	// shortTTL is for processes that are killed or cut off. Any shorter, and a busy machine loses sound leases.
	shortTTL = 12 * time.Second
	// LongTTL is for the rest: no ticket runs out, so none can hide one that was left behind.
	LongTTL = time.Hour
	// patience bounds what must happen. Only a test that fails waits this long.
	patience = 3 * time.Minute
)

// A Driver says how to reach the driver under test.
type Driver struct {
	// Start runs a server that is ready for locks. restart stops it, and returns when it is ready again.
	Start func(t testing.TB) (address string, restart func())
	// Open returns a new Backend on that server, which sends its requests through via.
	Open func(t testing.TB, address string, ttl time.Duration, via Middleware) keyedmutex.Backend
	// ExpiredStatus and ExpiredBody are the service's answer to a token that has expired.
	ExpiredStatus int
	ExpiredBody   string
}

// A Middleware stands between a client and its transport.
type Middleware func(r *http.Request, next http.RoundTripper) (*http.Response, error)

// Direct is the Middleware that changes nothing.
func Direct(r *http.Request, next http.RoundTripper) (*http.Response, error) {
	return next.RoundTrip(r)
}

// Wrap returns next behind m.
func (m Middleware) Wrap(next http.RoundTripper) http.RoundTripper { return wrapped{m, next} }

// Client returns a client behind m, with connections of its own.
func (m Middleware) Client(t testing.TB) *http.Client {
	transport := new(http.Transport)
	t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: m.Wrap(transport)}
}

type wrapped struct {
	via  Middleware
	next http.RoundTripper
}

func (w wrapped) RoundTrip(r *http.Request) (*http.Response, error) { return w.via(r, w.next) }

// Conformance runs package locktest. It must be all that its test does.
func (d Driver) Conformance(t *testing.T) {
	openShort := func(t testing.TB, address string, via Middleware) keyedmutex.Backend {
		return backendtest.Patient(d.Open(t, address, shortTTL, via), "no answer within")
	}
	locktest.Run(t, locktest.Config{
		Store: func(t testing.TB) string {
			address, _ := d.Start(t)
			return address
		},
		Open: func(t testing.TB, address string) keyedmutex.Backend {
			if flag.NArg() > 0 { // one of locktest's child processes
				return openShort(t, address, Direct)
			}
			return d.Open(t, address, time.Minute, Direct) // one check waits for this TTL
		},
		OpenSeverable: func(t testing.TB, address string) (keyedmutex.Backend, func()) {
			var severed atomic.Bool
			return openShort(t, address, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
				if severed.Load() {
					return nil, errors.New("the network is down")
				}
				return next.RoundTrip(r)
			}), func() { severed.Store(true) }
		},
		Patience:  patience,
		HandOvers: *handOvers,
	})
}

// Common runs, as subtests, the checks that can share the server at address with others.
func (d Driver) Common(t *testing.T, address string) {
	t.Run("two pipelines that share only the store exclude each other", func(t *testing.T) {
		first := &keyedmutex.Mutex{Backend: d.Open(t, address, LongTTL, Direct)}
		second := &keyedmutex.Mutex{Backend: d.Open(t, address, LongTTL, Direct)}
		request := keyedmutex.Request{Keys: []string{rand.Text()}, Try: true}
		held, err := first.Acquire(progress.WithName(t.Context(), "the first pipeline"), request)
		require.NoError(t, err)
		_, err = second.Acquire(t.Context(), request)
		assert.ErrorIs(t, err, keyedmutex.ErrLocked)
		assert.ErrorContains(t, err, `held by "the first pipeline"`)
		held.Unlock()
		held, err = second.Acquire(t.Context(), request)
		require.NoError(t, err)
		held.Unlock()
	})
	t.Run("a new process counts a cool-down from its start, by the store's clock", func(t *testing.T) {
		const cooldown = 2 * time.Second
		claim := keyedmutex.Claim{Key: rand.Text(), Try: true}
		lease := backendtest.Take(t, d.Open(t, address, LongTTL, Direct), claim)
		time.Sleep(2 * cooldown) // the age is that of the last write, and not of the first
		began := time.Now()
		require.NoError(t, lease.Release(t.Context(), keyedmutex.ReleaseOptions{Cooldown: cooldown}))
		for ; ; time.Sleep(100 * time.Millisecond) {
			lease, err := d.Open(t, address, LongTTL, Direct).Acquire(t.Context(), claim)
			if err == nil {
				assert.GreaterOrEqual(t, time.Since(began), cooldown)
				require.NoError(t, lease.Release(t.Context(), keyedmutex.ReleaseOptions{}))
				return
			}
			require.ErrorIs(t, err, keyedmutex.ErrLocked)
			require.Less(t, time.Since(began), patience)
		}
	})
	t.Run("a write whose answer is lost is found again", func(t *testing.T) {
		var losing atomic.Bool
		b := d.Open(t, address, LongTTL, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
			response, err := next.RoundTrip(r)
			if err == nil && r.Method != http.MethodGet && losing.Load() {
				response.Body.Close()
				return nil, errors.New("connection reset by peer")
			}
			return response, err
		})
		claim := keyedmutex.Claim{Key: rand.Text(), Try: true}
		require.NoError(t, backendtest.Take(t, b, claim).Release(t.Context(), keyedmutex.ReleaseOptions{})) // which checks the store
		losing.Store(true)
		require.NoError(t, backendtest.Take(t, b, claim).Release(t.Context(), keyedmutex.ReleaseOptions{}))
		backendtest.Take(t, d.Open(t, address, LongTTL, Direct), claim)
	})
	// refusing returns a Backend whose first request gets an answer that is not the server's, and the times of its first two.
	refusing := func(status int, header http.Header, body string) (keyedmutex.Backend, <-chan time.Time) {
		times := make(chan time.Time, 2)
		var requests atomic.Int64
		return d.Open(t, address, LongTTL, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
			n := requests.Add(1)
			if n <= 2 {
				times <- time.Now()
			}
			if n > 1 {
				return next.RoundTrip(r)
			}
			return &http.Response{Request: r, StatusCode: status, Header: header, Body: io.NopCloser(strings.NewReader(body))}, nil
		}), times
	}
	t.Run("a token that is refused once is tried again", func(t *testing.T) {
		b, _ := refusing(d.ExpiredStatus, http.Header{}, d.ExpiredBody)
		backendtest.Take(t, b, keyedmutex.Claim{Key: rand.Text()})
	})
	t.Run("Retry-After is honoured", func(t *testing.T) {
		b, times := refusing(http.StatusTooManyRequests, http.Header{"Retry-After": {"2"}}, "Too many requests, please try again later.\n")
		backendtest.Take(t, b, keyedmutex.Claim{Key: rand.Text()})
		refused := <-times
		assert.GreaterOrEqual(t, (<-times).Sub(refused), 2*time.Second)
	})
}

// AssertUnusable checks that a claim fails with storelock.ErrUnusable, and with each of words.
func AssertUnusable(t testing.TB, b keyedmutex.Backend, words ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	_, err := b.Acquire(ctx, keyedmutex.Claim{Key: rand.Text()})
	assert.ErrorIs(t, err, storelock.ErrUnusable)
	assert.NotErrorIs(t, err, keyedmutex.ErrLocked)
	for _, w := range words {
		assert.ErrorContains(t, err, w)
	}
}
