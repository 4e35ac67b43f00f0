package intercepthttp

import (
	"net/http"
	"slices"
	"strings"
)

// The headers that are dropped, as prefixes in lower case. Without Accept-Encoding,
// net/http asks for gzip and decompresses it, so the answer can be read here.
var (
	notForChanges  = []string{"accept-encoding"}
	notForOurReads = []string{"accept-encoding", "content-", "expect", "idempotency-key", "if-", "range", "transfer-encoding"}
)

// HeaderFor returns a copy of the caller's header for a GET of our own, or for a change.
func HeaderFor(method string, caller http.Header) http.Header {
	dropped := notForChanges
	if method == http.MethodGet {
		dropped = notForOurReads
	}
	header := make(http.Header, len(caller))
	for name, values := range caller {
		if !slices.ContainsFunc(dropped, func(prefix string) bool { return hasPrefix(name, prefix) }) {
			header[name] = slices.Clip(values)
		}
	}
	return header
}

func hasPrefix(name, prefix string) bool {
	return len(name) >= len(prefix) && strings.EqualFold(name[:len(prefix)], prefix)
}

// hasPrecondition reports whether the service itself will refuse a write over a newer state.
func hasPrecondition(h http.Header) bool {
	for name, values := range h {
		switch http.CanonicalHeaderKey(name) {
		case "If-Match":
			if len(values) > 0 && values[0] != "*" && values[0] != "" {
				return true
			}
		case "If-None-Match", "If-Unmodified-Since":
			return true
		}
	}
	return false
}

// canDecode reports whether the answer to a request with h can be read here.
func canDecode(h http.Header) bool {
	accepted := h.Get("Accept-Encoding")
	return accepted == "" || accepted == "gzip" || accepted == "identity"
}
