package classify_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/classify"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
)

func TestAServerFaultIsAmbiguousWithAnyStatusBut429(t *testing.T) {
	for _, code := range []string{"InternalServiceErrorException", "OperationTimeoutException", "RequestTimeout", "InternalFailure", "ServiceUnavailable"} {
		for _, status := range []int{400, 408, 409, 429, 500} {
			kit.AssertVerdict(t, verdict{Kind: classify.Transient, Ambiguous: status != 429}, awsError(status, code, "Oops."))
		}
	}
	kit.AssertVerdict(t, verdict{Kind: classify.Transient, Ambiguous: true}, &classify.ServiceError{Status: 408})
}

func TestGRPCFailuresThatCanFollowTheChangeAreAmbiguous(t *testing.T) {
	for _, tt := range []struct {
		number        int32
		name, message string
		want          bool
	}{
		{2, "Unknown", "boom", true},
		{2, "Unknown", "a resize is in progress", true},
		{4, "DeadlineExceeded", "the operation is still in progress", true},
		{4, "DeadlineExceeded", "rate limit exceeded while waiting", true},
		{15, "DataLoss", "boom", true},
		{8, "ResourceExhausted", "grpc: received message larger than max (5 vs. 4)", true},
		{8, "ResourceExhausted", "grpc: trying to send message larger than max (5 vs. 4)", true},
		{8, "ResourceExhausted", "ease off", false},
		{9, "FailedPrecondition", "a resize is in progress", false},
		{2, "Unknown", autorest(429, "TooManyRequests", "Ease off."), false},
	} {
		assert.Equal(t, tt.want, classify.Of(grpcError(tt.number, tt.message)).Ambiguous, "typed %s: %s", tt.name, tt.message)
		assert.Equal(t, tt.want, ofText(grpc(tt.name, tt.message)).Ambiguous, "flattened %s: %s", tt.name, tt.message)
	}
}

func TestAPreemptedOperationIsOutdated(t *testing.T) {
	for _, code := range []string{"OperationPreempted", "AKSOperationPreempted", "AKSOperationPreemptedByDelete", "WidgetUpdatePreempted"} {
		body := fmt.Sprintf(`{"status":"Canceled","error":{"code":%q,"message":"Another operation is in progress."}}`, code)
		assert.Equal(t, classify.Outdated, classify.Of(azureError(200, code, body)).Kind, code)
		assert.Equal(t, classify.Outdated, ofText(azcoreText(200, code, body)).Kind, code)
	}
}

func TestAFailedPollIsAmbiguousAndAFailedOperationKeepsItsKind(t *testing.T) {
	const after = "creating Script: polling after CreateOrUpdate: "
	ambiguous := func(k classify.Kind) verdict { return verdict{Kind: k, Ambiguous: true} }
	for text, want := range map[string]verdict{
		after + "unexpected status 429 (429 Too Many Requests) with error: TooManyRequests: Ease off.":              ambiguous(classify.Throttled),
		after + "executing request: unexpected status 403 (403 Forbidden) with error: AuthorizationFailed: No.":     ambiguous(classify.Denied),
		after + "unexpected status 409 (409 Conflict) with error: AnotherOperationInProgress: Wait.":                ambiguous(classify.Busy),
		after + "polling failed: retrieving it: unexpected status 429 (429 Too Many Requests) with response: {}":    ambiguous(classify.Throttled),
		after + `Get "https://a.example/": dial tcp 192.0.2.1:443: connect: connection refused`:                     ambiguous(classify.Transient),
		after + "authorizing request: no token":                                                                     ambiguous(classify.Denied),
		after + "unmarshalling response body: boom":                                                                 ambiguous(classify.Unknown),
		`Future#WaitForCompletion: the number of retries has been exceeded: StatusCode=429 -- Original Error: oops`: ambiguous(classify.Throttled),
		"waiting for completion of a: " + autorest(401, "ExpiredAuthenticationToken", "No."):                        ambiguous(classify.Denied),

		after + azurePoll("ServiceIsInMaintenance", "Come back soon."):                          {Kind: classify.Busy},
		after + azurePoll("QuotaExceeded", "No more."):                                          {Kind: classify.Quota},
		after + azurePoll("InternalServerError", "Oops."):                                       ambiguous(classify.Transient),
		`waiting for completion of a: Code="ServiceIsInMaintenance" Message="Come back soon."`:  {Kind: classify.Busy},
		"performing CreateOrUpdate: unexpected status 429 (429 Too Many Requests) with no body": {Kind: classify.Throttled},
	} {
		kit.AssertVerdict(t, want, errors.New(text))
	}
	kit.AssertVerdict(t, ambiguous(classify.Transient), fmt.Errorf(after+"%w", &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}))
	kit.AssertVerdict(t, ambiguous(classify.Throttled), fmt.Errorf(after+"%w", &classify.ServiceError{Status: 429}))
}

