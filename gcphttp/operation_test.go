package gcphttp_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/internal/testkit/compare"
)

const (
	computeOperation = `"kind":"compute#operation","name":"o","selfLink":"https://elsewhere.invalid/o"`
	running          = `{` + computeOperation + `,"status":"RUNNING"}`
	done             = `{` + computeOperation + `,"status":"DONE"}`
	addPeering       = "POST /compute/v1/projects/p/global/networks/n/addPeering"
)

func TestAnOperationIsPolledWhereTheDiscoveryDocumentsSay(t *testing.T) {
	const cluster = "/v1/projects/p/locations/l/clusters/c"
	for _, tt := range []struct{ name, change, answer, poll string }{
		{"Compute, global", "/compute/v1/projects/p/global/routes", running, "/compute/v1/projects/p/global/operations/o"},
		{"Compute, in a zone", zone + "/instances", `{` + computeOperation + `,"zone":"https://elsewhere.invalid/zones/z"}`, zone + "/operations/o"},
		{"Compute, in a region", router + "/x", `{` + computeOperation + `,"region":"https://elsewhere.invalid/regions/r"}`, "/compute/v1/projects/p/regions/r/operations/o"},
		{"Compute, on a project", "/compute/beta/projects/p/setCommonInstanceMetadata", running, "/compute/beta/projects/p/global/operations/o"},
		{"Compute, on a firewall policy", "/compute/v1/locations/global/firewallPolicies?parentId=folders%2F1", running, "/compute/v1/locations/global/operations/o?parentId=folders%2F1"},
		{"Compute, on an organization", "/compute/v1/organizations/1/global/vmExtensionPolicies", running, "/compute/v1/locations/global/operations/o"},
		{"Cloud SQL", "/sql/v1beta4/projects/p/instances/i/users?location=l&name=u", `{"kind":"sql#operation","name":"o"}`, "/sql/v1beta4/projects/p/operations/o?location=l"},
		{"Cloud SQL, in a location", "/v1/projects/p/locations/l/blueGreenDeployments", `{"kind":"sql#operation","name":"o"}`, "/v1/projects/p/operations/o"},
		{"GKE", cluster + ":setLogging", `{"name":"o","operationType":"UPDATE_CLUSTER","zone":"l"}`, "/v1/projects/p/locations/l/operations/o"},
		{"GKE, in a zone", "/v1/projects/p/zones/z/clusters", `{"name":"o","operationType":"CREATE_CLUSTER"}`, "/v1/projects/p/zones/z/operations/o"},
		{"GKE, with numbers for enums", cluster + "/nodePools?%24alt=json%3Benum-encoding%3Dint", `{"name":"o","operationType":7,"status":2}`, "/v1/projects/p/locations/l/operations/o"},
		{"longrunning", cluster + "/instances?requestId=1&key=k&quotaUser=u", `{"name":"projects/1/locations/l/operations/o"}`, "/v1/projects/1/locations/l/operations/o?key=k&quotaUser=u"},
		{"longrunning, at the root", "/v1/services/s/connections", `{"name":"operations/pssn.1"}`, "/v1/operations/pssn.1"},
		{"longrunning, of an upload", "/upload/v1/projects/p/apps/a/releases:upload", `{"name":"projects/p/apps/a/releases/r/operations/o"}`, "/v1/projects/p/apps/a/releases/r/operations/o"},
		{"Storage Transfer", "/v1/transferJobs/j:run", `{"name":"transferOperations/o"}`, "/v1/transferOperations/o"},
		{"Cloud Storage", "/storage/v1/b/b/anywhereCaches", `{"kind":"storage#operation","name":"projects/_/buckets/b/operations/o"}`, "/storage/v1/b/b/operations/o"},
		{"an endpoint with a prefix", "/proxy/google/compute/v1/projects/p/global/routes", running, "/proxy/google/compute/v1/projects/p/global/operations/o"},
		{"an endpoint with no version", "/proxy/projects/p/global/routes", running, "/proxy/projects/p/global/operations/o"},
	} {
		kit.Bubble(t, tt.name, func(t *testing.T) {
			service := newScript(ok(tt.answer), ok(tt.answer), ok(`{"name":"o","status":"DONE"}`))
			assert.Equal(t, ok(tt.answer), send(t, withKey(service), "POST "+tt.change, ""))
			assert.Equal(t, []string{"POST " + tt.change, "GET " + tt.poll, "GET " + tt.poll}, service.requests)
		})
	}
}

