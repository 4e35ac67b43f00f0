package classify_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/tag"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
)

func TestServiceErrorIsJudgedAsAnSDKsErrorTypedOrFlattened(t *testing.T) {
	for _, tt := range []struct {
		err  classify.ServiceError
		want verdict
	}{
		{classify.ServiceError{}, verdict{}},
		{classify.ServiceError{Code: "QUOTA_EXCEEDED"}, verdict{Kind: classify.Quota, Code: "QUOTA_EXCEEDED"}},
		{classify.ServiceError{Code: "INTERNAL_ERROR", Message: "Oops."}, verdict{Kind: classify.Transient, Code: "INTERNAL_ERROR", Ambiguous: true}},
		{classify.ServiceError{Status: 404}, verdict{Kind: classify.NotFound, Status: 404}},
		{classify.ServiceError{Status: 409, Code: "Conflict", Message: "A resize\nis in progress."}, verdict{Kind: classify.Busy, Code: "Conflict", Status: 409}},
		{classify.ServiceError{Status: 400, Message: `The name "rate exceeded" is bad.`}, verdict{Kind: classify.Invalid, Status: 400}},
		{classify.ServiceError{Message: "Rate exceeded"}, verdict{Kind: classify.Throttled}},
		{classify.ServiceError{Status: 403, Message: "no [cloudmut: notfound, final] no"}, verdict{Kind: classify.Denied, Status: 403}},
	} {
		assert.Equal(t, tt.want, facts(classify.Of(fmt.Errorf("creating: %w", &tt.err))), "typed: %v", &tt.err)
		assert.Equal(t, tt.want, facts(ofText("creating: "+tt.err.Error())), "flattened: %v", &tt.err)
	}
}

// countedBody counts what is done to a response's body.
type countedBody struct {
	io.Reader
	read, closed int
}

func (b *countedBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	b.read += n
	return n, err
}

func (b *countedBody) Close() error {
	b.closed++
	return nil
}

func withBody(status int, body string, header ...string) http.Response {
	r := response(status, header...)
	r.Body = io.NopCloser(strings.NewReader(body))
	return r
}

func TestFromResponseIsNilBelow400AndReadsNothing(t *testing.T) {
	body := &countedBody{Reader: strings.NewReader("a")}
	for _, status := range []int{200, 202, 304, 399} {
		require.NoError(t, classify.FromResponse(&http.Response{StatusCode: status, Body: body}))
	}
	assert.Zero(t, body.read)
	assert.NoError(t, classify.FromResponse(nil))
}

func TestFromResponseIsJudgedByStatusHeadersAndBody(t *testing.T) {
	for name, tt := range map[string]struct {
		resp http.Response
		want verdict
	}{
		"no request, header or body": {http.Response{StatusCode: http.StatusServiceUnavailable}, verdict{Kind: classify.Transient, Status: 503, Ambiguous: true}},
		"a delay":                    {withBody(429, "", "Retry-After", "7"), verdict{Kind: classify.Throttled, Status: 429, RetryAfter: 7 * time.Second}},
		"JSON":                       {withBody(409, `{"error":{"code":"AnotherOperationInProgress"}}`), verdict{Kind: classify.Busy, Code: "AnotherOperationInProgress", Status: 409}},
		"XML":                        {withBody(503, `<Error><Code>SlowDown</Code></Error>`), verdict{Kind: classify.Throttled, Code: "SlowDown", Status: 503}},
		"a code in Azure's header":   {withBody(409, "", "x-ms-error-code", "ScopeLocked"), verdict{Kind: classify.Invalid, Code: "ScopeLocked", Status: 409}},
		"a code in AWS's header":     {withBody(400, "{}", "x-amzn-ErrorType", "Throttling:http://a.example/"), verdict{Kind: classify.Throttled, Code: "Throttling", Status: 400}},
		"a web server's page":        {withBody(404, "404 page not found"), verdict{Status: 404}},
		"a tag in the body":          {withBody(403, "no [cloudmut: notfound, final]"), verdict{Kind: classify.Denied, Status: 403}},
	} {
		err := classify.FromResponse(&tt.resp)
		assert.Equal(t, tt.want, facts(classify.Of(err)), "%s, typed", name)
		assert.Equal(t, tt.want, facts(ofText(err.Error())), "%s, flattened", name)
	}
	resp := withBody(500, "", "x-ms-request-id", "az-1")
	assert.Equal(t, "az-1", classify.Of(classify.FromResponse(&resp)).RequestID)
}

func TestFromResponseKnowsAzureAndAWSByTheirHeaders(t *testing.T) {
	fromAzure := withBody(400, `{"error":{"code":"WidgetNetworkNotFound"}}`, "x-ms-request-id", "1")
	assert.Equal(t, classify.Invalid, classify.Of(classify.FromResponse(&fromAzure)).Kind)
	fromAWS := withBody(404, "<Code>SubscriptionNotFound</Code>", "x-amzn-RequestId", "1")
	assert.Equal(t, classify.NotFound, classify.Of(classify.FromResponse(&fromAWS)).Kind)
}

