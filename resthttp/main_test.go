package resthttp_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/cloudmut/cloudmut/internal/testkit/compare"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const host = "https://api.invalid"

// A reply with an error is a request that got no answer.
type reply struct {
	compare.Reply
	err error
}

func status(code int, body string) reply {
	return reply{Reply: compare.Reply{Status: code, Body: body}}
}

func (r reply) with(name, value string) reply {
	r.Header = http.Header{name: {value}}
	return r
}

var (
	made        = status(200, `{"v":1}`)
	busy        = status(409, `{"message":"Another operation is in progress."}`)
	throttled   = status(429, "")
	propagating = status(400, `{"code":"DependencyViolation"}`)
	badGateway  = status(502, "")
	lost        = reply{err: io.ErrUnexpectedEOF}
)

// A script gives its replies in turn, and then the last for ever.
type script struct {
	replies []reply

	mu              sync.Mutex // guards the fields below
	methods, bodies []string
}

func answering(replies ...reply) *script { return &script{replies: replies} }

func (s *script) RoundTrip(r *http.Request) (*http.Response, error) {
	return compare.Protocol(func(r *http.Request, body []byte) (compare.Reply, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.methods, s.bodies = append(s.methods, r.Method), append(s.bodies, string(body))
		next := s.replies[min(len(s.methods), len(s.replies))-1]
		return next.Reply, next.err
	}).RoundTrip(r)
}

func (s *script) traffic() string { return strings.Join(s.methods, " ") }

func request(ctx context.Context, t *testing.T, method string, header ...string) *http.Request {
	var body io.Reader
	if method != http.MethodGet {
		body = strings.NewReader("text")
	}
	r, err := http.NewRequestWithContext(ctx, method, host+"/things/a", body)
	require.NoError(t, err)
	if len(header) > 0 {
		r.Header.Set(header[0], header[1])
	}
	return r
}

// send returns the status of the answer to r, which it reads, or 0 for an error.
func send(transport http.RoundTripper, r *http.Request) int {
	resp, err := transport.RoundTrip(r)
	if err != nil {
		return 0
	}
	defer resp.Body.Close()
	_, _ = io.Copy(io.Discard, resp.Body)
	return resp.StatusCode
}
