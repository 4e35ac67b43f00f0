package azbloblock_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/sas"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/internal/testserver"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/azbloblock"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/backendtest"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/drivertest"
)

const (
	account = testserver.AzuriteAccount
	// nameOfK is the document of the key "k".
	nameOfK = "cloudmut-8254c329a92850f6d539dd376f4816ee2764517da5e02355"
)

var (
	long = azbloblock.Options{TTL: drivertest.LongTTL}

	driver = drivertest.Driver{
		Start:         startAzurite,
		ExpiredStatus: http.StatusUnauthorized,
		ExpiredBody:   "<Error><Code>InvalidAuthenticationInfo</Code></Error>",
		Open: func(t testing.TB, url string, ttl time.Duration, via drivertest.Middleware) keyedmutex.Backend {
			return open(t, connect(t, url, via), azbloblock.Options{TTL: ttl})
		},
	}
)

// startAzurite returns the URL of a container.
func startAzurite(t testing.TB) (url string, restart func()) {
	s := testserver.Start(t, testserver.Azurite())
	_, err := connect(t, containerURL(s), drivertest.Direct).Create(t.Context(), nil)
	require.NoError(t, err)
	return containerURL(s), func() {
		s.Stop() // Azurite saves every few seconds, so a kill would lose writes, as the real service does not
		s.Restart()
	}
}

func containerURL(s *testserver.Server) string {
	return "http://" + s.Addrs[0] + "/" + account + "/state"
}

func connect(t testing.TB, url string, via drivertest.Middleware) *container.Client {
	credential, err := container.NewSharedKeyCredential(account, testserver.AzuriteKey)
	require.NoError(t, err)
	client, err := container.NewClientWithSharedKeyCredential(url, credential, clientOptions(t, via))
	require.NoError(t, err)
	return client
}

// connectWithSAS returns a client that may do only what permissions allow.
func connectWithSAS(t testing.TB, url string, permissions sas.ContainerPermissions, via drivertest.Middleware) *container.Client {
	url, err := connect(t, url, drivertest.Direct).GetSASURL(permissions, time.Now().Add(time.Hour), nil)
	require.NoError(t, err)
	client, err := container.NewClientWithNoCredential(url, clientOptions(t, via))
	require.NoError(t, err)
	return client
}

func clientOptions(t testing.TB, via drivertest.Middleware) *container.ClientOptions {
	return &container.ClientOptions{ClientOptions: azcore.ClientOptions{Transport: via.Client(t)}}
}

func open(t testing.TB, client *container.Client, o azbloblock.Options) keyedmutex.Backend {
	b, err := azbloblock.New(client, o)
	require.NoError(t, err)
	return b
}

func TestConformance(t *testing.T) {
	t.Parallel()
	driver.Conformance(t)
}

func TestNoOverlapThroughARestart(t *testing.T) {
	t.Parallel()
	driver.Restart(t)
}

func TestAzurite(t *testing.T) {
	t.Parallel()
	url, _ := startAzurite(t)
	readWrite := sas.ContainerPermissions{Read: true, Write: true}
	t.Run("Prune", func(t *testing.T) { driver.Prunes(t, url) })
	driver.Common(t, url)

	t.Run("a missing container is named", func(t *testing.T) {
		drivertest.AssertUnusable(t, open(t, connect(t, url+"-absent", drivertest.Direct), long), `container "state-absent" does not exist`)
	})
	t.Run("a missing permission is named", func(t *testing.T) {
		for _, permissions := range []sas.ContainerPermissions{{Read: true}, {Write: true}, {Read: true, Create: true}} {
			drivertest.AssertUnusable(t, open(t, connectWithSAS(t, url, permissions, drivertest.Direct), long), "denies permission")
		}
	})
	t.Run("the documented permissions are enough", func(t *testing.T) {
		lease := backendtest.Take(t, open(t, connectWithSAS(t, url, readWrite, drivertest.Direct), long), keyedmutex.Claim{Key: "narrow"})
		assert.NoError(t, lease.Release(t.Context(), keyedmutex.ReleaseOptions{}))
	})
	t.Run("an operator needs list and delete too", func(t *testing.T) {
		for want, permissions := range map[string]sas.ContainerPermissions{
			"listing needs": readWrite, "pruning needs": {Read: true, Write: true, List: true}, "<nil>": {Read: true, Write: true, List: true, Delete: true},
		} {
			_, err := open(t, connectWithSAS(t, url, permissions, drivertest.Direct), long).(keyedmutex.Inspector).Prune(t.Context())
			assert.Contains(t, fmt.Sprint(err), want)
		}
	})
	t.Run("every page is listed", func(t *testing.T) {
		client := connectWithSAS(t, url, sas.ContainerPermissions{Read: true, Write: true, List: true}, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
			if r = r.Clone(r.Context()); r.URL.Query().Get("comp") == "list" {
				r.URL.RawQuery += "&maxresults=2"
			}
			return next.RoundTrip(r)
		})
		drivertest.AssertListsAll(t, open(t, client, long))
	})
	t.Run("a proxy that drops conditions is refused", func(t *testing.T) {
		for _, header := range []string{"If-Match", "If-None-Match"} {
			client := connectWithSAS(t, url, readWrite, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
				r = r.Clone(r.Context())
				r.Header.Del(header)
				return next.RoundTrip(r)
			})
			drivertest.AssertUnusable(t, open(t, client, long), "ignores the conditions")
		}
	})
	t.Run("every spelling of a prefix gives the same blob, whose deletion ends the lease", func(t *testing.T) {
		client := connect(t, url+"/", drivertest.Direct)
		for prefix, want := range map[string]string{"": "cloudmut/locks/", "/": "cloudmut/locks/", "team/locks": "team/locks/", " /team//locks/ ": "team/locks/"} {
			lease := backendtest.Take(t, open(t, client, azbloblock.Options{Prefix: prefix, TTL: long.TTL}), keyedmutex.Claim{Key: "k", Try: true})
			_, err := connect(t, url, drivertest.Direct).NewBlobClient(want+nameOfK).Delete(t.Context(), nil)
			require.NoError(t, err, prefix)
			assert.ErrorIs(t, lease.Release(t.Context(), keyedmutex.ReleaseOptions{}), keyedmutex.ErrLost)
		}
	})
}

