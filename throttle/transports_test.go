package throttle_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/gcphttp"
	"github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/resthttp"
	"github.com/cloudmut/cloudmut/throttle"
)

// A reply answers every request with its body: as a 429 if it has one, and otherwise as a 200.
type reply struct{ body string }

func (r *reply) RoundTrip(*http.Request) (*http.Response, error) {
	status := http.StatusOK
	if r.body != "" {
		status = http.StatusTooManyRequests
	}
	return &http.Response{StatusCode: status, Header: http.Header{"Retry-After": {"60"}}, Body: io.NopCloser(strings.NewReader(r.body))}, nil
}

type post struct{ url, authorization string }

// send returns how long p took, with that much time.
func (p post) send(t *testing.T, transport http.RoundTripper, timeout time.Duration) time.Duration {
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	defer cancel()
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, p.url, nil)
	require.NoError(t, err)
	r.Header.Set("Authorization", p.authorization)
	began := time.Now()
	resp, err := transport.RoundTrip(r)
	require.NoError(t, err)
	require.NoError(t, resp.Body.Close())
	return time.Since(began)
}

func TestATransportHoldsOnlyTheRequestsThatShareALimit(t *testing.T) {
	const (
		api, project = "https://api.invalid/", "https://compute.googleapis.com/compute/v1/projects/p/zones/z/instances/"
		ofProject    = `{"error": {"code": 429, "message": "Rate Limit Exceeded"}}`
		ofInstance   = `{"error": {"code": 429, "message": "Operation rate exceeded for resource 'a'."}}`
	)
	rest := func(base http.RoundTripper, s *throttle.Set) http.RoundTripper {
		return &resthttp.Transport{Base: base, Throttles: s}
	}
	google := func(base http.RoundTripper, s *throttle.Set) http.RoundTripper {
		return &gcphttp.Transport{Base: base, Throttles: s}
	}
	for name, c := range map[string]struct {
		connect        func(http.RoundTripper, *throttle.Set) http.RoundTripper
		key, rejection string
		hot, next      post
		waits          bool
	}{
		"a token, and another path":        {rest, "api.invalid", "{}", post{api + "a", "Bearer 1"}, post{api + "b", "Bearer 1"}, true},
		"a token, and another token":       {rest, "api.invalid", "{}", post{api + "a", "Bearer 1"}, post{api + "a", "Bearer 2"}, false},
		"a signature, and another":         {rest, "api.invalid", "{}", post{api + "a", "HMAC 1"}, post{api + "a", "HMAC 2"}, true},
		"a project, and another instance":  {google, "compute.googleapis.com/p/write", ofProject, post{url: project + "a/stop"}, post{url: project + "b/stop"}, true},
		"an instance, and itself":          {google, "compute.googleapis.com/p/write", ofInstance, post{url: project + "a/stop"}, post{url: project + "a/stop"}, true},
		"an instance, and another of them": {google, "compute.googleapis.com/p/write", ofInstance, post{url: project + "a/stop"}, post{url: project + "b/stop"}, false},
	} {
		testkit.Bubble(t, name, func(t *testing.T) {
			service := &reply{c.rejection}
			transport := c.connect(service, new(throttle.Set))
			for range testkit.RejectionsToPause {
				c.hot.send(t, transport, time.Second)
			}
			service.body = ""
			assert.Equal(t, c.waits, c.next.send(t, transport, time.Hour) == time.Minute)
		})
		testkit.Bubble(t, name+": the documented key", func(t *testing.T) {
			set := new(throttle.Set)
			testkit.Pause(t, set.For(c.key), time.Minute)
			assert.Equal(t, time.Minute, c.next.send(t, c.connect(new(reply), set), time.Hour))
		})
	}
}
