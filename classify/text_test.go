package classify_test

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/cloudmut/cloudmut/classify"
)

func ofText(text string) classify.Verdict { return classify.Of(errors.New(text)) }

// facts is v without its Reason, whose wording is no promise.
func facts(v classify.Verdict) classify.Verdict {
	v.Reason = ""
	return v
}

func TestTextIsJudgedByCodeThenMessageThenStatus(t *testing.T) {
	assert.Empty(t, scoreOf(builtInCases()).misses)
}

// inBox is Terraform's box, with a word on each line.
func inBox(s string) string {
	return "╷\n│ Error: " + strings.NewReplacer("\n", "\n│ ", " ", "\n│ ").Replace(s) + "\n╵\n"
}

// withPrefix puts format, with a digit that changes, before each line.
func withPrefix(format, text string) (prefixed string) {
	for i, line := range strings.Split(text, "\n") {
		prefixed += fmt.Sprintf(format, i%10) + line + "\n"
	}
	return prefixed
}

func TestLayoutDoesNotChangeTheVerdict(t *testing.T) {
	layouts := map[string]func(string) string{
		"CRLF":     strings.NewReplacer("\n", "\r\n").Replace,
		"one line": strings.NewReplacer("\n", " ").Replace,
		"folded":   strings.NewReplacer(" ", "\n    ").Replace,
		"margin":   inBox,
		"colour": func(s string) string {
			return "\x1b[31m│\x1b[0m " + strings.ReplaceAll(s, "\n", "\n\x1b[31m│\x1b[0m ")
		},
		"timestamps":    func(s string) string { return withPrefix("2024-05-01T10:00:0%d.1234567Z ", inBox(s)) },
		"a job's log":   func(s string) string { return withPrefix("apply\tRun it\t2024/05/01 10:00:0%d step | ", inBox(s)) },
		"a provisioner": func(s string) string { return withPrefix("a.b[%d] (local-exec): ", inBox(s)) },
		"wrapped":       func(s string) string { return "creating Widget (a): " + s },
		"logged":        func(s string) string { return `level=error err=` + strconv.Quote(s) },
	}
	for name, layout := range layouts {
		t.Run(name, func(t *testing.T) {
			for _, c := range corpus(t) {
				if name == "logged" && !strings.Contains(c.Text, " ") {
					continue // one quoted word is a name
				}
				want, got := ofText(c.Text), ofText(layout(c.Text))
				assert.Equal(t, want.Kind.String(), got.Kind.String(), c.Text)
				assert.Equal(t, want.Ambiguous, got.Ambiguous, c.Text)
			}
		})
	}
}

func TestNamesDoNotChangeTheVerdict(t *testing.T) {
	bare := []string{"orders-timeout-503-NotFound", "a/Throttling/b", "arn:aws:sqs:r:1:NotFound", "https://a.example/status=404/NoSuchKey", "OrdersNotFound"}
	spaced := []string{
		"NotFound", "503", "ThrottlingException", "rate exceeded", "operation is in progress", "connection reset by peer",
		"a: NoSuchKey: b", "status code: 404", `{"code":"NotFound"}`, "a [cloudmut: notfound] b",
	}
	var prefixes []string
	for _, name := range bare {
		prefixes = append(prefixes, "reading queue "+name+": ")
	}
	for _, name := range append(bare, spaced...) {
		prefixes = append(prefixes, fmt.Sprintf("reading queue %q: ", name), "reading queue '"+name+"': ")
		if !strings.Contains(name, "[cloudmut") {
			prefixes = append(prefixes, "reading Queue ("+name+"): ", "waiting for Queue ("+name+") create: ")
		}
	}
	for _, c := range corpus(t) {
		want := ofText("reading queue a: " + c.Text)
		for _, prefix := range prefixes {
			if !assert.Equal(t, facts(want), facts(ofText(prefix+c.Text)), prefix+c.Text) {
				return
			}
		}
	}
	for _, name := range append(bare, spaced...) {
		text := awsV2("DescribeQueue", 400, "ValidationException", fmt.Sprintf("Queue %q has a bad size", name))
		assert.Equal(t, classify.Invalid, ofText(text).Kind, text)
	}
}

