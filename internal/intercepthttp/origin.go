package intercepthttp

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
	"unicode"
)

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// OriginOf is the scheme, host and port of u, in one spelling.
func OriginOf(u *url.URL) string {
	return strings.Map(lowerASCII, u.Scheme+"://"+u.Hostname()+":"+cmp.Or(u.Port(), defaultPorts[u.Scheme]))
}

// lowerASCII leaves other letters alone: the lower case of İ is i, but in a host name the two differ.
func lowerASCII(c rune) rune {
	if c > unicode.MaxASCII {
		return c
	}
	return unicode.ToLower(c)
}

// WasRedirectedAway reports whether an http.Client made r by following a redirect to
// another origin. The client has taken the token off, and nothing of ours must put one on.
func WasRedirectedAway(r *http.Request) bool {
	for before := r; before.Response != nil; {
		if before = before.Response.Request; before == nil || OriginOf(before.URL) != OriginOf(r.URL) {
			return true
		}
	}
	return false
}
