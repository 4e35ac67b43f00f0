package gcphttp_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/classify"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/internal/testkit/compare"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/throttle"
)

const (
	zone   = "/compute/v1/projects/p/zones/z"
	router = "/compute/v1/projects/p/regions/r/routers/edge"
)

func TestAfterAFaultOnlyReadsAndChangesWithARequestIDAreRepeated(t *testing.T) {
	for request, repeated := range map[string]bool{
		"GET " + router:                    true,
		"POST /v3/projects/p:getIamPolicy": true,
		"POST /v1/projects/example.com:p/topics/t:testIamPermissions": true,
		"POST /v2/entries:list":                                     true,
		"POST /v1/projects/p/databases/d/documents:runQuery":        true,
		"POST " + zone + "/operations/o/wait":                       true,
		"POST " + zone + "/instanceGroups/g/listInstances":          true,
		"POST /projects/p/global/backendServices/b/getHealth":       true,
		"POST " + zone + "/instances?requestId=1":                   true,
		"DELETE /v1/projects/p/locations/l/clusters/c?request_id=1": true,

		"POST " + zone + "/instances":                         false,
		"POST " + zone + "/instances?requestId=":              false,
		"PUT " + router:                                       false,
		"PATCH " + router:                                     false,
		"DELETE " + zone + "/instanceGroups/g/listInstances":  false,
		"POST /v3/projects/p:setIamPolicy":                    false,
		"POST /v1/projects/p/databases/d/documents:listen":    false,
		"POST /datasources/v1/accounts/a/dataSources/d:fetch": false,
		// These end with a collection, or with a name that the user chose.
		"POST /v1alpha/properties/1/searchAds360Links":            false,
		"POST /v1/projects/p/databases/d/documents/searchHistory": false,
		"POST /v1/projects/p/locations/l/stores/s/lookupTables":   false,
		"POST /storage/v1/b/a/o/x/copyTo/b/b/o/logs%3Alist":       false,
	} {
		kit.Bubble(t, request, func(t *testing.T) {
			service, want := newScript(fault, ok("{}")), fault
			requests := []string{request}
			if repeated {
				want, requests = ok("{}"), append(requests, request)
			}
			assert.Equal(t, want, send(t, over(service), request, ""))
			assert.Equal(t, requests, service.requests)
		})
	}
}

func TestWhichRefusalsAreSentAgain(t *testing.T) {
	var (
		inUse      = refusal(400, "resourceInUseByAnotherResource")
		contention = compare.Reply{Status: 409, Body: `{"error":{"code":409,"status":"ABORTED","message":"Too much contention on these documents."}}`}
	)
	const commit = "POST /v1/projects/p/databases/d/documents:commit"
	for _, tt := range []struct {
		name, request string
		refusal       compare.Reply
		window        time.Duration
	}{
		{"a busy parent", "POST " + zone + "/instances", busy, 10 * time.Minute},
		{"a rate limit", "POST " + zone + "/instances", refusal(403, "rateLimitExceeded"), 5 * time.Minute},
		{"a rate limit on a read", "GET " + router, throttled, 5 * time.Minute},
		{"a read of what is busy", "POST /v1/projects/p/topics/t:getIamPolicy", busy, 0},
		{"a change to what is in use", "PATCH " + router, inUse, 2 * time.Minute},
		{"a delete of what is in use", "DELETE " + router, inUse, 0},
		{"a policy with an old etag", "POST /v3/projects/p:setIamPolicy", refusal(409, "aborted"), 0},
		{"a transaction that met contention", commit, contention, 0},
		{"a transaction that met a rate limit", commit, throttled, 5 * time.Minute},
	} {
		kit.Bubble(t, tt.name, func(t *testing.T) {
			began := time.Now()
			assert.Equal(t, tt.refusal, send(t, over(newScript(tt.refusal)), tt.request, ""))
			assert.InDelta(t, tt.window, time.Since(began), float64(time.Second))
		})
	}
}

func TestARefusedChangeTakesTurnsUnderItsParent(t *testing.T) {
	for request, parent := range map[string]string{
		"POST https://sqladmin.googleapis.com/sql/v1beta4/projects/p/instances/i/databases":          "sqladmin.googleapis.com/projects/p/instances/i",
		"DELETE https://SQLAdmin.googleapis.com/v1/projects/p/instances/i/users?name=u":              "sqladmin.googleapis.com/projects/p/instances/i",
		"POST https://container.googleapis.com/v1/projects/p/zones/z/clusters/c/nodePools":           "container.googleapis.com/projects/p/z/clusters/c",
		"POST https://container.googleapis.com/v1beta1/projects/p/locations/z/clusters/c:setLogging": "container.googleapis.com/projects/p/z/clusters/c",
		"POST https://www.googleapis.com/compute/beta/projects/p/global/networks/n/addPeering":       "www.googleapis.com/compute/projects/p/networks/n",

		"POST /compute/v1/projects/p/global/routes":                          "google.invalid/compute/projects/p/routes",
		"POST /compute/v1/projects/p/targetHttpProxies/x/setUrlMap":          "google.invalid/compute/projects/p/targetHttpProxies/x",
		"POST /compute/v1/projects/example.com%3Ap/global/networks/n/switch": "google.invalid/compute/projects/example.com:p/networks/n",
		"POST /projects/p/global/networks/v2/addPeering":                     "google.invalid/projects/p/networks/v2",
		"POST /v1/organizations/o/environments/e/keystores":                  "google.invalid/organizations/o/environments/e",
		"POST /upload/storage/v1/b/bucket/o":                                 "google.invalid/storage/b/bucket",
		"POST https://google.invalid":                                        "google.invalid/",

		"POST " + zone + "/instanceGroupManagers/g/resizeRequests/r/cancel": "",
		"POST /v1/projects/p/locations/l/jobs/j:cancel":                     "",
	} {
		kit.Bubble(t, request, func(t *testing.T) {
			backend, transport := new(kit.Backend), over(newScript(busy, ok("{}")))
			transport.Locks = &keyedmutex.Mutex{Backend: backend}
			assert.Equal(t, ok("{}"), send(t, transport, request, ""))
			var keys string
			for _, claim := range backend.Granted() {
				keys += claim.Key
			}
			assert.Equal(t, parent, keys)
		})
	}
}