func TestAWordThatOnlyLooksLikeACodeIsNone(t *testing.T) {
	for _, text := range []string{
		"reading queue NoSuchKey", "reading queue (NoSuchKey)", "reading: OrdersNotFound", "reading s3:NoSuchKey: no",
		"Conflict: No.: NoSuchKey", "status code: 409: NoSuchKey", `{"error": "orders-not-found"}`, "reading role AccessDenied: Nope: no",
	} {
		assert.Equal(t, classify.Unknown, ofText(text).Kind, text)
	}
}

func TestFactsAreReadFromText(t *testing.T) {
	for _, tt := range []struct {
		text string
		want classify.Verdict
	}{
		{awsV2("GetThing", 400, "Throttling", "a"), classify.Verdict{Kind: classify.Throttled, Code: "Throttling", Status: 400, RequestID: "7f3a-11"}},
		{awsV1(418, "BrewRefusal", "a"), classify.Verdict{Code: "BrewRefusal", Status: 418, RequestID: "7f3a-11"}},
		{
			`{"code":"DeploymentFailed","details":[{"code":"Conflict","message":"{\"error\":{\"code\":\"ScopeLocked\"}}"}]}`,
			classify.Verdict{Kind: classify.Invalid, Code: "ScopeLocked"},
		},
		{`{"code":"DeploymentFailed","details":[{"code":"Whatever"}]}`, classify.Verdict{Code: "DeploymentFailed"}},
		{`{"__type":"com.example#ResourceNotFoundException"}`, classify.Verdict{Kind: classify.NotFound, Code: "ResourceNotFoundException"}},
		{`{"message":"Queue \u0027rate exceeded\u0027 is \u003cbad\u003e","status":400}`, classify.Verdict{Kind: classify.Invalid, Status: 400}},
		{"RetryAfter: 240s, HTTPStatusCode: 429", classify.Verdict{Kind: classify.Throttled, Status: 429, RetryAfter: 4 * time.Minute}},
		{`Status=429 Message="Try again after '8' seconds."`, classify.Verdict{Kind: classify.Throttled, Status: 429, RetryAfter: 8 * time.Second}},
		{"status 429, Retry-After: 99999999999", classify.Verdict{Kind: classify.Throttled, Status: 429}},
		{"status 429, Retry-After: 900000h", classify.Verdict{Kind: classify.Throttled, Status: 429}},
	} {
		assert.Equal(t, tt.want, facts(ofText(tt.text)), tt.text)
	}
}

func TestAmbiguousUnlessTheRequestIsKnownToHaveFailed(t *testing.T) {
	for text, want := range map[string]bool{
		awsV2("ModifyVpcEndpoint", 503, "Unavailable", ""):                 true,
		"InternalError: Oops.":                                             true,
		grpc("Unavailable", "etcdserver: no leader"):                       true,
		grpc("Canceled", "the caller left"):                                true,
		grpc("Internal", "dial tcp 192.0.2.1:1: refused"):                  true, // the server's own dial
		consul(500, "dial tcp 192.0.2.1:1: refused"):                       true,
		awsV2("PutThing", 500, "InternalError", "a resize is in progress"): true,
		"context canceled":                                                 true,
		"operation error A: B, exceeded maximum number of attempts, 3, https response error StatusCode: 400, api error Throttling: a": true,
		"operation error A: B, https response error StatusCode: 200, RequestID: 1, deserialization failed, boom":                      true,
		"PUT a giving up after 4 attempt(s): unexpected status 409":                                                                   true,

		awsV2("PutThing", 503, "SlowDown", "a"):      false,
		autorest(200, "ServiceIsInMaintenance", "a"): false,
		"RequestError: send request failed\ncaused by: Post \"https://a.example/\": dial tcp 192.0.2.1:443: refused": false,
		"dial tcp 192.0.2.1:443: i/o timeout":                                                                                         false,
		grpc("Unavailable", "Error while dialing: dial tcp 192.0.2.1:1: no"):                                                          false,
		"operation error A: B, exceeded maximum number of attempts, 1, https response error StatusCode: 400, api error Throttling: a": false,
		"boom": false,
	} {
		assert.Equal(t, want, ofText(text).Ambiguous, text)
	}
}