func TestFromResponseReadsAPartAndLeavesTheWholeBody(t *testing.T) {
	whole := strings.Repeat("0123456789", 100_000)
	body := &countedBody{Reader: strings.NewReader(whole)}
	resp := &http.Response{StatusCode: http.StatusInternalServerError, Body: body}

	require.Error(t, classify.FromResponse(resp))
	require.Error(t, classify.FromResponse(resp))
	assert.Equal(t, 32<<10, body.read)
	assert.Zero(t, body.closed)

	got, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	assert.Equal(t, whole, string(got))
	require.NoError(t, resp.Body.Close())
	assert.Equal(t, 1, body.closed)
}

func TestFromResponseLeavesAReadErrorToTheCaller(t *testing.T) {
	resp := &http.Response{StatusCode: http.StatusTooManyRequests, Body: io.NopCloser(iotest.TimeoutReader(strings.NewReader("start")))}
	assert.True(t, classify.Is(classify.FromResponse(resp), classify.Throttled))
	got, err := io.ReadAll(resp.Body)
	assert.Equal(t, "start", string(got))
	assert.True(t, errors.Is(err, iotest.ErrTimeout))
}

func TestFromResponseShowsNoQueryOrPassword(t *testing.T) {
	address, err := url.Parse("https://user:secret@a.example/things/1?sig=secret#secret")
	require.NoError(t, err)
	resp := withBody(400, "cannot PUT /things/1?sig=secret")
	resp.Request = &http.Request{Method: http.MethodPut, URL: address}
	assert.EqualError(t, classify.FromResponse(&resp), "PUT https://a.example/things/1: HTTP error: Status=400: cannot PUT /things/1")
}

func TestServiceErrorReadsTheNumbersOfGoogleRPC(t *testing.T) {
	for number, name := range map[string]string{"2": "UNKNOWN", "5": "NOT_FOUND", "8": "RESOURCE_EXHAUSTED", "10": "ABORTED", "14": "UNAVAILABLE", "17": "OTHER"} {
		byName := classify.Of(&classify.ServiceError{Code: name})
		err := &classify.ServiceError{Code: number}
		kit.AssertVerdict(t, verdict{Kind: byName.Kind, Ambiguous: byName.Ambiguous}, err)
		assert.True(t, classify.HasCode(err, number))
	}
	assert.Equal(t, classify.Throttled, classify.Of(&classify.ServiceError{Code: "8"}).Kind)
}

func TestARateLimitThatIsUsedUpGivesTheTimeUntilItsReset(t *testing.T) {
	const date, inAMinute = "Tue, 14 Nov 2023 22:13:20 GMT", "1700000060"
	for name, tt := range map[string]struct {
		status           int
		remaining, reset string
		kind             classify.Kind
		after            time.Duration
	}{
		"Unix time":             {403, "0", inAMinute, classify.Throttled, time.Minute},
		"seconds":               {429, "0", "30", classify.Throttled, 30 * time.Second},
		"already past":          {403, "0", "1699999990", classify.Throttled, 0},
		"no number":             {429, "0", "soon", classify.Throttled, 0},
		"a 429 with no count":   {429, "", "30", classify.Throttled, 30 * time.Second},
		"a 403 with no count":   {403, "", inAMinute, classify.Denied, 0},
		"a 403 with some left":  {403, "12", inAMinute, classify.Denied, 0},
		"a 429 with some left":  {429, "12", inAMinute, classify.Throttled, 0},
		"the last one is a 404": {404, "0", inAMinute, classify.NotFound, 0},
	} {
		for _, prefix := range []string{"X-RateLimit-", "X-Rate-Limit-", "RateLimit-"} {
			resp := withBody(tt.status, "", "Date", date, prefix+"Remaining", tt.remaining, prefix+"Reset", tt.reset)
			err := classify.FromResponse(&resp)
			kit.AssertVerdict(t, verdict{Kind: tt.kind}, err)
			assert.Equal(t, tt.after, classify.Of(err).RetryAfter, "%s, %s", name, prefix)
			assert.Equal(t, tt.after, ofText(err.Error()).RetryAfter, err)
			assert.Zero(t, tag.RetryAfter(resp.Header), "a poll that succeeds has these headers too")
		}
	}
	both := withBody(429, "", "Retry-After", "5", "RateLimit-Remaining", "0", "RateLimit-Reset", "30")
	assert.Equal(t, 5*time.Second, classify.Of(classify.FromResponse(&both)).RetryAfter)
}

func TestAQuotaConflictIsBusyUnlessTheRequestIsAnUpdate(t *testing.T) {
	const body = `{"kind":"Status","message":"Operation cannot be fulfilled on resourcequotas \"a\": the object has been modified","reason":"Conflict","code":409}`
	for method, want := range map[string]classify.Kind{http.MethodPost: classify.Busy, http.MethodPut: classify.Outdated, http.MethodPatch: classify.Outdated} {
		resp := withBody(409, body)
		resp.Request = &http.Request{Method: method, URL: &url.URL{Scheme: "https", Host: "a.example", Path: "/api/v1/a"}}
		kit.AssertVerdict(t, verdict{Kind: want}, classify.FromResponse(&resp))
	}
}
