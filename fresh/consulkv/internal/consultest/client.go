// Package consultest runs real Consul servers on loopback for this module's
// tests, and makes them misbehave. The servers need a Unix system.
package consultest

import (
	"context"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/consul/api"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

// Patience bounds every wait for a real cluster. It is reached only when
// something is broken, so it is long enough for an overloaded machine.
const Patience = 90 * time.Second

// RootToken is the management token of a cluster with ACLs. Others ignore it.
const RootToken = "00000000-1111-4222-8333-444444444444"

// Main is the body of a TestMain. It checks for leaked goroutines, and hides the
// CONSUL_* variables, from which [api.NewClient] fills each field left empty.
func Main(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "CONSUL_") {
			_ = os.Unsetenv(name) // fails only for a malformed name
		}
	}
	goleak.VerifyTestMain(m)
}

// NewClient returns a client that sends RootToken to address through transport.
func NewClient(t *testing.T, address string, transport http.RoundTripper) *api.Client {
	t.Helper()
	client, err := api.NewClient(&api.Config{
		Address: address, Scheme: "http", Token: RootToken, HttpClient: &http.Client{Transport: transport},
	})
	require.NoError(t, err)
	return client
}

// NewTransport returns a transport that uses no proxy and is closed with the test.
func NewTransport(t *testing.T) *http.Transport {
	transport := &http.Transport{MaxIdleConnsPerHost: 64}
	t.Cleanup(transport.CloseIdleConnections)
	return transport
}

// Query returns the options of a default-mode read that ends with ctx.
func Query(ctx context.Context) *api.QueryOptions { return new(api.QueryOptions).WithContext(ctx) }

// Write returns the options of a write that ends with ctx.
func Write(ctx context.Context) *api.WriteOptions { return new(api.WriteOptions).WithContext(ctx) }

// Eventually repeats try until it works, and fails the test after Patience.
func Eventually(t *testing.T, what string, try func(context.Context) error) {
	t.Helper()
	for end := time.Now().Add(Patience); ; time.Sleep(20 * time.Millisecond) {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		err := try(ctx)
		cancel()
		if err == nil || time.Now().After(end) {
			require.NoError(t, err, "waiting for: %s", what)
			return
		}
	}
}
