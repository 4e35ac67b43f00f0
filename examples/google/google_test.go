package google_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/examples/internal/fakekusto"
	"github.com/cloudmut/cloudmut/examples/internal/memhttp"
	"github.com/cloudmut/cloudmut/examples/internal/tofu"
	"github.com/cloudmut/cloudmut/gcphttp"
	"github.com/cloudmut/cloudmut/internal/testkit/fakegoogle"
	"github.com/cloudmut/cloudmut/keyedmutex"
)

const (
	provider = "terraform-provider-google_v7.33.0"
	network  = "/compute/v1/projects/p/global/networks/hub"
	router   = "/compute/v1/projects/p/regions/r/routers/edge"
)

func TestTheReleasedProviderMakesEveryPeeringOnlyThroughTheTransportAndLosesNoNAT(t *testing.T) {
	tofu.Find(t)
	tofu.FindProvider(t, provider)
	tofu.WithOnlyLoopback(t, func(t *testing.T) {
		t.Run("peerings, directly", func(t *testing.T) {
			w := newWorkspace(t, directly)
			out, err := w.apply(t, "peerings=3")

			require.Error(t, err, out)
			made := w.compute.Names(network, "peerings")
			assert.Less(t, len(made), 6)
			assert.Equal(t, 6-len(made), strings.Count(out, "\nError: "), out)
			assert.Contains(t, out, "peering operation in progress")
		})
		t.Run("peerings, through the Transport", func(t *testing.T) {
			w := newWorkspace(t, throughTheTransport)
			out, err := w.apply(t, "peerings=3")

			require.NoError(t, err, out)
			assert.Contains(t, out, "Resources: 6 added")
			assert.ElementsMatch(t, []string{"sales0", "sales1", "sales2", "logs0", "logs1", "logs2"}, w.compute.Names(network, "peerings"))
		})
		// The provider reads the router's NATs and writes them all back, so a second sending would remove the other alias's.
		t.Run("NATs, through the Transport", func(t *testing.T) {
			w := newWorkspace(t, throughTheTransport)
			out, err := w.apply(t, "nats=1")

			require.Error(t, err, out)
			assert.Contains(t, out, "resourceNotReady")
			assert.Equal(t, 2, w.compute.Stats().Changes)
			assert.ElementsMatch(t, created(out), w.compute.Names(router, "nats"))

			out, err = w.apply(t, "nats=1")

			require.NoError(t, err, out)
			assert.ElementsMatch(t, []string{"sales0", "logs0"}, w.compute.Names(router, "nats"))
		})
	})
}

func directly(compute http.Handler) http.Handler { return compute }

// A released program cannot be given a RoundTripper, so a proxy holds it.
func throughTheTransport(compute http.Handler) http.Handler {
	return &httputil.ReverseProxy{
		Rewrite:   func(p *httputil.ProxyRequest) { p.Out.URL.Scheme, p.Out.URL.Host = "http", p.In.Host },
		Transport: &gcphttp.Transport{Base: memhttp.Transport(compute), Locks: new(keyedmutex.Mutex)},
	}
}

type workspace struct {
	*tofu.Workspace
	compute *fakegoogle.Server
}

// newWorkspace gives each alias an endpoint of its own, so that they share nothing but the fake. Its clock stands
// still until it has refused a change, so the aliases overlap for certain, however slowly they start.
func newWorkspace(t *testing.T, endpoint func(http.Handler) http.Handler) workspace {
	t.Parallel()
	var clock fakekusto.Clock
	clock.Stop()
	w := workspace{
		tofu.New(t, "testdata", "example.invalid/hashicorp/google", tofu.FindProvider(t, provider)),
		fakegoogle.New(fakegoogle.Options{Duration: 2 * time.Second, Now: clock.Now}),
	}
	compute := http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if w.compute.ServeHTTP(rw, r); w.compute.Stats().Refused > 0 {
			clock.Start()
		}
	})
	serve := func(h http.Handler) string {
		server := httptest.NewServer(h)
		t.Cleanup(server.Close)
		return server.Listener.Addr().String()
	}
	w.Set("sales_endpoint", "http://"+serve(endpoint(compute)))
	w.Set("logs_endpoint", "http://"+serve(endpoint(compute)))
	// Even with a token it asks who the user is, and the metadata server for a project. A 404 satisfies it.
	nothing := serve(http.NotFoundHandler())
	w.Env = append(w.Env, "HTTPS_PROXY=http://"+nothing, "GCE_METADATA_HOST="+nothing)
	return w
}

func (w workspace) apply(t *testing.T, variable string) (string, error) {
	start := time.Now()
	out, err := w.Run("apply", "-auto-approve", "-var", variable)
	t.Logf("%d created, %+v, in %v", len(created(out)), w.compute.Stats(), time.Since(start).Round(time.Second))
	return out, err
}

var creation = regexp.MustCompile(`\.(\w+)\[(\d+)\]: Creation complete`)

// created returns the names of what OpenTofu says that it has made.
func created(out string) (names []string) {
	for _, m := range creation.FindAllStringSubmatch(out, -1) {
		names = append(names, m[1]+m[2])
	}
	return names
}
