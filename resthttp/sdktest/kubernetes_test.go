package sdktest_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordination "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	typed "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/resthttp"
	"github.com/cloudmut/cloudmut/retryable"
)

const lease = `{"kind":"Lease","apiVersion":"coordination.k8s.io/v1","metadata":{"name":"a"}}`

func leasesOver(t *testing.T, handler http.HandlerFunc) typed.LeaseInterface {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	config := &rest.Config{Host: server.URL, BearerToken: "fake"}
	config.Wrap(func(base http.RoundTripper) http.RoundTripper { return &resthttp.Transport{Base: base} })
	config.Wrap(func(base http.RoundTripper) http.RoundTripper { // a second one changes nothing, and its timeout leaves a stream alone
		return &resthttp.Transport{Base: base, Retry: retryable.Policy{AttemptTimeout: time.Minute}}
	})
	client, err := typed.NewForConfig(config)
	require.NoError(t, err)
	return client.Leases("default")
}

func TestClientGoGetsPastARefusalAndKeepsItsOwnErrors(t *testing.T) {
	for name, tt := range map[string]struct {
		status          int
		reason, message string
		sent            int64
		is              func(error) bool
	}{
		"a quota's own conflict": {409, "Conflict", `Operation cannot be fulfilled on resourcequotas "q": the object has been modified`, 2, nil},
		"throttled":              {429, "TooManyRequests", "Too many requests", 2, nil},
		"a stale update":         {409, "Conflict", `Operation cannot be fulfilled on leases "a": the object has been modified`, 1, apierrors.IsConflict},
		"it exists":              {409, "AlreadyExists", `leases "a" already exists`, 1, apierrors.IsAlreadyExists},
		"a fault":                {500, "InternalError", "etcdserver: request timed out", 1, apierrors.IsInternalError},
	} {
		var sent atomic.Int64
		leases := leasesOver(t, func(w http.ResponseWriter, _ *http.Request) {
			if sent.Add(1) > 1 {
				_, _ = io.WriteString(w, lease)
				return
			}
			w.WriteHeader(tt.status)
			fmt.Fprintf(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","message":%q,"reason":%q,"code":%d}`, tt.message, tt.reason, tt.status)
		})
		_, err := leases.Create(cloudmut.SkipDelays(t.Context()), &coordination.Lease{}, meta.CreateOptions{})
		assert.Equal(t, tt.sent, sent.Load(), name)
		assert.True(t, tt.is == nil && err == nil || tt.is != nil && tt.is(err), "%s: %v", name, err)
	}
}

func TestClientGoWatchesThroughIt(t *testing.T) {
	next := make(chan struct{})
	leases := leasesOver(t, func(w http.ResponseWriter, r *http.Request) {
		for {
			fmt.Fprintf(w, `{"type":"MODIFIED","object":%s}`, lease)
			w.(http.Flusher).Flush()
			select {
			case <-next:
			case <-r.Context().Done():
				return
			}
		}
	})
	watch, err := leases.Watch(t.Context(), meta.ListOptions{})
	require.NoError(t, err)
	defer watch.Stop()
	for range 3 {
		assert.EqualValues(t, "MODIFIED", (<-watch.ResultChan()).Type)
		next <- struct{}{}
	}
}
