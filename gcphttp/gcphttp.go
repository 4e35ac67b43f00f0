// Package gcphttp makes a client of Google Cloud's REST APIs wait out conflicts and rate limits.
// It imports no Google package. Wrap the transport that authenticates, so that each request gets a fresh token:
//
//	client.Transport = &gcphttp.Transport{Base: client.Transport}
//
// Then give that client to the service, with option.WithHTTPClient. It works with custom
// endpoints, but not with gRPC. docs/google.md has the rules.
package gcphttp

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/intercept"
	"github.com/cloudmut/cloudmut/internal/intercepthttp"
	"github.com/cloudmut/cloudmut/internal/ratelimit"
	"github.com/cloudmut/cloudmut/internal/retry"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/retryable"
	"github.com/cloudmut/cloudmut/throttle"
)

// A Transport is an http.RoundTripper for Google's REST APIs.
//
// The zero value works. It remembers recent reads and refusals, so share one between the
// services that use a credential. Do not copy it, or change its fields, after first use.
type Transport struct {
	Base  http.RoundTripper // nil: http.DefaultTransport
	Locks *keyedmutex.Mutex // nil: keyedmutex.Default(), which covers this process
	// Keys, when it returns true, gives the keys to hold until the request's operation has
	// ended. Otherwise there are none. It must not modify the request or read its body.
	Keys func(*http.Request) ([]string, bool)
	// Retry says how long a request is sent again. By default that is 5 minutes after Throttled,
	// 10 after Busy, 2 after Propagating, and 30 s after a fault. retryable.Once() turns it off.
	Retry retryable.Policy
	// Throttles paces the requests by service, project, and read or write, as in
	// "compute.googleapis.com/my-project/write". nil: no pacing.
	Throttles *throttle.Set

	state intercepthttp.State
}

// RoundTrip sends r. A change that meets no conflict returns at once. Those that are refused as Busy
// take turns under their parent, such as a Cloud SQL instance, and each returns when its operation has ended.
// Either way the caller gets the service's own answer, and waits for the operation as it always has.
//
// After a 5xx or a lost answer it repeats only reads, and changes with the caller's own requestId.
// A PUT or PATCH of what has just been read is not sent again after Busy: the caller gets the refusal.
func (t *Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	path := parsePath(r.URL)
	plan := intercepthttp.Plan{Name: r.URL.Path, Resource: path.resource(), Read: path.isRead(r.Method), Repeat: intercepthttp.AfterAnyFault}
	if !plan.Read {
		// A cancel ends another operation, and so must not queue behind it.
		plan.Parent, plan.TakeTurns = path.parent(), !path.hasVerb("cancel")
		query := r.URL.Query()
		plan.Precondition = precondition
		if plan.HasToken = query.Get("requestId") != "" || query.Get("request_id") != ""; !plan.HasToken {
			plan.Repeat = intercepthttp.AfterUnsent
		}
	}
	return (&intercepthttp.Transport{
		State: &t.state, Dialect: dialect{path}, Base: intercepthttp.BaseOf(t, t.Base), Locks: t.Locks, Keys: t.Keys, Retry: t.Retry, Throttles: t.Throttles,
	}).RoundTrip(r, plan)
}

// CloseIdleConnections passes that call of an http.Client on to Base.
func (t *Transport) CloseIdleConnections() {
	intercepthttp.CloseIdleConnections(intercepthttp.BaseOf(t, t.Base))
}

// precondition matches an IAM policy that has its etag, or a resource of Cloud SQL's or Compute's that has its version.
var precondition = regexp.MustCompile(`(?s)"bindings".*"etag"\s*:\s*"[^"]|"(settingsVersion|fingerprint)"\s*:\s*"[^"]`)

// dialect implements intercepthttp's Dialect and Operations, for the request to path. Its polls have the same service and project.
type dialect struct{ path path }

func (dialect) Package() string { return "gcphttp" }

func (d dialect) Windows(r *http.Request, plan intercepthttp.Plan, policy *retry.Policy) {
	intercept.SetWindows(policy, plan.Read, r.Method == http.MethodDelete)
	if d.path.verb == "commit" { // Firestore and Datastore have ended a transaction that met contention, so the caller must begin it again
		policy.Windows.Never(classify.Busy)
	}
}

func (d dialect) RateLimit(r *http.Request) string {
	access := "/write"
	if d.path.isRead(r.Method) {
		access = "/read"
	}
	return d.path.service + "/" + d.path.project() + access
}

func (d dialect) Scope(r *http.Request) ratelimit.Scope { return scope{r.URL, d.path.scope} }

// A scope tells the regions apart, since most quotas are for each, and the
// resources, for Compute's and Cloud Storage's limits on changes to one.
type scope struct {
	url      *url.URL
	location []string
}

var region = regexp.MustCompile(`[a-z]+-[a-z]+\d+`) // as in us-central1, and its zone us-central1-a

var resourceLimit = regexp.MustCompile(`(?i)resource_?operation_?rate|rate exceeded for resource|rate limit for (object|bucket)`)

// Account is the region: the project is in the Throttle's key.
func (s scope) Account() string { return region.FindString(strings.Join(s.location, "/")) }

func (s scope) Resource() string             { return s.url.Path }
func (scope) IsResourceLimit(err error) bool { return resourceLimit.MatchString(err.Error()) }

func (dialect) Conflict(message string) string {
	return fmt.Sprintf(`{"error":{"code":409,"message":%[1]q,"errors":[{"domain":"global","reason":"operationInProgress","message":%[1]q}]}}`, message)
}
