package sdktest_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/cloudmut/cloudmut/classify"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type verdict = classify.Verdict

// A reply is what a service answers. As a transport, it answers every request so.
type reply struct {
	status int
	body   string
	header []string // keys and values in turn
}

func (r reply) RoundTrip(req *http.Request) (*http.Response, error) {
	h := http.Header{"Content-Type": {"application/json"}}
	for i := 0; i < len(r.header); i += 2 {
		h.Set(r.header[i], r.header[i+1])
	}
	return &http.Response{
		StatusCode: r.status, Status: fmt.Sprintf("%d %s", r.status, http.StatusText(r.status)), Header: h,
		Body: io.NopCloser(strings.NewReader(r.body)), ContentLength: int64(len(r.body)), Request: req,
	}, nil
}

type transport func(*http.Request) (*http.Response, error)

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) { return t(req) }

// operation accepts a PUT, and answers the polls with poll.
func operation(poll reply) transport {
	return func(req *http.Request) (*http.Response, error) {
		if req.Method == http.MethodPut {
			header := []string{"Azure-AsyncOperation", "https://" + req.URL.Host + "/operations/1", "Retry-After", "0"}
			return reply{http.StatusCreated, `{"properties":{"provisioningState":"Creating"}}`, header}.RoundTrip(req)
		}
		return poll.RoundTrip(req)
	}
}

// checkTyped holds err to want, and its wrapped form too.
func checkTyped(t *testing.T, want verdict, err error) {
	t.Helper()
	require.Error(t, err)
	for _, err := range []error{err, fmt.Errorf("reading orders-timeout-503-NotFound: %w", err)} {
		got := classify.Of(err)
		got.Reason = ""
		assert.Equal(t, want, got, "typed: %v", err)
	}
}

// check also holds the text of err to want's kind and ambiguity.
func check(t *testing.T, want verdict, err error) {
	t.Helper()
	checkTyped(t, want, err)
	for _, format := range []string{"%v", "reading orders-timeout-503-NotFound: %+v"} {
		text := fmt.Sprintf(format, err)
		got := classify.Of(errors.New(text))
		assert.Equal(t, want.Kind.String(), got.Kind.String(), "flattened: %s", text)
		assert.Equal(t, want.Ambiguous, got.Ambiguous, "flattened: %s", text)
	}
}
