package words

import (
	"regexp"
	"slices"
	"strings"
)

const longestName = 1024 // no cloud allows a longer one

// readQuote reads on from a quote, which may be escaped to any depth. What it
// encloses becomes one name, unless that is a message.
func (t *Text) readQuote(start int) (next int) {
	s := t.Flat
	inside := len(s) - len(strings.TrimLeft(s[start:], `\`))
	if inside == len(s) || !strings.Contains(quotes, s[inside:inside+1]) {
		return inside
	}
	inside++
	end := closingQuote(s, start, inside)
	if end < 0 {
		return inside
	}
	next = end + inside - start
	if end-inside <= longestName && !t.isMessage(start, s[inside:end], s[next:]) {
		t.add(inside, end, true)
		return next
	}
	t.Messages = append(t.Messages, Span{start, next})
	return inside
}

// closingQuote returns where the quote s[start:inside] is closed, or -1 if it opens nothing.
func closingQuote(s string, start, inside int) int {
	endsWord := start > 0 && (isAlphanumeric(s[start-1]) || strings.Contains(".)]}", s[start-1:start]))
	if endsWord || strings.IndexAny(s[inside:min(inside+1, len(s))], " ,}])") == 0 {
		return -1
	}
	quote := s[start:inside]
	for i := inside; ; i++ {
		n := strings.Index(s[i:], quote)
		if n < 0 {
			return -1
		}
		i += n
		// One level deeper doubles the backslashes and adds one; a backslash that ends the quotation adds twice as many.
		deeper := (i-len(strings.TrimRight(s[:i], `\`)))%(2*len(quote)) != 0
		switch after := i + len(quote); {
		case deeper:
		case after == len(s) || !isAlphanumeric(s[after]):
			return i
		case quote != "'" || !isAlphanumeric(s[i-1]): // it is no apostrophe, so it opens another quotation
			return -1
		}
	}
}

var (
	nameKey      = regexp.MustCompile(`^[^/]*(name|id|target|key|value|group|resource|path|title)$`)
	innerError   = regexp.MustCompile(`(?i)(error|exception)\b.*: `)
	messageWords = []string{"returned", "error", "err", "message", "reason", "body", "response", "content", "limit"}
)

// isMessage reports whether quoted, which opens at start and which rest follows, is a message or a body.
func (t *Text) isMessage(start int, quoted, rest string) bool {
	body := strings.IndexAny(quoted, "{[<") == 0
	if !body && !strings.Contains(quoted, " ") || strings.HasPrefix(rest, ":") {
		return false
	}
	key := t.last()
	isError := func() bool { return strings.Count(quoted, " ") >= 6 && innerError.MatchString(quoted) } // too long for a name
	switch between := t.Flat[max(key.End(), start-32):start]; {
	case len(t.Words) == 0:
		return body || rest == ""
	case strings.ContainsAny(between, ":="):
		// OData has "message": {"lang": "en", "value": "…"}.
		return !nameKey.MatchString(strings.ToLower(key.Raw)) || key.Raw == "value" && t.Words[max(0, len(t.Words)-3)].Raw == "lang"
	case strings.ContainsAny(between, ",[{"):
		return body || isError()
	}
	return slices.Contains(messageWords, key.Lower) || isError()
}

// afterName matches what follows the name in "reading Alarm (name): …" and "waiting for Alarm (name) create: …".
var afterName = regexp.MustCompile(`^( ?(create|update|delete|creation|deletion|tags))?:`)

// readParenthesis takes what is in parentheses as a name where a Terraform provider
// puts one: after a word, but not after a status, or after "error" as a code is.
func (t *Text) readParenthesis(start int) (next int) {
	last := t.last()
	afterWord := last.Lower != "" && (start == last.End() || t.Flat[last.End():start] == " ")
	if !afterWord || last.Lower[0] <= '9' || last.Lower == "error" {
		return start + 1
	}
	name, rest, _ := strings.Cut(t.Flat[start+1:min(len(t.Flat), start+longestName)], ")")
	if !afterName.MatchString(rest) {
		return start + 1
	}
	t.add(start+1, start+1+len(name), true)
	return start + 1 + len(name)
}