func TestAVerdictSurvivesJSONAndSlog(t *testing.T) {
	cause := errors.New(`reading "a": ` + awsV1(404, "NoSuchEntity", "None."))
	for _, want := range []verdict{{Final: true}, {Kind: classify.Busy, Ambiguous: true}, {Kind: classify.NotFound}, {Kind: classify.Denied, Final: true}} {
		for _, err := range []error{classify.Mark(cause, want), fmt.Errorf("%w: while creating", classify.Mark(cause, want))} {
			var text, object bytes.Buffer
			slog.New(slog.NewTextHandler(&text, nil)).Error("create failed", "err", err, "code", "AccessDenied", "note", "a b")
			slog.New(slog.NewJSONHandler(&object, nil)).Error("create failed", "err", err, "status", 500, "note", "a b")
			nested, marshalErr := json.MarshalIndent(map[string]any{"errors": []string{object.String()}, "id": "a"}, "", " ")
			require.NoError(t, marshalErr)
			for _, logged := range []string{text.String(), object.String(), string(nested)} {
				got := ofText(logged)
				assert.Equal(t, want, verdict{Kind: got.Kind, Ambiguous: got.Ambiguous, Final: got.Final}, logged)
			}
		}
	}
}

func TestATagThatAServiceRepeatsDoesNotHideItsFault(t *testing.T) {
	kit.AssertVerdict(t, verdict{Kind: classify.Transient, Ambiguous: true}, errors.New(autorest(500, "InternalError", "a [cloudmut: notfound]")))
	assert.Equal(t, classify.Unknown, ofText(`creating Group (Name: "a [cloudmut: notfound]"): boom`).Kind)
}

func TestAnUnreadableAnswerAndAWaitThatRanOutAreAmbiguous(t *testing.T) {
	for body, want := range map[string]classify.Kind{"<html>": classify.Unknown, "Service down": classify.Transient, `{"a":`: classify.Unknown, `{"a":1,}`: classify.Unknown, `[]`: classify.Unknown} {
		var into struct{ A int }
		kit.AssertVerdict(t, verdict{Kind: want, Ambiguous: true}, fmt.Errorf("creating: %w", json.Unmarshal([]byte(body), &into)))
	}
	for _, text := range []string{"timed out waiting for task", "timeout waiting for an address", "ResourceNotReady: exceeded wait attempts"} {
		kit.AssertVerdict(t, verdict{Ambiguous: true}, errors.New(text))
	}
}

func TestATagInAnotherFieldOfALogLineDoesNotHideItsError(t *testing.T) {
	const note = "x [cloudmut: notfound]"
	for own, want := range map[string]classify.Kind{awsV2("GetA", 500, "InternalError", "Oops."): classify.Transient, "it went wrong": classify.Unknown} {
		for _, fields := range [][]any{{"note", note, "error", own}, {"err", own, "note", note}} {
			var text, object bytes.Buffer
			slog.New(slog.NewTextHandler(&text, nil)).Error("read failed", fields...)
			slog.New(slog.NewJSONHandler(&object, nil)).Error("read failed", fields...)
			assert.Equal(t, want, ofText(text.String()).Kind, text.String())
			assert.Equal(t, want, ofText(object.String()).Kind, object.String())
		}
	}
	assert.NotEqual(t, classify.NotFound, ofText(`{"note":"`+note+`","error":{"code":500}}`).Kind)
}