func TestFlattenedJoinsAreJudgedAsJoins(t *testing.T) {
	forms := map[string][3]string{ // not found, denied, a server's fault
		"aws-sdk-go-v2": {awsV2("GetA", 404, "NoSuchKey", "a"), awsV2("GetA", 403, "AccessDenied", "a"), awsV2("GetA", 500, "InternalError", "a")},
		"aws-sdk-go":    {awsV1(404, "NoSuchKey", "a"), awsV1(403, "AccessDenied", "a"), awsV1(500, "InternalError", "a")},
		"autorest":      {autorest(404, "NotFound", "a"), autorest(403, "Forbidden", "a"), autorest(500, "InternalError", "a")},
		"googleapi":     {google(404, "a.", "notFound"), google(403, "a.", "forbidden"), google(500, "a.", "backendError")},
		"gRPC":          {grpc("NotFound", "a"), grpc("PermissionDenied", "a"), grpc("Internal", "a")},
		"network":       {consul(404, "a"), consul(403, "a"), `Put "https://a.example/": EOF`},
	}
	for name, texts := range forms {
		for _, a := range texts {
			for _, b := range texts {
				want := classify.Of(errors.Join(errors.New(a), errors.New(b)))
				for _, text := range []string{a + "\n" + b, "2 errors occurred:\n\t* " + a + "\n\t* " + b + "\n\n"} {
					got := ofText(text)
					assert.Equal(t, want.Kind.String(), got.Kind.String(), "%s: %s", name, text)
					assert.Equal(t, want.Ambiguous, got.Ambiguous, "%s: %s", name, text)
				}
			}
		}
	}
	assert.Equal(t, classify.Unknown, ofText("2 errors occurred:\n\t* NoSuchKey: a\n\t* boom\n\n").Kind)
}

func TestReasonNamesWhatDecided(t *testing.T) {
	for text, want := range map[string]string{
		"SlowDown: a":                          "code SlowDown is in the AWS table",
		"WidgetNotFoundException: a":           "code WidgetNotFoundException is of the family NotFound",
		"Conflict: a resize is\n│ in progress": `message says "is in progress"`,
		"status code: 502":                     "status 502",
		"write: broken pipe":                   "network: connection lost",
		"boom":                                 "not recognised",
	} {
		assert.Equal(t, want, ofText(text).Reason, text)
	}
}

func FuzzText(f *testing.F) {
	for _, c := range builtInCases() {
		f.Add(c.Text)
	}
	for _, seed := range []string{`"`, `\`, `\u00`, "(", "a (", "arn:", "\xe2", "\x1b[", "404", "code=", `""`, "'''", "[cloudmut: busy]", "* *"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		err := errors.New(text)
		v := classify.Of(err)
		assert.Equal(t, v, classify.Of(err), "the answer is the same each time")
		assert.LessOrEqual(t, v.Kind, classify.Invalid)
		assert.GreaterOrEqual(t, v.RetryAfter, time.Duration(0))
		assert.NotEmpty(t, v.Reason)
		assert.Equal(t, v.Final, classify.Rules{{Message: text, Code: v.Code, Kind: classify.Busy}}.Of(err).Final)

		marked := ofText(classify.Mark(err, classify.Verdict{Kind: classify.Quota, Final: true}).Error())
		assert.True(t, marked.Kind == classify.Quota && marked.Final, "no text hides the tag that ends it")

		typed := classify.Of(apiError("Throttling", text))
		assert.False(t, typed.Final || typed.Kind == classify.NotFound, "no message forges a verdict")
	})
}
