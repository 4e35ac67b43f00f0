package armhttp_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/cloudmut/cloudmut/azure/armhttp"
	"github.com/cloudmut/cloudmut/azure/internal/fakearm"
	"github.com/cloudmut/cloudmut/keyedmutex"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	providers     = "/subscriptions/s/resourcegroups/g/providers"
	cluster       = providers + "/microsoft.kusto/clusters/c" // a parent that the table lists
	widget        = providers + "/microsoft.example/widgets/w"
	script        = cluster + "/databases/d/scripts/x"
	part          = widget + "/parts/p"
	deployment    = providers + "/microsoft.resources/deployments/d"
	scriptFailure = `{"code":"VMExtensionProvisioningError","message":"The command failed: curl: (22) 429 Too Many Requests"}`
	pollURL       = fakearm.Host + "/poll?s=SECRET"
	content       = `{"password":"SECRET"}`
)

type reply = fakearm.Reply

var (
	viaAsync    = fakearm.Resource(201, "Creating").With("Azure-AsyncOperation", pollURL)
	viaLocation = reply{Status: 202}.With("Location", pollURL)
	running     = fakearm.Operation("Running", "")
	succeeded   = fakearm.Operation("Succeeded", "")
	maintenance = fakearm.Operation("Failed", "ServiceIsInMaintenance")
	made        = fakearm.Resource(200, "Succeeded")
	busy        = fakearm.Refusal(409, "AnotherOperationInProgress")
	throttled   = fakearm.Refusal(429, "TooManyRequests")
	propagating = fakearm.Refusal(400, "InUseSubnetCannotBeDeleted")
	missing     = fakearm.Refusal(404, "ResourceNotFound")
	serverError = fakearm.Refusal(500, "InternalServerError")
)

func failedWith(cause string) reply {
	return reply{Status: 200, Body: `{"status":"Failed","error":` + cause + `}`}
}

func list(replies ...reply) []reply { return replies }

func over(server http.RoundTripper) *armhttp.Transport {
	return &armhttp.Transport{Base: server, Locks: new(keyedmutex.Mutex)}
}

// request is for id, which may be a whole URL.
func request(ctx context.Context, t *testing.T, method, id string) *http.Request {
	if strings.HasPrefix(id, "/") {
		id = fakearm.Host + id + "?api-version=1&sig=SECRET"
	}
	r, err := http.NewRequestWithContext(ctx, method, id, strings.NewReader(content))
	require.NoError(t, err)
	r.Header.Set("Authorization", "Bearer SECRET")
	return r
}

// A response has been read and closed.
type response struct {
	status int
	header http.Header
	body   string
	err    error
}

func do(transport http.RoundTripper, r *http.Request) response {
	resp, err := transport.RoundTrip(r)
	if err != nil {
		return response{err: err}
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return response{resp.StatusCode, resp.Header, string(body), err}
}

func put(ctx context.Context, t *testing.T, transport http.RoundTripper, id string) response {
	return do(transport, request(ctx, t, http.MethodPut, id))
}

// assertUnchanged checks that got is want, as the service gave it.
func assertUnchanged(t *testing.T, want reply, got response) {
	t.Helper()
	assert.Equal(t, put(t.Context(), t, fakearm.Script(want), script), got)
}

func isHeld(t *testing.T, locks *keyedmutex.Mutex, key string) bool {
	held, err := locks.Acquire(t.Context(), keyedmutex.Request{Keys: []string{key}, Try: true})
	held.Unlock()
	return err != nil
}
