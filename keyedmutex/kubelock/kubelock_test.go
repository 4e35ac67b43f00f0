package kubelock_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/cloudmut/cloudmut/internal/testserver"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/backendtest"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/drivertest"
	"github.com/cloudmut/cloudmut/keyedmutex/kubelock"
)

// leaseOfK is the Lease of the key "k".
const leaseOfK = "/apis/coordination.k8s.io/v1/namespaces/locks/leases/cloudmut-8254c329a92850f6d539dd376f4816ee2764517da5e02355"

var driver = drivertest.Driver{
	Start:         startAPIServer,
	ExpiredStatus: http.StatusUnauthorized,
	ExpiredBody:   `{"kind":"Status","apiVersion":"v1","status":"Failure","message":"Unauthorized","reason":"Unauthorized","code":401}`,
	Open: func(t testing.TB, host string, ttl time.Duration, via drivertest.Middleware) keyedmutex.Backend {
		b, err := kubelock.New(configFor(host, admin, via), namespace, kubelock.Options{TTL: ttl})
		require.NoError(t, err)
		return b
	},
}

func open(t testing.TB, host, user, namespace string) keyedmutex.Backend {
	b, err := kubelock.New(configFor(host, user, drivertest.Direct), namespace, kubelock.Options{TTL: drivertest.LongTTL})
	require.NoError(t, err)
	return b
}

func TestConformance(t *testing.T) {
	t.Parallel()
	driver.Conformance(t)
}

func TestNoOverlapThroughARestart(t *testing.T) {
	t.Parallel()
	driver.Restart(t)
}

func TestAPIServer(t *testing.T) {
	t.Parallel()
	host, _ := startAPIServer(t)
	api := testserver.APIServer(host)
	t.Run("Prune", func(t *testing.T) { driver.Prunes(t, host) })
	driver.Common(t, host)

	t.Run("a missing namespace is named", func(t *testing.T) {
		drivertest.AssertUnusable(t, open(t, host, admin, "absent"), `namespace "absent" does not exist`)
	})
	t.Run("a missing permission is named", func(t *testing.T) {
		drivertest.AssertUnusable(t, open(t, host, "an unknown token", namespace), "denies permission", "Unauthorized")
		for verb, others := range map[string][]string{"get": {"create", "update"}, "create": {"get", "update"}, "update": {"get", "create"}} {
			api.AllowLeases(t, namespace, "no-"+verb, others...)
			drivertest.AssertUnusable(t, open(t, host, "no-"+verb, namespace), "denies permission", "cannot "+verb)
		}
	})
	t.Run("the documented permissions are enough", func(t *testing.T) {
		api.AllowLeases(t, namespace, "narrow", "get", "create", "update")
		lease := backendtest.Take(t, open(t, host, "narrow", " "+namespace+"\n"), keyedmutex.Claim{Key: "narrow"})
		assert.NoError(t, lease.Release(t.Context(), keyedmutex.ReleaseOptions{}))
	})
	t.Run("what others add to a Lease is kept", func(t *testing.T) {
		b, claim := open(t, host, "narrow", namespace), keyedmutex.Claim{Key: "labelled"}
		path := fmt.Sprintf("%s%.24x", leaseOfK[:len(leaseOfK)-48], sha256.Sum256([]byte(claim.Key)))
		lease := backendtest.Take(t, b, claim)
		api.MustCall(t, http.MethodPatch, path, `{"metadata":{"labels":{"team":"a-label"},"annotations":{"note":"an-annotation"},
			"ownerReferences":[{"apiVersion":"v1","kind":"ConfigMap","name":"an-owner","uid":"1"}]}}`)
		require.NoError(t, lease.Release(t.Context(), keyedmutex.ReleaseOptions{}))
		backendtest.Take(t, open(t, host, "narrow", namespace), claim)
		for _, added := range []string{`"team":"a-label"`, `"note":"an-annotation"`, `"name":"an-owner"`, `managed-by":"cloudmut"`} {
			assert.Contains(t, api.MustCall(t, http.MethodGet, path, ""), added)
		}
	})
	t.Run("an operator needs list and delete too", func(t *testing.T) {
		api.AllowLeases(t, namespace, "operator", "get", "create", "update", "list", "delete")
		_, err := open(t, host, "operator", namespace).(keyedmutex.Inspector).Prune(t.Context())
		assert.NoError(t, err)
		_, err = open(t, host, "narrow", namespace).(keyedmutex.Inspector).Tickets(t.Context())
		assert.ErrorContains(t, err, "listing needs list on leases")
		_, err = open(t, host, admin, "absent").(keyedmutex.Inspector).Tickets(t.Context())
		assert.ErrorContains(t, err, `namespace "absent" does not exist`)
	})
	t.Run("every page is listed", func(t *testing.T) {
		b := driver.Open(t, host, drivertest.LongTTL, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
			r = r.Clone(r.Context())
			r.URL.RawQuery = strings.Replace(r.URL.RawQuery, "limit=500", "limit=2", 1)
			return next.RoundTrip(r)
		})
		drivertest.AssertListsAll(t, b)
	})
	t.Run("a write does not bring back a Lease that was deleted", func(t *testing.T) {
		var armed atomic.Bool
		b := driver.Open(t, host, drivertest.LongTTL, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
			if r.Method == http.MethodPut && armed.Swap(false) {
				_, err := api.Call(r.Context(), http.MethodDelete, leaseOfK, "")
				assert.NoError(t, err)
			}
			return next.RoundTrip(r)
		})
		lease := backendtest.Take(t, b, keyedmutex.Claim{Key: "k"})
		stored := api.MustCall(t, http.MethodGet, leaseOfK, "")
		assert.Contains(t, stored, `"cloudmut/document":"{\"version\":1,`)
		assert.Contains(t, stored, `"app.kubernetes.io/managed-by":"cloudmut"`)
		armed.Store(true)
		_ = lease.Release(t.Context(), keyedmutex.ReleaseOptions{}) // it cannot tell this from a write that landed
		_, err := api.Call(t.Context(), http.MethodGet, leaseOfK, "")
		assert.ErrorContains(t, err, "404")
	})
	t.Run("a proxy's 404 is not taken for a Lease that is gone", func(t *testing.T) {
		var armed atomic.Bool
		b := driver.Open(t, host, drivertest.LongTTL, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
			if armed.Swap(false) {
				return &http.Response{StatusCode: http.StatusNotFound, Body: io.NopCloser(strings.NewReader("default backend - 404"))}, nil
			}
			return next.RoundTrip(r)
		})
		lease := backendtest.Take(t, b, keyedmutex.Claim{Key: "behind a proxy"})
		armed.Store(true)
		assert.NoError(t, lease.Release(t.Context(), keyedmutex.ReleaseOptions{}))
	})
	t.Run("the largest queue fits in a Lease", func(t *testing.T) {
		b := open(t, host, admin, namespace)
		leases := make([]keyedmutex.Lease, 2000)
		var wg sync.WaitGroup
		for i := range leases {
			wg.Go(func() {
				var err error
				if leases[i], err = b.Acquire(t.Context(), keyedmutex.Claim{Key: "large", Shared: true}); err != nil {
					assert.ErrorContains(t, err, "is full")
				}
			})
		}
		wg.Wait()
		granted := 0
		for _, lease := range leases {
			if lease != nil {
				granted++
				wg.Go(func() { assert.NoError(t, lease.Release(t.Context(), keyedmutex.ReleaseOptions{})) })
			}
		}
		wg.Wait()
		assert.Greater(t, granted, 900)
		assert.Less(t, granted, len(leases))
	})
}

