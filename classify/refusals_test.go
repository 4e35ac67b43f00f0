package classify_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/tag"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
)

// These are the refusals that are most often sent again with nobody looking. Each must have
// its kind by its SDK's type, as text, and from the body that the service sends.

func assertRefusal(t *testing.T, want classify.Kind, errs ...error) {
	t.Helper()
	for _, err := range errs {
		kit.AssertVerdict(t, verdict{Kind: want}, err)
		assert.False(t, tag.DetailsOf(err).WrongState, err)
	}
}

func fromBody(status int, body string, header ...string) error {
	resp := withBody(status, body, header...)
	return classify.FromResponse(&resp)
}

func TestAWSRefusalsAreKnownInEveryForm(t *testing.T) {
	const (
		restXML  = `<?xml version="1.0"?>` + "\n" + `<ErrorResponse xmlns="https://a.example/doc/"><Error><Type>Sender</Type><Code>%s</Code><Message>%s</Message></Error></ErrorResponse>`
		s3XML    = `<?xml version="1.0" encoding="UTF-8"?>` + "\n" + `<Error><Code>%s</Code><Message>%s</Message><RequestId>1A</RequestId></Error>`
		awsJSON  = `{"__type":"com.amazonaws.dynamodb.v20120810#%s","message":"%s"}`
		restJSON = `{"Type":"User","message":"%[2]s"}` // the code is in a header
	)
	for _, tt := range []struct {
		body          string
		status        int
		code, message string
		want          classify.Kind
	}{
		{restXML, 400, "PriorRequestNotComplete", "Route 53 was still processing a prior request.", classify.Busy},
		{restXML, 400, "Throttling", "Rate exceeded", classify.Throttled},
		{s3XML, 409, "OperationAborted", "A conflicting conditional operation is currently in progress against this resource.", classify.Busy},
		{awsJSON, 400, "ResourceInUseException", "Attempt to change a resource which is still in use: Table is being updated: a", classify.Busy},
		{awsJSON, 400, "ResourceInUseException", "Attempt to change a resource which is still in use: Table IOPS are currently being updated.", classify.Busy},
		{awsJSON, 400, "ResourceInUseException", "Table already exists: a", classify.Exists},
		{awsJSON, 400, "TransactionConflictException", "Transaction is ongoing for the item", classify.Busy},
		{restJSON, 409, "ConflictException", "Unable to complete operation due to concurrent modification. Please try again later.", classify.Busy},
		{restJSON, 400, "InvalidParameterValueException", "The role defined for the function cannot be assumed by Lambda.", classify.Propagating},
	} {
		header := []string{"X-Amzn-RequestId", "1"}
		if tt.body == restJSON {
			header = append(header, "X-Amzn-ErrorType", tt.code)
		}
		assertRefusal(t, tt.want, awsError(tt.status, tt.code, tt.message), errors.New(awsV1(tt.status, tt.code, tt.message)),
			fromBody(tt.status, fmt.Sprintf(tt.body, tt.code, tt.message), header...))
	}
}

func TestGooglesRefusalsAreKnownInEveryForm(t *testing.T) {
	for _, tt := range []struct {
		status                           int
		canonical, reason, info, message string
		want                             classify.Kind
	}{
		{409, "", "operationInProgress", "", "Operation failed because another operation was already in progress.", classify.Busy},
		{400, "FAILED_PRECONDITION", "failedPrecondition", "", "Cluster is running incompatible operation operation-1.", classify.Busy},
		{400, "FAILED_PRECONDITION", "failedPrecondition", "CLUSTER_ALREADY_HAS_OPERATION", "No.", classify.Busy},
		{400, "", "badRequest", "", "There is a peering operation in progress on the local or peer network.", classify.Busy},
		{400, "", "badRequest", "", "There is a route operation in progress on the local or peer network.", classify.Busy},
		{400, "", "resourceNotReady", "", "The resource 'projects/a/global/networks/b' is not ready", classify.Busy},
		{403, "PERMISSION_DENIED", "rateLimitExceeded", "CONCURRENT_OPERATIONS_QUOTA_EXCEEDED", "Rate Limit Exceeded", classify.Busy},
		{409, "ABORTED", "aborted", "", "sync mutate calls cannot be queued", classify.Busy},
		{404, "NOT_FOUND", "notFound", "", "dataset not initialized", classify.Propagating},
	} {
		body := fmt.Sprintf(`{"error": {"code": %d, "message": %q, "errors": [{"message": %[2]q, "domain": "global", "reason": %q}], "status": %q,
			"details": [{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": %q}]}}`, tt.status, tt.message, tt.reason, tt.canonical, tt.info)
		var parsed struct{ Error googleError }
		require.NoError(t, json.Unmarshal([]byte(body), &parsed))
		parsed.Error.Body = body
		assert.Equal(t, tt.want, classify.Of(&parsed.Error).Kind, body)

		text := fmt.Sprintf("googleapi: Error %d: %s\nDetails:\n[\n  {\n    \"reason\": %q\n  }\n]\n, %s", tt.status, tt.message, tt.info, tt.reason)
		assertRefusal(t, tt.want, fromBody(tt.status, body), errors.New(text))
	}
}

