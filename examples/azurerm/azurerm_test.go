package azurerm_test

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/azure/armhttp"
	"github.com/cloudmut/cloudmut/examples/internal/fakekusto"
	"github.com/cloudmut/cloudmut/examples/internal/fakelogin"
	"github.com/cloudmut/cloudmut/examples/internal/memhttp"
	"github.com/cloudmut/cloudmut/examples/internal/tofu"
	"github.com/cloudmut/cloudmut/keyedmutex"
)

const scripts = 10

type release struct {
	name, program, configuration string
	putsAtOnce                   int // as many as the provider's own locks let through
}

var releases = []release{
	{"3.4.0", "terraform-provider-azurerm_v3.4.0_x4", "testdata/v3", scripts},
	{"4.74.0 with two aliases", "terraform-provider-azurerm_v4.74.0", "testdata/v4", 2},
}

func TestReleasedProvidersCreateEveryScriptOnlyThroughTheTransport(t *testing.T) {
	tofu.Find(t)
	for _, r := range releases {
		tofu.FindProvider(t, r.program)
	}
	tofu.WithOnlyLoopback(t, func(t *testing.T) {
		for _, r := range releases {
			t.Run(r.name+", directly", r.failsDirectly)
			t.Run(r.name+", through the Transport", r.succeedsThroughTheTransport)
		}
	})
}

func (r release) failsDirectly(t *testing.T) {
	t.Parallel()
	kusto, arrived := r.newKusto()
	w := r.workspace(t, func(w http.ResponseWriter, req *http.Request) {
		kusto.ServeHTTP(w, req)
		arrived(req)
	})

	out, err := apply(t, w, kusto)

	require.Error(t, err, out)
	stats := kusto.Stats()
	require.Equal(t, scripts, stats.Puts, out)
	assert.GreaterOrEqual(t, stats.Conflicts, r.putsAtOnce-1)
	assert.Len(t, stats.Scripts, scripts-stats.Conflicts)
	assert.Equal(t, stats.Conflicts, strings.Count(out, "\nError: "), out)
	assert.Contains(t, out, "ServiceIsInMaintenance")
}

func (r release) succeedsThroughTheTransport(t *testing.T) {
	t.Parallel()
	kusto, arrived := r.newKusto()
	// A released program cannot be given a RoundTripper, so a proxy holds it.
	proxy := &httputil.ReverseProxy{
		Rewrite:   func(p *httputil.ProxyRequest) { p.Out.URL.Scheme, p.Out.URL.Host = "https", p.In.Host },
		Transport: &armhttp.Transport{Base: memhttp.Transport(kusto), Locks: new(keyedmutex.Mutex)},
	}
	w := r.workspace(t, func(w http.ResponseWriter, req *http.Request) {
		arrived(req)
		proxy.ServeHTTP(w, req)
	})

	out, err := apply(t, w, kusto)

	require.NoError(t, err, out)
	assert.Contains(t, out, "Resources: 10 added")
	stats := kusto.Stats()
	assert.Len(t, stats.Scripts, scripts)
	assert.Equal(t, scripts, stats.Puts)
	assert.Zero(t, stats.Conflicts)
}

// newKusto returns a fake whose clock stands still until arrived has been told of
// r.putsAtOnce PUTs. So these overlap for certain, however slowly the providers start.
func (r release) newKusto() (kusto *fakekusto.Server, arrived func(*http.Request)) {
	var (
		clock fakekusto.Clock
		puts  atomic.Int64
	)
	clock.Stop()
	return fakekusto.New(fakekusto.Options{Now: clock.Now}), func(req *http.Request) {
		if req.Method == http.MethodPut && int(puts.Add(1)) == r.putsAtOnce {
			clock.Start()
		}
	}
}

// workspace serves a whole cloud on loopback, and gives the provider made-up credentials for it.
func (r release) workspace(t *testing.T, resourceManager http.HandlerFunc) *tofu.Workspace {
	server := httptest.NewTLSServer(fakelogin.Handler(resourceManager))
	t.Cleanup(server.Close)
	w := tofu.New(t, r.configuration, "example.invalid/hashicorp/azurerm", tofu.FindProvider(t, r.program))
	certificate := filepath.Join(w.Dir, "server.pem")
	require.NoError(t, os.WriteFile(certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	w.Set("host", server.Listener.Addr().String())
	w.Env = append(w.Env, "SSL_CERT_FILE="+certificate,
		"ARM_SUBSCRIPTION_ID="+fakekusto.Subscription, "ARM_TENANT_ID="+fakelogin.ID, "ARM_CLIENT_ID="+fakelogin.ID,
		"ARM_PROVIDER_ENHANCED_VALIDATION=false", "ARM_DISABLE_TERRAFORM_PARTNER_ID=true")
	return w
}

// apply runs tofu apply, and logs the figures that docs/reference/incidents.md shows.
func apply(t *testing.T, w *tofu.Workspace, kusto *fakekusto.Server) (string, error) {
	start := time.Now()
	out, err := w.Run("apply", "-auto-approve")
	stats := kusto.Stats()
	t.Logf("%d of %d created, %d PUTs, %d conflicts, in %v",
		len(stats.Scripts), scripts, stats.Puts, stats.Conflicts, time.Since(start).Round(time.Second))
	return out, err
}
