package sdktest_test

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/classify"
)

func TestFailuresOfRealSocketsAreRead(t *testing.T) {
	put := func(ctx context.Context, timeout time.Duration, url string) error {
		req, err := http.NewRequestWithContext(ctx, http.MethodPut, url, nil)
		require.NoError(t, err)
		resp, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: timeout}).Do(req)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		_, err = io.ReadAll(resp.Body)
		return err
	}
	handler := http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path == "/hang" {
			<-req.Context().Done()
			return
		}
		conn, _, err := http.NewResponseController(w).Hijack()
		if !assert.NoError(t, err) {
			return
		}
		defer conn.Close()
		switch req.URL.Path {
		case "/reset":
			assert.NoError(t, conn.(*net.TCPConn).SetLinger(0))
		case "/cut":
			_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\na")
		}
	})
	plain, secure, closed := httptest.NewServer(handler), httptest.NewUnstartedServer(handler), httptest.NewServer(handler)
	defer plain.Close()
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	closed.Close()

	lost := verdict{Kind: classify.Transient, Ambiguous: true}
	for url, want := range map[string]verdict{
		closed.URL:           {Kind: classify.Transient},
		plain.URL + "/close": lost,
		plain.URL + "/reset": lost,
		plain.URL + "/cut":   lost,
		secure.URL:           {Kind: classify.Invalid},
		strings.Replace(plain.URL, "http", "https", 1):  {Kind: classify.Invalid},
		strings.Replace(plain.URL, "http", "gopher", 1): {Kind: classify.Invalid},
	} {
		check(t, want, put(t.Context(), 0, url))
	}

	// The deadline may come during the dial, so only the kind is certain.
	assert.Equal(t, classify.Transient, classify.Of(put(t.Context(), 50*time.Millisecond, plain.URL+"/hang")).Kind)
	ctx, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	check(t, verdict{Ambiguous: true}, put(ctx, 0, plain.URL+"/hang"))
}
