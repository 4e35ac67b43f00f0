package armid

import (
	"errors"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cloudmut/cloudmut/internal/tag"
)

// parse returns the canonical segments of id, and how many of them name its
// top-level resource.
func parse(id string) (segments []string, top int, err error) {
	path := pathOf(id)
	if segments, err = split(path); err == nil {
		top, err = topLevel(segments)
	}
	if err != nil {
		return nil, 0, tag.Misuse("armid: id %s is not an ARM ID: %v", tag.Quote(path), err)
	}
	return segments, top, nil
}

// pathOf drops the parts of a URL that do not name the resource. They are also
// the parts that can hold a secret. Outside a URL, # may be part of a name.
func pathOf(id string) string {
	id, _, _ = strings.Cut(strings.TrimSpace(id), "?")
	scheme, rest, isURL := strings.Cut(id, "://")
	if !isURL || strings.Contains(scheme, "/") {
		return id
	}
	rest, _, _ = strings.Cut(rest, "#")
	_, path, _ := strings.Cut(rest, "/")
	return "/" + path
}

// escaper keeps what would be read as syntax out of a canonical segment, so
// that a canonical ID is its own canonical form.
var escaper = strings.NewReplacer("%", "%25", "/", "%2f", "?", "%3f")

func split(path string) ([]string, error) {
	var segments []string
	gap := false // an empty segment stood where a name belongs
	blank := false
	for s := range strings.SplitSeq(path, "/") {
		if decoded, err := url.PathUnescape(s); err == nil {
			s = decoded
		}
		s = strings.TrimSpace(s)
		switch {
		case s == "":
			blank = true
			continue
		case s == "." || s == "..":
			return nil, errors.New("it has a relative segment")
		case !utf8.ValidString(s) || strings.ContainsFunc(s, unicode.IsControl):
			return nil, errors.New("it has a character that is not text")
		case strings.HasSuffix(s, "|"):
			return nil, errors.New("it is several IDs joined by |")
		}
		gap = gap || blank && len(segments)%2 == 1
		blank = false
		// Upper first, for the letters that have two lower cases.
		segments = append(segments, escaper.Replace(strings.ToLower(strings.ToUpper(s))))
	}
	// A doubled slash is harmless. An empty name is not: every later type
	// would be read as a name, and the key would be some other resource's.
	if gap && len(segments)%2 == 1 {
		return nil, errors.New("a name is empty")
	}
	return segments, nil
}

// topLevel checks the shape of an ID, and counts the segments up to the end of
// the first resource that is not a subscription, resource group or provider.
func topLevel(s []string) (int, error) {
	if len(s) == 0 || s[0] != "subscriptions" && s[0] != "providers" {
		return 0, errors.New("it must start with /subscriptions or /providers")
	}
	scope := 0
	for _, word := range []string{"subscriptions", "resourcegroups"} {
		if scope == len(s) || s[scope] != word {
			break
		}
		if scope += 2; scope > len(s) {
			return 0, errors.New("no name follows " + word)
		}
	}
	inGroup := scope == 4
	if inGroup && len(s) == scope+1 {
		return 0, errors.New("no name follows its last type")
	}

	top := len(s)
	for i := scope; i < len(s); {
		n := 2 // type/name
		if s[i] == "providers" {
			n = 4 // providers/namespace/type/name
			rest := s[i+1:]
			if len(rest) == 1 || len(rest) > 1 && rest[1] == "providers" {
				if i != scope || inGroup {
					return 0, errors.New("no type follows a provider's namespace")
				}
				i += 2 // the provider itself, which only a subscription or the tenant has
				continue
			}
			if len(rest) < 3 {
				return 0, errors.New("providers must be followed by a namespace, a type and a name")
			}
		}
		i += n
		top = min(top, i)
	}
	return top, nil
}