func TestNothingIsPolledButARunningOperation(t *testing.T) {
	for name, answer := range map[string]string{
		"no body":                    "",
		"a resource":                 `{"name":"projects/p/topics/t"}`,
		"a resource with a status":   `{"name":"n","status":"RUNNING"}`,
		"a document named like one":  `{"name":"projects/p/databases/d/documents/operations/o","createTime":"2026-01-01T00:00:00Z"}`,
		"one that has ended":         done,
		"a longrunning one that has": `{"name":"operations/noop","done":true}`,
	} {
		kit.Bubble(t, name, func(t *testing.T) {
			service := newScript(ok(answer))
			assert.Equal(t, ok(answer), send(t, withKey(service), addPeering, ""))
			assert.Len(t, service.requests, 1)
		})
	}
}

func TestAChangeThatMeetsNoConflictReturnsAtOnce(t *testing.T) {
	service := newScript(ok(running))
	assert.Equal(t, ok(running), send(t, over(service), addPeering, ""))
	assert.Len(t, service.requests, 1)
}

func TestAFailedOperationIsSentAgainOnlyForTheCodeOfARefusal(t *testing.T) {
	const notReady = `{"code":"RESOURCE_NOT_READY"}`
	for _, tt := range []struct {
		name, query, failure string
		again                bool
	}{
		{name: "not ready", failure: `{"errors":[` + notReady + `]}`, again: true},
		{name: "RESOURCE_EXHAUSTED", failure: `{"code":8,"message":"Too many requests."}`, again: true},
		{name: "UNAVAILABLE", failure: `{"code":14}`},
		{name: "a script's output", failure: `{"errors":[{"code":"ERROR_RDBMS","message":"another operation is in progress"}]}`},
		{name: "parts that ended in different ways", failure: `{"errors":[` + notReady + `,{"code":"INTERNAL_ERROR"}]}`},
		{name: "a requestId, which would replay it", query: "?requestId=1", failure: `{"errors":[` + notReady + `]}`},
	} {
		failed := ok(`{` + computeOperation + `,"status":"DONE","error":` + tt.failure + `}`)
		for when, replies := range map[string][]compare.Reply{"at once": {failed}, "later": {ok(running), failed}} {
			kit.Bubble(t, tt.name+", "+when, func(t *testing.T) {
				want := replies[0]
				if tt.again {
					want = ok(done)
				}
				assert.Equal(t, want, send(t, withKey(newScript(append(replies, ok(done))...)), addPeering+tt.query, ""))
			})
		}
	}
}

func TestPollsThatFailLeaveTheOperationToTheCaller(t *testing.T) {
	for name, reply := range map[string]compare.Reply{
		"a fault": fault, "no permission": refusal(403, "forbidden"), "not found": refusal(404, "notFound"), "no operation": ok("<html>"),
	} {
		kit.Bubble(t, name, func(t *testing.T) {
			service, began := newScript(ok(running), reply), time.Now()
			assert.Equal(t, ok(running), send(t, withKey(service), addPeering, ""))
			assert.NotContains(t, service.requests[1:], addPeering)
			assert.Less(t, time.Since(began), 6*time.Minute)
			assert.Equal(t, name == "no permission", time.Since(began) < 2*time.Minute, "each poll has a fresh token, so a denial lasts")
		})
	}
}

func TestAnObjectWhoseNameLooksLikeAnOperationIsNotPolled(t *testing.T) {
	kit.Bubble(t, "", func(t *testing.T) {
		service := newScript(ok(`{"kind":"storage#object","name":"logs/operations/a.txt"}`))
		send(t, withKey(service), "PATCH /storage/v1/b/b/o/a", "{}")
		assert.Len(t, service.requests, 1)
	})
}
