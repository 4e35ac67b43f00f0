package gcphttp_test

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/cloudmut/cloudmut/gcphttp"
	"github.com/cloudmut/cloudmut/internal/testkit/compare"
	"github.com/cloudmut/cloudmut/keyedmutex"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const host = "https://google.invalid"

func ok(body string) compare.Reply { return compare.Reply{Status: http.StatusOK, Body: body} }

var (
	busy      = refusals[compare.Busy]
	throttled = refusals[compare.Throttled]
	fault     = refusals[compare.Fault]
)

// A script gives its replies in order, and then the last one again. It records each request as "METHOD URL".
type script struct {
	mu       sync.Mutex // guards requests
	replies  []compare.Reply
	requests []string
}

func newScript(replies ...compare.Reply) *script { return &script{replies: replies} }

func (s *script) RoundTrip(r *http.Request) (*http.Response, error) {
	return compare.Protocol(func(r *http.Request, _ []byte) (compare.Reply, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.requests = append(s.requests, r.Method+" "+strings.TrimPrefix(r.URL.String(), host))
		return s.replies[min(len(s.requests), len(s.replies))-1], nil
	}).RoundTrip(r)
}

func over(base http.RoundTripper) *gcphttp.Transport {
	return &gcphttp.Transport{Base: base, Locks: new(keyedmutex.Mutex)}
}

// withKey returns a Transport that holds a key for every change, and so follows its operation.
func withKey(base http.RoundTripper) *gcphttp.Transport {
	transport := over(base)
	transport.Keys = func(r *http.Request) ([]string, bool) { return []string{"key"}, r.Method != http.MethodGet }
	return transport
}

// send makes a request such as "POST /v1/x", which may have a host of its own, and returns the answer.
func send(t *testing.T, transport http.RoundTripper, request, body string) compare.Reply {
	t.Helper()
	method, url, _ := strings.Cut(request, " ")
	if strings.HasPrefix(url, "/") {
		url = host + url
	}
	r, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	require.NoError(t, err)
	resp, err := transport.RoundTrip(r)
	require.NoError(t, err)
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	return compare.Reply{Status: resp.StatusCode, Body: string(data)}
}
