package vendortest_test

import (
	"errors"
	"fmt"
	"strconv"
	"testing"
	"time"

	ibm "github.com/IBM/go-sdk-core/v5/core"
	"github.com/alibabacloud-go/tea/dara"
	"github.com/alibabacloud-go/tea/tea"
	"github.com/hetznercloud/hcloud-go/v2/hcloud"
	"github.com/stretchr/testify/assert"

	"github.com/cloudmut/cloudmut/classify"
)

var unknown = &verdict{}

// Alibaba's errors come from its constructors, with the fields that its generated clients give them.
func TestAlibaba(t *testing.T) {
	for _, want := range []verdict{
		{Kind: classify.Busy, Code: "IncorrectVSwitchStatus", Status: 400},
		{Kind: classify.Busy, Code: "IdempotentProcessing", Status: 400},
		{Kind: classify.Denied, Code: "InvalidAccessKeyId.NotFound", Status: 404},
		{Kind: classify.Transient, Code: "UnknownError", Status: 500, Ambiguous: true},
	} {
		want.RequestID = "R-1"
		fields := map[string]any{
			"code": want.Code, "message": fmt.Sprintf("code: %d, See the manual. request id: R-1", want.Status),
			"data": map[string]any{"statusCode": want.Status, "Code": want.Code, "RequestId": "R-1"},
		}
		for _, err := range []error{tea.NewSDKError(fields), dara.NewSDKError(fields)} {
			checkTyped(t, want, err)
			checkFlattened(t, want, err)
		}
	}
}

func TestTencent(t *testing.T) {
	answer := func(code string) reply {
		return reply{200, `{"Response":{"Error":{"Code":"` + code + `","Message":"See the manual."},"RequestId":"r-1"}}`, nil}
	}
	var examples []example
	for code, want := range map[string]verdict{
		"FailedOperation.ResourceInOperating": {Kind: classify.Busy},
		"RequestLimitExceeded":                {Kind: classify.Throttled},
		"AuthFailure.SecretIdNotFound":        {Kind: classify.Denied},
		"InternalError":                       {Kind: classify.Transient, Ambiguous: true},
	} {
		want.Code, want.RequestID = code, "r-1"
		examples = append(examples, example{name: code, reply: answer(code), want: want})
	}
	call(callTencent).check(t, examples)
}

func TestHuawei(t *testing.T) {
	id := []string{"X-Request-Id", "r1"}
	call(callHuawei).check(t, []example{
		{"a dependant", reply{409, `{"code":"VPC.0104","message":"See the manual."}`, id},
			verdict{Kind: classify.Propagating, Code: "VPC.0104", Status: 409, RequestID: "r1"}, nil},
		{"no such API", reply{404, `{"error_code":"APIGW.0101","error_msg":"See the manual."}`, id},
			verdict{Kind: classify.Invalid, Code: "APIGW.0101", Status: 404, RequestID: "r1"}, nil},
		{"an unlisted code", reply{404, `{"error_code":"ECS.0114","error_msg":"See the manual."}`, id},
			verdict{Kind: classify.NotFound, Code: "ECS.0114", Status: 404, RequestID: "r1"}, nil},
	})
}

func TestOCI(t *testing.T) {
	id := []string{"Opc-Request-Id", "A1/B2"}
	hidden := reply{404, `{"code":"NotAuthorizedOrNotFound","message":"See the manual."}`, id}
	callOCI("DeleteSubnet").check(t, []example{
		{"busy", reply{409, `{"code":"IncorrectState","message":"See the manual."}`, id},
			verdict{Kind: classify.Busy, Code: "IncorrectState", Status: 409, RequestID: "A1/B2"}, nil},
		{"no capacity", reply{500, `{"code":"InternalError","message":"Out of host capacity."}`, id},
			verdict{Kind: classify.Quota, Code: "InternalError", Status: 500, RequestID: "A1/B2", Ambiguous: true}, nil},
		{"absent", hidden, verdict{Kind: classify.NotFound, Code: "NotAuthorizedOrNotFound", Status: 404, RequestID: "A1/B2"}, nil},
	})
	callOCI("CreateSubnet").check(t, []example{
		{"hidden", hidden, verdict{Kind: classify.Denied, Code: "NotAuthorizedOrNotFound", Status: 404, RequestID: "A1/B2"}, nil},
	})
}

