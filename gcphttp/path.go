package gcphttp

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/cloudmut/cloudmut/internal/intercepthttp"
)

// A path is a request's, such as /compute/v1 /projects/p /zones/z /instances/i /reset, or /v1 /projects/p /locations/l /clusters/c :setLogging.
type path struct {
	root  []string // up to the API's version, or to the project
	owner []string // projects/p, if it has that
	scope []string // global, or regions/r, zones/z or locations/l, if it has one
	rest  []string
	verb  string // after the colon, or else the last segment
}

func parsePath(s string) (p path) {
	all := strings.Split(strings.Trim(s, "/"), "/")
	last := &all[len(all)-1]
	if i := strings.LastIndexByte(*last, ':'); i >= 0 {
		*last, p.verb = (*last)[:i], (*last)[i+1:]
	} else {
		p.verb = *last
	}
	// A custom endpoint may put anything before the version, or leave the version out.
	start := slices.IndexFunc(all, isVersion) + 1
	if i := slices.Index(all, "projects"); i >= 0 && (start == 0 || i < start) {
		start = i
	}
	p.root, p.rest = all[:start], all[start:]
	if len(p.rest) > 1 && p.rest[0] == "projects" {
		p.owner, p.rest = p.rest[:2], p.rest[2:]
	}
	if len(p.rest) > 0 && p.rest[0] == "global" {
		p.scope, p.rest = p.rest[:1], p.rest[1:]
	} else if len(p.rest) > 1 && (p.rest[0] == "regions" || p.rest[0] == "zones" || p.rest[0] == "locations") {
		p.scope, p.rest = p.rest[:2], p.rest[2:]
	}
	return p
}

func isVersion(segment string) bool {
	return len(segment) > 1 && segment[0] == 'v' && unicode.IsDigit(rune(segment[1])) || segment == "beta" || segment == "alpha"
}

func (p path) project() string {
	if p.owner == nil {
		return "-"
	}
	return p.owner[1]
}

// parent is the top-level resource that p is part of, or the collection that it adds to. GKE
// calls one place both a zone and a location, so only the place's name counts.
func (p path) parent() string {
	return strings.Join(slices.Concat([]string{p.project()}, p.scope[max(len(p.scope)-1, 0):], p.rest[:min(len(p.rest), 2)]), "/")
}

// readingVerbs begin the methods that only read, though they are POSTs. They come from the discovery documents.
var readingVerbs = strings.Fields(`get list batchGet search lookup fetch validate testIamPermissions wait runQuery runAggregationQuery`)

func (p path) hasVerb(verb string) bool {
	rest, ok := strings.CutPrefix(p.verb, verb)
	return ok && (rest == "" || unicode.IsUpper(rune(rest[0])))
}

func isRead(method string, p path) bool {
	return intercepthttp.IsReadMethod(method) || method == http.MethodPost && slices.ContainsFunc(readingVerbs, p.hasVerb)
}

// cancels reports whether a change to p ends another operation, and so must not queue behind it.
func (p path) cancels() bool { return p.hasVerb("cancel") }

// serviceOf is the host of u. One host can serve several APIs, as www.googleapis.com and a proxy do, and then the path says which.
func serviceOf(u *url.URL, p path) string {
	host := strings.ToLower(u.Host)
	if len(p.root) > 1 && (!strings.HasSuffix(host, ".googleapis.com") || strings.HasPrefix(host, "www.")) {
		return host + "/" + p.root[len(p.root)-2]
	}
	return host
}

func hasRequestID(u *url.URL) bool {
	return strings.Contains(u.RawQuery, "request") && (u.Query().Get("requestId") != "" || u.Query().Get("request_id") != "")
}
