package classify

import (
	"net/http"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

type facts struct {
	codes            []string
	status           int
	message, text    string
	requestID        string
	retryAfter       time.Duration
	fault            *fault
	unsent, repeated bool
}

func isClientStatus(s int) bool { return s >= 400 && s < 500 }
func bareCode(c string) string {
	return strings.TrimPrefix(strings.TrimPrefix(c, "Server."), "Client.")
}
func tidy(s string) string { return strings.Join(strings.Fields(s), " ") }

func (c *chain) readResponse(r *http.Response) {
	if r == nil {
		return
	}
	c.status = r.StatusCode
	if n, err := strconv.Atoi(r.Header.Get("Retry-After")); err == nil {
		c.retryAfter = time.Duration(n) * time.Second
	}
	if n, err := strconv.Atoi(r.Header.Get("Retry-After-Ms")); err == nil {
		c.retryAfter = time.Duration(n) * time.Millisecond
	}
}

func (c *chain) readTyped(err error) (error, bool) {
	switch e := err.(type) {
	case smithy.APIError:
		c.codes, c.message = append(c.codes, e.ErrorCode()), e.ErrorMessage()
	case *smithy.OperationError:
		c.operations++
	case interface{ HTTPResponse() *smithyhttp.Response }:
		if r := e.HTTPResponse(); r != nil {
			c.readResponse(r.Response)
		}
	default:
		v := reflect.Indirect(reflect.ValueOf(err))
		if v.Type().Name() == "MaxAttemptsError" && v.Kind() == reflect.Struct {
			c.repeated = v.FieldByName("Attempt").Int() > 1
			break
		}
		if v.Kind() != reflect.Struct || !v.FieldByName("RawResponse").IsValid() || !v.FieldByName("ErrorCode").IsValid() {
			return nil, c.readNetwork(err)
		}
		c.codes, c.status = append(c.codes, v.FieldByName("ErrorCode").String()), int(v.FieldByName("StatusCode").Int())
		if r, _ := v.FieldByName("RawResponse").Interface().(*http.Response); r != nil {
			c.readResponse(r)
			if b, ok := r.Body.(interface{ Bytes() []byte }); ok {
				c.message = string(b.Bytes())
				c.codes = append(c.codes, readText(c.message)[0].codes...)
			}
		}
	}
	c.fromSDK = true
	return nil, true
}

func (c *chain) readCause() {}

var codeRE = regexp.MustCompile(`(?i:code)"?\s*[=:]\s*"?([A-Z][\w.]+)|\b([A-Z][\w.]+):`)
var statusRE = regexp.MustCompile(`(?i:status ?code[=:] ?|response |error )(\d\d\d)\b`)

func readText(s string) []facts {
	f := facts{text: s, message: s}
	for _, m := range codeRE.FindAllStringSubmatch(s, -1) {
		f.codes = append(f.codes, m[1]+m[2])
	}
	if m := statusRE.FindStringSubmatch(s); m != nil {
		f.status, _ = strconv.Atoi(m[1])
	}
	if strings.Contains(s, "context canceled") || strings.Contains(s, "context deadline exceeded") {
		f.fault = contextEnded
	}
	return []facts{f}
}

func judgeText(s string) Verdict { return readText(s)[0].judge() }

var coreCodes = []struct {
	fragment string
	kind     Kind
}{
	{"Maintenance", Busy}, {"InProgress", Busy}, {"Busy", Busy}, {"ResourceInUse", Busy}, {"IncorrectState", Busy}, {"Concurrent", Busy},
	{"Throttl", Throttled}, {"RequestLimitExceeded", Throttled}, {"TooManyRequests", Throttled},
	{"Unavailable", Transient}, {"Internal", Transient}, {"DependencyViolation", Propagating}, {"PrincipalNotFound", Propagating},
	{"PreconditionFailed", Outdated}, {"NotFound", NotFound}, {"NoSuch", NotFound}, {"Exists", Exists}, {"Duplicate", Exists},
	{"Denied", Denied}, {"Unauthorized", Denied}, {"AuthorizationFailed", Denied}, {"LimitExceeded", Quota}, {"Quota", Quota},
	{"Invalid", Invalid}, {"Validation", Invalid}, {"BadRequest", Invalid},
}

func (f *facts) judge() Verdict {
	v := Verdict{Status: f.status, RequestID: f.requestID, RetryAfter: f.retryAfter}
	for _, code := range f.codes {
		for _, c := range coreCodes {
			if strings.Contains(code, c.fragment) {
				v.Kind, v.Code, v.Reason = c.kind, code, "code "+code
				break
			}
		}
	}
	if v.Kind == Unknown && f.fault != nil {
		v.Kind, v.Reason, v.Ambiguous = f.fault.kind, f.fault.reason, f.fault.undecided && !f.unsent
	} else if v.Kind == Unknown {
		v.Kind = map[int]Kind{400: Invalid, 401: Denied, 403: Denied, 404: NotFound, 412: Outdated, 429: Throttled, 500: Transient, 502: Transient, 503: Transient, 504: Transient}[f.status]
	}
	v.Ambiguous = v.Ambiguous || f.repeated || v.Kind == Transient && !f.unsent && !isClientStatus(f.status)
	return v
}