func TestIBM(t *testing.T) {
	examples := []example{
		{"a dependant", reply{409, `{"errors":[{"code":"subnet_not_empty_pgway_exists","message":"See the manual."}],"trace":"t-1"}`, nil},
			verdict{Kind: classify.Propagating, Code: "subnet_not_empty_pgway_exists", Status: 409, RequestID: "t-1"}, unknown},
		{"a delay", reply{429, `{}`, []string{"Retry-After", "7", "X-Request-Id", "r-1"}},
			verdict{Kind: classify.Throttled, Status: 429, RequestID: "r-1", RetryAfter: 7 * time.Second}, nil},
	}
	call(callIBM).check(t, examples)
	call(func(t *testing.T, url string) error { return callIBMCore(t, url, &ibm.NoAuthAuthenticator{}) }).check(t, examples)
}

func TestIBMsTokenServiceCannotSayThatAResourceIsAbsent(t *testing.T) {
	c := call(func(t *testing.T, url string) error {
		return callIBMCore(t, url, &ibm.IamAuthenticator{ApiKey: "key", URL: url})
	})
	c.check(t, []example{{"404", reply{404, `{"errorCode":"BXNIM0102E","errorMessage":"See the manual."}`, nil},
		verdict{Kind: classify.Denied, Code: "BXNIM0102E", Status: 404}, nil}})
}

func TestOpenStack(t *testing.T) {
	call(callOpenStack).check(t, []example{
		{"a delay", reply{429, "Go away.", []string{"Retry-After", "7", "X-Openstack-Request-Id", "req-1"}},
			verdict{Kind: classify.Throttled, Status: 429, RequestID: "req-1", RetryAfter: 7 * time.Second}, nil},
		{"Neutron", reply{409, `{"NeutronError": {"type": "IpAddressInUse", "message": "See the manual.", "detail": ""}}`, nil},
			verdict{Kind: classify.Exists, Code: "IpAddressInUse", Status: 409}, nil},
		{"Nova", reply{409, `{"conflictingRequest": {"code": 409, "message": "Refused while it is in task_state rebooting"}}`, nil},
			verdict{Kind: classify.Busy, Code: "conflictingRequest", Status: 409}, nil},
		{"Huawei", reply{409, `{"code":"VPC.0103","message":"See the manual."}`, nil},
			verdict{Kind: classify.Busy, Code: "VPC.0103", Status: 409}, nil},
	})
}

func TestHetzner(t *testing.T) {
	answer := func(status int, code string, header ...string) reply {
		return reply{status, `{"error":{"code":"` + code + `","message":"see the manual"}}`, header}
	}
	call(callHetzner).check(t, []example{
		{"locked", answer(423, "locked"), verdict{Kind: classify.Busy, Code: "locked", Status: 423}, nil},
		{"protected", answer(423, "protected"), verdict{Kind: classify.Invalid, Code: "protected", Status: 423}, nil},
		{"a rate limit", answer(429, "rate_limit_exceeded", "X-Correlation-Id", "0123456789abcdef", "Retry-After", "2"),
			verdict{Kind: classify.Throttled, Code: "rate_limit_exceeded", Status: 429, RequestID: "0123456789abcdef", RetryAfter: 2 * time.Second}, nil},
		{"a reset that is far later than the next request", answer(429, "rate_limit_exceeded", "RateLimit-Remaining", "0", "RateLimit-Reset", "3600"),
			verdict{Kind: classify.Throttled, Code: "rate_limit_exceeded", Status: 429}, nil},
		{"a timeout", answer(504, "timeout"), verdict{Kind: classify.Transient, Code: "timeout", Status: 504, Ambiguous: true}, nil},
	})

	failed := (&hcloud.Action{ID: 7, Status: hcloud.ActionStatusError, ErrorCode: "placement_error", ErrorMessage: "see the manual"}).Error()
	checkTyped(t, verdict{Kind: classify.Quota, Code: "placement_error"}, failed)
	checkFlattened(t, verdict{Kind: classify.Quota}, failed)

	rules := classify.Rules{{Code: "locked", Kind: classify.Invalid}}
	locked := call(callHetzner).against(t, answer(423, "locked"))
	for _, err := range []error{locked, errors.New(locked.Error())} {
		assert.Equal(t, classify.Invalid, rules.Of(err).Kind)
	}
}

func TestDigitalOcean(t *testing.T) {
	answer := func(status int, message string, header ...string) reply {
		return reply{status, `{"id":"x","message":"` + message + `","request_id":"r-1"}`, header}
	}
	call(callDigitalOcean).check(t, []example{
		{"busy", answer(422, "Droplet already has a pending event."), verdict{Kind: classify.Busy, Status: 422, RequestID: "r-1"}, nil},
		{"a dependant", answer(412, "cannot delete a project with resources"), verdict{Kind: classify.Propagating, Status: 412, RequestID: "r-1"}, nil},
		{"a delay", answer(429, "Go away.", "Retry-After", "7"),
			verdict{Kind: classify.Throttled, Status: 429, RequestID: "r-1", RetryAfter: 7 * time.Second}, nil},
	})
}

