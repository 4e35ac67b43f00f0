// Package resthttp makes an http.Client wait out any HTTP API's conflicts and rate
// limits, without ever repeating a request that is not safe to repeat:
//
//	client.Transport = &resthttp.Transport{Base: client.Transport}
//
// Wrap the transport that authenticates, so that each sending gets a fresh token.
// For Azure use package armhttp, for Google Cloud gcphttp, and for AWS awssdk:
// those know their clouds' operations. docs/http.md has the rules.
package resthttp

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cloudmut/cloudmut/internal/intercept"
	"github.com/cloudmut/cloudmut/internal/intercepthttp"
	"github.com/cloudmut/cloudmut/internal/ratelimit"
	"github.com/cloudmut/cloudmut/internal/retry"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/retryable"
	"github.com/cloudmut/cloudmut/throttle"
)

// A Transport is an http.RoundTripper that sends a request again after a refusal, and after a fault if that is safe.
//
// The zero value works. It remembers recent reads, so share one between the clients
// of an API. Do not copy it, or change its fields, after first use.
type Transport struct {
	Base  http.RoundTripper // nil: http.DefaultTransport
	Locks *keyedmutex.Mutex // nil: keyedmutex.Default(), which covers this process
	// Keys, when it returns true, gives the keys to hold while the request is under
	// way. Otherwise there are none. It must not modify the request or read its body.
	Keys func(*http.Request) ([]string, bool)
	// Retry says how long a request is sent again. By default that is 5 minutes after Throttled,
	// 10 after Busy, 2 after Propagating, and 30 s after a fault. retryable.Once() turns it off.
	Retry retryable.Policy
	// Throttles paces the requests to each host, and apart for each bearer token. nil: no pacing.
	Throttles *throttle.Set

	state intercepthttp.State
}

// RoundTrip sends r, and sends it again while the service refuses it for now. After a 5xx or a lost
// answer it repeats only GET, HEAD, OPTIONS, PUT, DELETE, and a request with an Idempotency-Key.
//
// It returns the service's last answer, and not an error, whenever there is one. A PUT or PATCH
// of what has just been read is not sent late over a newer state: the caller gets the refusal.
func (t *Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	plan := intercepthttp.Plan{
		Name: r.URL.Path, Resource: r.URL.Path, Parent: parentOf(r), Read: intercepthttp.IsReadMethod(r.Method),
		HasToken: r.Header.Get("Idempotency-Key") != "" || r.Header.Get("X-Idempotency-Key") != "",
		Repeat:   intercepthttp.AfterUnsent, Precondition: precondition,
		Unreported: r.Method == http.MethodPost && slices.Contains(notAlwaysAChange, path.Base(r.URL.Path)),
	}
	if plan.Read || plan.HasToken || r.Method == http.MethodPut || r.Method == http.MethodDelete {
		plan.Repeat = intercepthttp.AfterAnyFault
	}
	return (&intercepthttp.Transport{
		State: &t.state, Dialect: dialect{}, Base: intercepthttp.BaseOf(t, t.Base), Locks: t.Locks, Keys: t.Keys, Retry: t.Retry, Throttles: t.Throttles,
	}).RoundTrip(r, plan)
}

// CloseIdleConnections passes that call of an http.Client on to Base.
func (t *Transport) CloseIdleConnections() {
	intercepthttp.CloseIdleConnections(intercepthttp.BaseOf(t, t.Base))
}

var (
	// Kubernetes refuses a write whose resourceVersion is old.
	precondition = regexp.MustCompile(`"resourceVersion"\s*:\s*"[^"]`)
	// A 200 from these may hold a refusal, or be no change at all.
	notAlwaysAChange = []string{"graphql", "jsonrpc", "rpc", "token"}
)

// parentOf is the collection that r adds to, or that its resource is in.
func parentOf(r *http.Request) string {
	if r.Method == http.MethodPost {
		return r.URL.Path
	}
	return r.URL.Path[:max(strings.LastIndexByte(r.URL.Path, '/'), 0)]
}

// dialect implements intercepthttp.Dialect.
type dialect struct{}

func (dialect) Package() string { return "resthttp" }

func (dialect) Windows(r *http.Request, plan intercepthttp.Plan, policy *retry.Policy) {
	intercept.SetWindows(policy, plan.Read, r.Method == http.MethodDelete)
}

func (dialect) RateLimit(r *http.Request) string { return strings.ToLower(r.URL.Host) }

func (dialect) Scope(r *http.Request) ratelimit.Scope { return scope{r} }

// A scope tells the credentials apart, since most APIs give each a limit of its own.
type scope struct{ request *http.Request }

var seed = maphash.MakeSeed()

func (s scope) Account() string {
	h := s.request.Header
	if key := cmp.Or(h.Get("Private-Token"), h.Get("X-Api-Key"), h.Get("X-Auth-Token")); key != "" {
		return strconv.FormatUint(maphash.String(seed, key), 16)
	}
	credential := h.Get("Authorization")
	switch scheme, _, _ := strings.Cut(credential, " "); strings.ToLower(scheme) {
	case "bearer", "token", "basic": // any other may be a signature, which differs each time
		return strconv.FormatUint(maphash.String(seed, credential), 16)
	}
	return ""
}

func (scope) Resource() string           { return "" }
func (scope) IsResourceLimit(error) bool { return false }

func (dialect) Conflict(message string) string { return fmt.Sprintf(`{"message":%q}`, message) }
