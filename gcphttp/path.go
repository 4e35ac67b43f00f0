package gcphttp

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/cloudmut/cloudmut/internal/intercepthttp"
)

// A path is a request's, such as /compute/v1 /projects/p /zones/z /instances/i/reset, or /v1 /projects/p /locations/l /clusters/c :setLogging.
type path struct {
	service string   // the host, and the API's name if that host can serve several
	root    []string // up to the API's version, or to the project
	owner   []string // projects/p, folders/f or organizations/o, if it has one
	scope   []string // global, or regions/r, zones/z or locations/l, if it has one
	rest    []string
	verb    string // after the colon
}

func parsePath(u *url.URL) (p path) {
	// An object's name can have slashes and colons, which the client has escaped.
	all := strings.Split(strings.Trim(u.EscapedPath(), "/"), "/")
	last := &all[len(all)-1]
	if i := strings.LastIndexByte(*last, ':'); i >= 0 {
		*last, p.verb = (*last)[:i], (*last)[i+1:]
	}
	for i := range all {
		all[i], _ = url.PathUnescape(all[i]) // EscapedPath is valid
	}
	// A custom endpoint may put anything before the version, or leave the version out.
	start := slices.IndexFunc(all, isVersion) + 1
	if i := slices.Index(all, "projects"); i >= 0 && (start == 0 || i < start) {
		start = i
	}
	p.root, p.rest = slices.DeleteFunc(all[:start:start], isMediaPrefix), all[start:]
	p.owner = p.take(2, "projects", "folders", "organizations")
	if p.scope = p.take(2, "regions", "zones", "locations"); p.scope == nil {
		p.scope = p.take(1, "global")
	}
	p.service = strings.ToLower(u.Host)
	if len(p.root) > 1 && (!strings.HasSuffix(p.service, ".googleapis.com") || strings.HasPrefix(p.service, "www.")) {
		p.service += "/" + p.root[len(p.root)-2]
	}
	return p
}

// take removes n segments from the start of the rest, if the first is one of those.
func (p *path) take(n int, first ...string) (taken []string) {
	if len(p.rest) >= n && slices.Contains(first, p.rest[0]) {
		taken, p.rest = p.rest[:n], p.rest[n:]
	}
	return taken
}

func isVersion(segment string) bool {
	return len(segment) > 1 && segment[0] == 'v' && unicode.IsDigit(rune(segment[1])) || segment == "beta" || segment == "alpha"
}

func isMediaPrefix(segment string) bool {
	return segment == "upload" || segment == "resumable" || segment == "download"
}

func (p path) project() string {
	if p.owner == nil || p.owner[0] != "projects" {
		return "-"
	}
	return p.owner[1]
}

// resource is one name for what p addresses, in every version of the API.
func (p path) resource() string { return p.nameOf(p.rest) + ":" + p.verb }

// parent is the top-level resource that p is part of, or the collection that it adds to.
func (p path) parent() string { return p.nameOf(p.rest[:min(len(p.rest), 2)]) }

// nameOf has only the name of p's scope: GKE calls one place both a zone and a location, and Compute may leave "global" out.
func (p path) nameOf(rest []string) string {
	return strings.Join(slices.Concat([]string{p.service}, p.owner, p.scope[min(len(p.scope), 1):], rest), "/")
}

// readingVerbs begin the POSTs that only read, by the discovery documents. A read is repeated after
// a 5xx, so a verb is left out if it also names a change, as fetch, query, read and validate do.
var readingVerbs = strings.Fields(`get list batchGet search lookup testIamPermissions wait runQuery runAggregationQuery`)

// hasVerb reports whether the name of p's method begins with the word verb. Compute has no colon before
// it. In other APIs the last segment can be a collection or a user's own name, such as searchHistory.
func (p path) hasVerb(verb string) bool {
	method := p.verb
	if method == "" && len(p.rest) > 2 && p.scope != nil && p.scope[0] != "locations" {
		method = p.rest[len(p.rest)-1]
	}
	rest, ok := strings.CutPrefix(method, verb)
	return ok && (rest == "" || unicode.IsUpper(rune(rest[0])))
}

func (p path) isRead(method string) bool {
	return intercepthttp.IsReadMethod(method) || method == http.MethodPost && slices.ContainsFunc(readingVerbs, p.hasVerb)
}