func TestScaleway(t *testing.T) {
	examples := []example{
		{"of no standard type", reply{429, `{"type":"other","message":"Go away."}`, nil}, verdict{Kind: classify.Throttled, Code: "other", Status: 429}, nil},
		{"a dependant", reply{412, `{"type":"precondition_failed","precondition":"resource_still_in_use"}`, nil},
			verdict{Kind: classify.Propagating, Code: "precondition_failed"}, nil},
	}
	for code, kind := range map[string]classify.Kind{
		"transient_state": classify.Busy, "not_found": classify.NotFound, "locked": classify.Invalid, "out_of_stock": classify.Quota,
		"quotas_exceeded": classify.Quota, "permissions_denied": classify.Denied, "denied_authentication": classify.Denied,
		"invalid_arguments": classify.Invalid, "resource_expired": classify.Invalid, "precondition_failed": classify.Invalid,
	} {
		body := `{"type":"` + code + `","resource":"instance_server","resource_id":"a1","current_state":"ready","method":"api_key","reason":"not_found"}`
		examples = append(examples, example{name: code, reply: reply{400, body, nil}, want: verdict{Kind: kind, Code: code}})
	}
	call(callScaleway).check(t, examples)
}

func TestLinode(t *testing.T) {
	answer := func(status int, reason string, header ...string) reply {
		return reply{status, `{"errors":[{"reason":"` + reason + `"}]}`, header}
	}
	call(callLinode).check(t, []example{
		{"busy", answer(400, "Linode busy."), verdict{Kind: classify.Busy, Status: 400}, nil},
		{"absent", answer(404, "Not found"), verdict{Kind: classify.NotFound, Status: 404}, nil},
		{"a delay", answer(429, "Go away.", "Retry-After", "7"), verdict{Kind: classify.Throttled, Status: 429, RetryAfter: 7 * time.Second}, nil},
	})
}

func TestGitHub(t *testing.T) {
	secondary := `{"message":"You hit a secondary rate limit.","documentation_url":"https://docs.example.com/#about-secondary-rate-limits"}`
	call(callGitHub).check(t, []example{
		{"a secondary limit", reply{403, secondary, []string{"Retry-After", "60", "X-Github-Request-Id", "A:1"}},
			verdict{Kind: classify.Throttled, Status: 403, RequestID: "A:1", RetryAfter: time.Minute}, nil},
		{"a delay in a plain ErrorResponse", reply{403, `{"message":"You hit a secondary rate limit."}`, []string{"Retry-After", "60"}},
			verdict{Kind: classify.Throttled, Status: 403, RetryAfter: time.Minute}, nil},
		{"denied", reply{403, `{"message":"No."}`, nil}, verdict{Kind: classify.Denied, Status: 403}, nil},
		{"a duplicate", reply{422, `{"message":"Validation Failed","errors":[{"resource":"Label","field":"name","code":"already_exists"}]}`, nil},
			verdict{Kind: classify.Exists, Code: "already_exists", Status: 422}, nil},
	})
}

func TestGitHubsPrimaryLimitLastsUntilItsReset(t *testing.T) {
	reset := time.Now().Add(time.Hour).Truncate(time.Second)
	header := []string{"X-Ratelimit-Remaining", "0", "X-Ratelimit-Reset", strconv.FormatInt(reset.Unix(), 10)}
	limited := call(callGitHub).against(t, reply{403, `{"message":"API rate limit exceeded for you."}`, header})
	for _, err := range []error{limited, errors.New(limited.Error())} {
		got := classify.Of(err)
		assert.Equal(t, classify.Throttled, got.Kind)
		assert.GreaterOrEqual(t, got.RetryAfter, time.Until(reset)-time.Second)
		assert.LessOrEqual(t, got.RetryAfter, time.Hour)
	}
}

func TestVault(t *testing.T) {
	answer := func(status int, message string) reply { return reply{status, `{"errors":["` + message + `"]}`, nil} }
	call(callVault).check(t, []example{
		{"a standby lags", answer(412, "required index state not present"), verdict{Kind: classify.Propagating, Status: 412}, nil},
		{"no such API", answer(404, "unsupported path"), verdict{Kind: classify.Invalid, Status: 404}, nil},
		{"sealed", answer(503, "Vault is sealed"), verdict{Kind: classify.Transient, Status: 503, Ambiguous: true}, nil},
		{"a mount is there", answer(400, "path is already in use at kv/"), verdict{Kind: classify.Exists, Status: 400}, nil},
	})
}
