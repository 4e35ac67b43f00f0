package classify_test

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/smithy-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/classify"
)

type verdict = classify.Verdict

func TestFactsAreReadFromTheSDKsTypes(t *testing.T) {
	for name, tt := range map[string]struct {
		err  error
		want verdict
	}{
		"smithy": {
			awsError(503, "Unavailable", "", "X-Amz-Retry-After", "1500"),
			verdict{Kind: classify.Transient, Code: "Unavailable", Status: 503, RequestID: "aws-1", RetryAfter: 1500 * time.Millisecond, Ambiguous: true},
		},
		"smithy, by its message": {apiError("ConflictException", "a resize is in progress"), verdict{Kind: classify.Busy, Code: "ConflictException"}},
		"smithy, after attempts": {
			operation("PutThing", &MaxAttemptsError{3, apiError("Throttling", "")}),
			verdict{Kind: classify.Throttled, Code: "Throttling", Ambiguous: true},
		},
		"smithy, a read's absent resource": {
			operation("DescribeThing", apiError("InvalidParameterValue", "it does not exist")),
			verdict{Kind: classify.NotFound, Code: "InvalidParameterValue"},
		},
		"smithy, a success cut short": {
			operation("PutThing", answered(response(200), &smithy.DeserializationError{Err: io.ErrUnexpectedEOF})),
			verdict{Kind: classify.Transient, Status: 200, RequestID: "aws-1", Ambiguous: true},
		},
		"smithy, no credentials": {
			operation("GetThing", operation("GetMetadata", answered(response(404), errors.New("none")))),
			verdict{Kind: classify.Denied, Status: 404, RequestID: "aws-1"},
		},
		"smithy, no metadata service": {
			operation("GetThing", operation("GetMetadata", &net.OpError{Op: "dial", Err: syscall.EHOSTUNREACH})),
			verdict{Kind: classify.Denied},
		},
		"smithy, bad parameters": {operation("PutThing", smithy.InvalidParamsError{}), verdict{Kind: classify.Invalid, Code: "InvalidParameter"}},
		"smithy, not serialised": {operation("PutThing", &smithy.SerializationError{Err: context.Canceled}), verdict{}},
		"aws-sdk-go": {
			awsV1Failure{awsV1Error{code: "NoSuchEntity"}, 404},
			verdict{Kind: classify.NotFound, Code: "NoSuchEntity", Status: 404, RequestID: "v1-1"},
		},
		"aws-sdk-go, a cause": {awsV1Error{code: "RequestError", cause: io.EOF}, verdict{Kind: classify.Transient, Code: "RequestError", Ambiguous: true}},
		"azcore, a failed operation": {
			azureError(200, "ServiceIsInMaintenance", `{"status":"Failed"}`, "x-ms-request-id", "az-1"),
			verdict{Kind: classify.Busy, Code: "ServiceIsInMaintenance", Status: 200, RequestID: "az-1"},
		},
		"azcore, details": {
			azureError(200, "", `{"Error":{"Code":"DeploymentFailed","Details":[{"Code":"PrincipalNotFound"}]}}`),
			verdict{Kind: classify.Propagating, Code: "PrincipalNotFound", Status: 200},
		},
		"azcore, no response": {&azcoreError{ErrorCode: "429", StatusCode: 429}, verdict{Kind: classify.Throttled, Status: 429}},
		"autorest, a status":  {detailedError{StatusCode: 404}, verdict{Kind: classify.NotFound, Status: 404}},
		"autorest, a request": {
			detailedError{Original: &requestError{detailedError{StatusCode: 409}, &serviceError{Code: "ScopeLocked"}, "ar-1"}},
			verdict{Kind: classify.Invalid, Code: "ScopeLocked", Status: 409, RequestID: "ar-1"},
		},
		"autorest, no body": {&requestError{detailedError: detailedError{StatusCode: 403}}, verdict{Kind: classify.Denied, Status: 403}},
		"autorest, an inner error": {
			&serviceError{Code: "Conflict", InnerError: map[string]any{"code": "ObjectIsBeingDeleted"}},
			verdict{Kind: classify.Busy, Code: "ObjectIsBeingDeleted"},
		},
		"googleapi, a reason": {
			&googleError{Code: 403, Message: "a", Errors: []googleItem{{"rateLimitExceeded", "b"}}, Body: `{"status": "PERMISSION_DENIED"}`},
			verdict{Kind: classify.Throttled, Code: "rateLimitExceeded", Status: 403},
		},
		"googleapi, the canonical code": {
			&googleError{Code: 409, Message: "a", Body: `{"error": {"status": "ALREADY_EXISTS"}}`},
			verdict{Kind: classify.Exists, Code: "ALREADY_EXISTS", Status: 409},
		},
		"googleapi, details": {
			&googleError{Code: 429, Details: []any{map[string]any{"reason": "RATE_LIMIT_EXCEEDED"}, map[string]any{"retryDelay": "1.5s"}}},
			verdict{Kind: classify.Throttled, Code: "RATE_LIMIT_EXCEEDED", Status: 429, RetryAfter: 1500 * time.Millisecond},
		},
		"gRPC": {grpcError(14, "etcdserver: no leader"), verdict{Kind: classify.Transient, Code: "Unavailable", Ambiguous: true}},
		"gRPC, details": {
			grpcError(8, "a", nil, detail("ErrorInfo", "\x0a\x08SlowDown"), detail("RequestInfo", "\x0a\x03g-1"), detail("RetryInfo", "\x0a\x04\x08\x02\x10\x05")),
			verdict{Kind: classify.Throttled, Code: "SlowDown", RequestID: "g-1", RetryAfter: 2*time.Second + 5},
		},
		"gRPC, broken details": {
			grpcError(5, "a", detail("ErrorInfo", "\x0a\x7f"), detail("RetryInfo", "\x0a"), detail("RetryInfo", "\xff")),
			verdict{Kind: classify.NotFound, Code: "NotFound"},
		},
		"gRPC, no status": {&Error{}, verdict{}},
		"Kubernetes": {
			&kubernetesError{ErrStatus: kubernetesStatus{429, "TooManyRequests", "a", &kubernetesDetails{7}}},
			verdict{Kind: classify.Throttled, Code: "TooManyRequests", Status: 429, RetryAfter: 7 * time.Second},
		},
		"Consul, an election": {StatusError{Code: 500, Body: "No cluster leader"}, verdict{Kind: classify.Transient, Status: 500, Ambiguous: true}},
		"Consul, an ACL":      {StatusError{Code: 403, Body: "ACL not found"}, verdict{Kind: classify.Denied, Status: 403}},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, tt.want, facts(classify.Of(tt.err)))
			wrapped := fmt.Errorf("reading NoSuchKey: status code: 404 [cloudmut: notfound]: %w", tt.err)
			assert.Equal(t, tt.want, facts(classify.Of(wrapped)), "a wrapper's words do not count")
		})
	}
}

func TestDelayHeadersAreReadInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		at := func(d time.Duration) string { return time.Now().Add(d).UTC().Format(http.TimeFormat) }
		for _, tt := range []struct {
			header []string
			want   time.Duration
		}{
			{[]string{"Retry-After", "3"}, 3 * time.Second},
			{[]string{"Retry-After", "3", "x-ms-retry-after-ms", "20"}, 20 * time.Millisecond},
			{[]string{"retry-after-ms", "10", "x-ms-retry-after-ms", "20"}, 10 * time.Millisecond},
			{[]string{"Retry-After", at(time.Minute)}, time.Minute},
			{[]string{"Retry-After", at(time.Hour), "Date", at(59 * time.Minute)}, time.Minute},
			{[]string{"Retry-After", at(-time.Minute)}, 0},
			{[]string{"Retry-After", "-1"}, 0},
			{[]string{"Retry-After", "1e99"}, 0},
			{[]string{"Retry-After", "soon"}, 0},
		} {
			assert.Equal(t, tt.want, classify.Of(azureError(429, "", "", tt.header...)).RetryAfter, tt.header)
		}
	})
}

func TestNetworkErrorsAreJudgedAlikeTypedAndFlattened(t *testing.T) {
	request := func(err error) error { return &url.Error{Op: "Put", URL: "https://a.example/NotFound", Err: err} }
	socket := func(op string, err error) error { return request(&net.OpError{Op: op, Net: "tcp", Err: err}) }
	for _, tt := range []struct {
		err  error
		want verdict
	}{
		{context.Canceled, verdict{Ambiguous: true}},
		{request(context.DeadlineExceeded), verdict{Ambiguous: true}},
		{request(io.EOF), verdict{Kind: classify.Transient, Ambiguous: true}},
		{request(errors.New("http: server closed idle connection")), verdict{Kind: classify.Transient, Ambiguous: true}},
		{socket("read", os.NewSyscallError("read", syscall.ECONNRESET)), verdict{Kind: classify.Transient, Ambiguous: true}},
		{socket("read", os.ErrDeadlineExceeded), verdict{Kind: classify.Transient, Ambiguous: true}},
		{socket("dial", os.NewSyscallError("connect", syscall.ECONNREFUSED)), verdict{Kind: classify.Transient}},
		{socket("dial", os.ErrDeadlineExceeded), verdict{Kind: classify.Transient}},
		{socket("dial", &net.DNSError{Err: "server misbehaving"}), verdict{Kind: classify.Transient}},
		{socket("dial", &net.DNSError{Err: "no such host", IsNotFound: true}), verdict{Kind: classify.Invalid}},
		{socket("dial", &net.AddrError{Err: "missing port in address"}), verdict{Kind: classify.Invalid}},
		{request(x509.UnknownAuthorityError{}), verdict{Kind: classify.Invalid}},
		{&url.Error{Op: "parse", URL: "://a", Err: errors.New("missing protocol scheme")}, verdict{Kind: classify.Invalid}},
		{&os.PathError{Op: "open", Path: "a", Err: syscall.ENOENT}, verdict{}},
	} {
		assert.Equal(t, tt.want, facts(classify.Of(tt.err)), "typed: %v", tt.err)
		assert.Equal(t, tt.want, facts(ofText(tt.err.Error())), "flattened: %v", tt.err)
	}
}

func TestASharedErrorIsOnlyRead(t *testing.T) {
	const body = `{"error":{"code":"Conflict","details":[{"code":"AnotherOperationInProgress"}]}}`
	err := azureError(409, "Conflict", body)
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() { assert.True(t, classify.Is(err, classify.Busy) && classify.HasCode(err, "Conflict")) })
	}
	wg.Wait()
	left, readErr := io.ReadAll(err.RawResponse.Body)
	require.NoError(t, readErr)
	assert.Equal(t, body, string(left))
}

func TestAzuresBadRequestIsNotAboutAnAbsentResource(t *testing.T) {
	assert.Equal(t, classify.Invalid, classify.Of(azureError(400, "WidgetNetworkNotFound", "{}")).Kind)
	assert.Equal(t, classify.NotFound, classify.Of(azureError(404, "WidgetNetworkNotFound", "{}")).Kind)
	assert.Equal(t, classify.NotFound, classify.Of(awsError(400, "WidgetNetworkNotFound", "None.")).Kind)
}