func BenchmarkInspect(b *testing.B) { driver.BenchmarkInspect(b) }

// answer is a refusal by Blob Storage.
func answer(r *http.Request, status int, code string) *http.Response {
	return &http.Response{Request: r, StatusCode: status, Header: http.Header{"X-Ms-Error-Code": {code}}, Body: http.NoBody}
}

func TestAContainerThatCannotBeChangedIsRefusedAtOnce(t *testing.T) {
	for _, code := range []string{"BlobImmutableDueToPolicy", "BlobImmutableDueToLegalHold", "ContainerDisabled"} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			client := connect(t, "https://account.blob.invalid/state", func(r *http.Request, _ http.RoundTripper) (*http.Response, error) {
				if r.Method == http.MethodGet {
					return answer(r, http.StatusNotFound, "BlobNotFound"), nil
				}
				return answer(r, http.StatusConflict, code), nil
			})
			drivertest.AssertUnusable(t, open(t, client, azbloblock.Options{}), code)
			assert.Zero(t, time.Since(began))
		})
	}
}

// A slowCredential takes 6 s, as the Azure CLI can.
type slowCredential struct{}

func (slowCredential) GetToken(ctx context.Context, _ policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return azcore.AccessToken{Token: "fake", ExpiresOn: time.Now().Add(time.Hour)}, testkit.Sleep(ctx, 6*time.Second)
}

func TestASlowCredentialGetsThrough(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, err := container.NewClient("https://account.blob.invalid/state", slowCredential{}, clientOptions(t,
			func(r *http.Request, _ http.RoundTripper) (*http.Response, error) {
				assert.Equal(t, "Bearer fake", r.Header.Get("Authorization"))
				return answer(r, http.StatusNotFound, "ContainerNotFound"), nil
			}))
		require.NoError(t, err)
		drivertest.AssertUnusable(t, open(t, client, azbloblock.Options{}), "does not exist") // which only the server knows
	})
}

func TestErrorsDoNotShowASAS(t *testing.T) {
	for want, via := range map[string]drivertest.Middleware{
		"connection refused": func(*http.Request, http.RoundTripper) (*http.Response, error) {
			return nil, errors.New("connection refused")
		},
		"ServerBusy": func(r *http.Request, _ http.RoundTripper) (*http.Response, error) {
			return answer(r, http.StatusServiceUnavailable, "ServerBusy"), nil
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			client, err := container.NewClientWithNoCredential("https://account.blob.invalid/state?sp=rw&sig=SECRET", clientOptions(t, via))
			require.NoError(t, err)
			_, err = open(t, client, azbloblock.Options{}).Acquire(t.Context(), keyedmutex.Claim{Key: "k"})
			require.ErrorContains(t, err, want)
			assert.ErrorContains(t, err, "the store has failed for")
			assert.NotContains(t, err.Error(), "SECRET")
		})
	}
}

func TestBadInputIsNamed(t *testing.T) {
	_, err := azbloblock.New(nil, azbloblock.Options{})
	assert.ErrorContains(t, err, "client is nil")
	const service = "https://account.blob.invalid"
	for _, c := range []struct {
		url     string
		options azbloblock.Options
		want    string
	}{
		{"state", long, "is not like https://"},
		{service + "/", long, "names no container"},
		{service + "/state/prod.tfstate?sig=SECRET", long, `has "prod.tfstate" after the container`},
		{"https://account.dfs.invalid/state/prod.tfstate", long, `has "prod.tfstate" after the container`},
		{"http://127.0.0.1:1/account/state/prod.tfstate", long, `has "prod.tfstate" after the container`},
		{"http://localhost:1/account/state/prod.tfstate", long, `has "prod.tfstate" after the container`},
		{service + "/state", azbloblock.Options{Prefix: service + "/state/locks?sig=SECRET"}, "Prefix is a URL"},
		{service + "/state", azbloblock.Options{TTL: -time.Second}, "TTL is negative"},
	} {
		_, err := azbloblock.New(connect(t, c.url, drivertest.Direct), c.options)
		require.ErrorContains(t, err, c.want)
		assert.NotContains(t, err.Error(), "SECRET")
	}
}
