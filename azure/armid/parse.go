package armid

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cloudmut/cloudmut/internal/tag"
)

// parse returns the canonical segments of id, and how many of them name its
// top-level resource.
func parse(id string) (segments []string, top int, err error) {
	path, shown := pathOf(unquote(id))
	if segments, err = split(path); err == nil {
		top, err = topLevel(segments)
	}
	if err != nil {
		return nil, 0, tag.Misuse("armid: id %s is not an ARM ID: %v", tag.Quote(shown), err)
	}
	return segments, top, nil
}

// pathOf drops the parts of a URL that do not name the resource. Outside a URL,
// # may be part of a name. shown is id for an error, without the parts that can
// hold a secret: the user, the query, and a fragment other than a portal link's.
func pathOf(id string) (path, shown string) {
	id = strings.TrimSpace(id)
	path, _, _ = strings.Cut(id, "?")
	scheme, rest, isURL := strings.Cut(path, "://")
	if !isURL || strings.Contains(scheme, "/") {
		return path, path
	}
	rest, _, _ = strings.Cut(rest, "#")
	host, path, _ := strings.Cut(rest, "/")
	shown = scheme + "://" + host[strings.LastIndex(host, "@")+1:] + "/" + path
	return "/" + path, shown + portalFragment.FindString(id)
}

// portalFragment matches the part of a portal link that names the page, up to any parameters.
var portalFragment = regexp.MustCompile(`#(@|resource/|blade/|view/)[^?&=]*`)

// escaper keeps what would be read as syntax out of a canonical segment, so
// that a canonical ID is its own canonical form.
var escaper = strings.NewReplacer("%", "%25", "/", "%2f", "?", "%3f")

// split returns the canonical segments of path, up to the end of its first ID.
func split(path string) ([]string, error) {
	gap := false // an empty segment stood where a name belongs
	blank := false
	parts := strings.Split(path, "/")
	segments := make([]string, 0, len(parts))
	for i, s := range parts {
		if decoded, err := url.PathUnescape(s); err == nil {
			s = decoded
		}
		s = strings.TrimSpace(s)
		if !utf8.ValidString(s) || strings.ContainsFunc(s, unicode.IsControl) {
			return nil, errors.New("it has a character that is not text")
		}
		idFollows := i+1 < len(parts) && strings.EqualFold(parts[i+1], "subscriptions")
		name, stray := cutStray(s, ruleAfter(segments), idFollows)
		switch {
		case name == "." || name == "..":
			return nil, errors.New("it has a relative segment")
		case strings.HasSuffix(s, "|") || strings.HasSuffix(name, "|"):
			return nil, errors.New("it is several IDs joined by |: pass one at a time")
		case idFollows && strings.Contains(stray, ","):
			return nil, errors.New("it is several IDs joined by commas: pass one at a time")
		case name != "":
			gap = gap || blank && len(segments)%2 == 1
			// Upper first, for the letters that have two lower cases.
			segments = append(segments, escaper.Replace(strings.ToLower(strings.ToUpper(name))))
		}
		blank = name == ""
		if strings.ContainsAny(stray, "|;") {
			break // the rest is the second part of a composite Terraform ID
		}
	}
	// A doubled slash is harmless. An empty name is not: every later type
	// would be read as a name, and the key would be some other resource's.
	if gap && len(segments)%2 == 1 {
		return nil, errors.New("a name is empty")
	}
	return segments, nil
}

// The actions on a resource group and on a provider. Any other last word there is a type whose name is missing.
var (
	groupActions    = []string{"exporttemplate", "moveresources", "resources", "validatemoveresources"}
	providerActions = []string{"register", "unregister"}
)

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
		if slices.Contains(groupActions, s[scope]) {
			return scope, nil
		}
		return 0, errors.New("no name follows its last type")
	}
	if !inGroup && len(s) == scope+3 && s[scope] == "providers" && slices.Contains(providerActions, s[scope+2]) {
		return scope + 2, nil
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