func TestAWriteBackIsNotSentAgainAfterBusy(t *testing.T) {
	for _, tt := range []struct {
		name, read, write string
		want              compare.Reply
	}{
		{"the same path", router, router, busy},
		{"another version of the API", router, "/compute/beta/projects/p/regions/r/routers/edge", busy},
		{"GKE's two names for a zone", "/v1/projects/p/zones/z/clusters/c", "/v1/projects/p/locations/z/clusters/c", busy},
		{"another resource", router + "2", router, ok("{}")},
		{"another method's answer", "/v1/projects/p/topics/t:getIamPolicy", "/v1/projects/p/topics/t", ok("{}")},
	} {
		kit.Bubble(t, tt.name, func(t *testing.T) {
			transport := over(newScript(ok(`{"nats":[]}`), busy, ok("{}")))
			send(t, transport, "GET "+tt.read, "")
			assert.Equal(t, tt.want, send(t, transport, "PATCH "+tt.write, `{"nats":[{}]}`))
		})
	}
}

func TestAWriteBackThatWaitedForItsKeyGetsAConflictIfTheResourceHasChanged(t *testing.T) {
	kit.Bubble(t, "", func(t *testing.T) {
		service := newScript(ok(`{"nats":[]}`), ok(`{"nats":[{"name":"other"}]}`))
		transport := withKey(service)
		held, err := transport.Locks.Lock(t.Context(), "key")
		require.NoError(t, err)
		time.AfterFunc(time.Second, held.Unlock)

		send(t, transport, "GET "+router, "")
		_, err = compare.Do[struct{}](t.Context(), &http.Client{Transport: transport}, http.MethodPatch, host+router, `{"nats":[{}]}`)

		assert.True(t, compare.HasStatus(err, http.StatusConflict), "%v", err)
		assert.Equal(t, classify.Busy, classify.Of(err).Kind)
		assert.NotContains(t, service.requests, "PATCH "+router)
	})
}

func TestTheThrottleIsThatOfTheServiceTheProjectAndTheAccess(t *testing.T) {
	for request, key := range map[string]string{
		"GET https://compute.googleapis.com" + router:                        "compute.googleapis.com/p/read",
		"POST https://compute.googleapis.com" + zone + "/operations/o/wait":  "compute.googleapis.com/p/read",
		"PATCH https://compute.googleapis.com" + router:                      "compute.googleapis.com/p/write",
		"POST https://storage.googleapis.com/upload/storage/v1/b/b/o":        "storage.googleapis.com/-/write",
		"GET https://www.googleapis.com/download/storage/v1/b/b/o/o":         "www.googleapis.com/storage/-/read",
		"POST /upload/v1/projects/p/locations/l/repositories/r/files:upload": "google.invalid/p/write",
		"DELETE /v3/folders/1": "google.invalid/-/write",
		"GET /proxy" + router:  "google.invalid/compute/p/read",
	} {
		kit.Bubble(t, request, func(t *testing.T) {
			transport := over(newScript(ok("{}")))
			transport.Throttles = new(throttle.Set)
			kit.Pause(t, transport.Throttles.For(key), time.Minute)
			began := time.Now()
			send(t, transport, request, "")
			assert.GreaterOrEqual(t, time.Since(began), time.Minute)
		})
	}
}

func TestABadOptionIsAnErrorThatNamesIt(t *testing.T) {
	service := newScript(ok("{}"))
	transport := over(service)
	transport.Retry.MaxAttempts = -1
	_, err := compare.Do[struct{}](t.Context(), &http.Client{Transport: transport}, http.MethodPost, host+zone+"/instances", "{}")
	assert.ErrorContains(t, err, "gcphttp: Transport.Retry")
	assert.ErrorContains(t, err, "MaxAttempts")
	assert.Empty(t, service.requests)
}

func TestAWriteBackThatGoogleChecksItselfIsSentAgain(t *testing.T) {
	for body, again := range map[string]bool{`{"bindings":[],"etag":"CAE="}`: true, `{"fingerprint":"a"}`: true, `{"etag":"CAE="}`: false} {
		kit.Bubble(t, body, func(t *testing.T) {
			transport := over(newScript(ok("{}"), busy, ok("{}")))
			send(t, transport, "GET "+router, "")
			assert.Equal(t, again, send(t, transport, "PUT "+router, body).Status == http.StatusOK)
		})
	}
}

func TestOneRegionsQuotaHoldsNoCallToAnother(t *testing.T) {
	kit.Bubble(t, "", func(t *testing.T) {
		transport := over(compare.Protocol(func(r *http.Request, _ []byte) (compare.Reply, error) {
			if strings.Contains(r.URL.Path, "/us-east1/") {
				return throttled, nil
			}
			return ok("{}"), nil
		}))
		transport.Throttles, transport.Retry.MaxAttempts = new(throttle.Set), 6
		send(t, transport, "GET /compute/v1/projects/p/regions/us-east1/routers/r", "")
		began := time.Now()
		send(t, transport, "GET /compute/v1/projects/p/regions/us-west1/routers/r", "")
		assert.Zero(t, time.Since(began))
	})
}