func BenchmarkInspect(b *testing.B) { driver.BenchmarkInspect(b) }

func TestBadInputIsNamed(t *testing.T) {
	config := &rest.Config{Host: "https://cluster.invalid"}
	for _, c := range []struct {
		config    *rest.Config
		namespace string
		ttl       time.Duration
		want      string
	}{
		{nil, namespace, 0, "config is nil"},
		{&rest.Config{}, namespace, 0, "config has no Host"},
		{&rest.Config{Host: config.Host, TLSClientConfig: rest.TLSClientConfig{CAData: []byte("x")}}, namespace, 0, "root certificates"},
		{config, "", 0, "namespace is empty"},
		{config, "namespace/locks", 0, `namespace "namespace/locks" is not valid`},
		{config, "Locks", 0, "lowercase"},
		{config, namespace, -time.Second, "TTL is negative"},
	} {
		_, err := kubelock.New(c.config, c.namespace, kubelock.Options{TTL: c.ttl})
		assert.ErrorContains(t, err, c.want)
	}
}

func TestAnOverloadedServerIsLeftAloneAndNamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		requests := 0
		b := driver.Open(t, "https://cluster.invalid", 0, func(*http.Request, http.RoundTripper) (*http.Response, error) {
			requests++
			return &http.Response{
				StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"4"}},
				Body: io.NopCloser(strings.NewReader("Too many requests, please try again later.\n")),
			}, nil
		})
		_, err := b.Acquire(t.Context(), keyedmutex.Claim{Key: "k"})
		backendtest.RequireOutage(t, err, "the server is overloaded")
		assert.Equal(t, 7, requests, "one every 4 s, and the last as the claim gives up")
	})
}
