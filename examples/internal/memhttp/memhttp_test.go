package memhttp_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"go.uber.org/goleak"

	"github.com/cloudmut/cloudmut/examples/internal/memhttp"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func get(client *http.Client, url string) error {
	resp, err := client.Get(url)
	if err != nil {
		return err
	}
	return resp.Body.Close()
}

func TestAbortLooksAsItDoesOverASocket(t *testing.T) {
	abort := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	server := httptest.NewServer(abort)
	defer server.Close()
	for name, client := range map[string]*http.Client{"socket": server.Client(), "memory": {Transport: memhttp.Transport(abort)}} {
		assert.ErrorIs(t, get(client, server.URL), io.EOF, name)
	}
}

func TestOtherPanicsReachTheCaller(t *testing.T) {
	client := &http.Client{Transport: memhttp.Transport(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic("bug") }))}
	assert.PanicsWithValue(t, "bug", func() { _ = get(client, "http://fake.invalid") })
}
