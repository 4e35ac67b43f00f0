package armid

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file removes what comes along when an ID is copied from JSON, HCL, a
// web page or Terraform's state. It must not change an ID that Azure accepts.

// closers has the closing character for each that can stand before a pasted ID.
var closers = map[rune]rune{'"': '"', '\'': '\'', '`': '`', '“': '”', '‘': '’', '<': '>', '[': ']', '(': ')'}

// isStray reports whether r may be left at the end of a pasted ID.
func isStray(r rune) bool {
	return strings.ContainsRune(",;\\\"'`“”‘’", r) || unicode.IsSpace(r) || isInvisible(r)
}

// isInvisible is true of a zero-width space, a byte order mark, a soft hyphen and their like.
func isInvisible(r rune) bool { return r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) }

// unquote removes the quotes and brackets around id.
func unquote(id string) string {
	inner := strings.TrimLeftFunc(id, func(r rune) bool { return isStray(r) || closers[r] != 0 })
	before := strings.TrimRightFunc(id[:len(id)-len(inner)], func(r rune) bool { return closers[r] == 0 })
	opener, _ := utf8.DecodeLastRuneInString(before)
	if end := strings.LastIndex(inner, string(closers[opener])); before != "" && end >= 0 {
		if after := inner[end:]; !strings.ContainsFunc(after, func(r rune) bool { return !isStray(r) && !strings.ContainsRune(">])}", r) }) {
			return inner[:end]
		}
	}
	return inner
}

// A nameRule says what a segment of an ID can hold.
type nameRule int

const (
	plainName nameRule = iota // no | or ;, nothing invisible, and nothing stray at its end
	childName                 // the same, but for | and ; inside it, as in apis/echo;rev=2
	freeText                  // anything
)

// freeTextTypes starts the "namespace/type" of the resources whose names Azure
// lets hold punctuation, and freeTextChildren the namespaces where only those of
// child resources may. When in doubt a type is listed: its keys then stay as they are.
var (
	freeTextTypes = []string{
		"/tagnames",
		"microsoft.alertsmanagement/",
		"microsoft.authorization/locks",
		"microsoft.authorization/policy",
		"microsoft.customproviders/",
		"microsoft.insights/",
		"microsoft.migrate/",
		"microsoft.operationsmanagement/",
		"microsoft.securityinsights/",
		"microsoft.web/certificates",
		"microsoft.web/connections",
	}
	freeTextChildren = []string{
		"microsoft.apimanagement",
		"microsoft.automation",
		"microsoft.datafactory",
		"microsoft.dbformariadb",
		"microsoft.dbformysql",
		"microsoft.dbforpostgresql",
		"microsoft.documentdb",
		"microsoft.operationalinsights",
		"microsoft.recoveryservices",
		"microsoft.sql",
		"microsoft.synapse",
		"microsoft.web",
	}
)

// ruleAfter returns the rule for the segment that follows the canonical segments before.
func ruleAfter(before []string) nameRule {
	if len(before)%2 == 0 {
		return childName // a type or an action
	}
	namespace, types := "", []string(nil)
	for pair := range slices.Chunk(before, 2) {
		switch {
		case pair[0] == "providers" && len(pair) == 2:
			namespace, types = pair[1], nil
		case namespace != "" || pair[0] != "subscriptions" && pair[0] != "resourcegroups":
			types = append(types, pair[0])
		}
	}
	switch {
	case len(types) == 0:
		return plainName
	case slices.ContainsFunc(freeTextTypes, func(t string) bool { return strings.HasPrefix(namespace+"/"+types[0], t) }):
		return freeText
	case len(types) == 1:
		return plainName
	case slices.Contains(freeTextChildren, namespace):
		return freeText
	}
	return childName
}

// cutStray splits a segment into the name and what was pasted after it.
// idFollows says that the next segment is the start of an ID.
func cutStray(segment string, rule nameRule, idFollows bool) (name, stray string) {
	if rule == freeText {
		if name = strings.TrimRightFunc(segment, isStray); idFollows && strings.ContainsAny(segment[len(name):], ",;") {
			return name, segment[len(name):]
		}
		return segment, ""
	}
	segment = strings.TrimSpace(strings.Map(func(r rune) rune {
		if isInvisible(r) {
			return -1
		}
		return r
	}, segment))
	name = segment
	if i := strings.IndexAny(name, "|;"); i >= 0 && rule == plainName {
		name = name[:i]
	}
	name = strings.TrimRightFunc(name, isStray)
	return name, segment[len(name):]
}