func TestTheCodesOfAFinishedComputeOperationAreKnown(t *testing.T) {
	for code, want := range map[string]classify.Kind{
		"RESOURCE_NOT_READY":                  classify.Busy,
		"OPERATION_IN_PROGRESS":               classify.Busy,
		"RESOURCE_OPERATION_RATE_EXCEEDED":    classify.Throttled,
		"RATE_LIMIT_EXCEEDED":                 classify.Throttled,
		"RESOURCE_IN_USE_BY_ANOTHER_RESOURCE": classify.Propagating,
		"IP_IN_USE_BY_ANOTHER_RESOURCE":       classify.Exists,
		"RESOURCE_ALREADY_EXISTS":             classify.Exists,
		"RESOURCE_NOT_FOUND":                  classify.NotFound,
		"CONDITION_NOT_MET":                   classify.Outdated,
		"QUOTA_EXCEEDED":                      classify.Quota,
		"ZONE_RESOURCE_POOL_EXHAUSTED":        classify.Quota,
		"INVALID_USAGE":                       classify.Invalid,
		"UNSUPPORTED_OPERATION":               classify.Invalid,
	} {
		err := &classify.ServiceError{Code: code, Message: "No.", Status: 400}
		assertRefusal(t, want, err, &classify.ServiceError{Code: code})
		assert.Equal(t, want, classify.Kind(tag.DetailsOf(err).KindByCode), code)
	}
}

func TestOtherServicesRefusalsAreKnownFromTheirBodies(t *testing.T) {
	assertRefusal(t, classify.Throttled,
		fromBody(403, `{"message":"API rate limit exceeded for user ID 1.","documentation_url":"https://a.example/"}`),
		fromBody(403, `{"message":"You have exceeded a secondary rate limit. Please wait a few minutes before you try again."}`))
	assertRefusal(t, classify.Denied, fromBody(403, `{"message":"Resource not accessible by integration"}`))
	assertRefusal(t, classify.Busy, fromBody(423, ""), fromBody(423, `{"error":{"code":"locked","message":"server is locked"}}`))
	assertRefusal(t, classify.Invalid, fromBody(423, `{"error":{"code":"protected","message":"No."}}`))
}

func TestAzuresRefusalsAreKnownInEveryForm(t *testing.T) {
	const notSucceeded = "Cannot proceed with operation because resource /a used by resource /b is not in Succeeded state. "
	for _, tt := range []struct {
		code, message string
		want          classify.Kind
		after         time.Duration
	}{
		{"ReferencedResourceNotProvisioned", notSucceeded + "Resource is in Updating state and the last operation is PutSubnetOperation.", classify.Busy, 0},
		{"ReferencedResourceNotProvisioned", notSucceeded + "Resource is in Failed state and the last operation that updated/is updating the resource is PutSubnetOperation.", classify.Invalid, 0},
		{"NicReservedForAnotherVm", "It is reserved for 180 seconds. Please provide another nic(s) or retry after 180 seconds.", classify.Propagating, 3 * time.Minute},
	} {
		body := fmt.Sprintf(`{"error":{"code":%q,"message":%q,"details":[]}}`, tt.code, tt.message)
		texts := []error{fromBody(400, body, "x-ms-request-id", "1"), errors.New(azcoreText(400, tt.code, body)), errors.New(autorest(400, tt.code, tt.message)), errors.New(azurePoll(tt.code, tt.message))}
		assertRefusal(t, tt.want, texts...)
		for _, err := range append(texts, azureError(400, tt.code, body)) {
			v := classify.Of(err)
			assert.Equal(t, verdict{Kind: tt.want, RetryAfter: tt.after}, verdict{Kind: v.Kind, RetryAfter: v.RetryAfter}, err)
		}
	}
}
