package classify

import "strings"

// This file tells names, which a user chooses, from the wording of a service.

const longestName = 1024 // no cloud allows a longer one

// address takes a URL or an ARN as one name.
func (l *lexer) address(start int) (next int) {
	end := len(l.text)
	if n := strings.IndexAny(l.text[start:], " \t\r\n\"'\\<>"); n >= 0 {
		end = start + n
	}
	end = start + len(strings.TrimRight(l.text[start:end], ":,.;)]}"))
	l.emit(start, end, true)
	return end
}

// quoteOrEscape reads a quote, escaped to any depth, or another escape sequence.
func (l *lexer) quoteOrEscape(start int) (next int) {
	s, i := l.text, start
	for i < len(s) && s[i] == '\\' {
		i++
	}
	switch {
	case i == len(s):
		return i
	case punctuation[s[i]] == markQuote:
		return l.quote(start, i+1)
	case strings.HasPrefix(s[i:], "u0027"), strings.HasPrefix(s[i:], "u0022"):
		return l.quote(start, i+len("u0027"))
	case strings.HasPrefix(s[i:], "u00"):
		return min(len(s), i+len("u003c"))
	case s[i] == 'n', s[i] == 'r', s[i] == 't':
		return i + 1
	}
	return i
}

// quote reads on from the quote text[start:inside]. What it encloses becomes one
// name, unless that is a message.
func (l *lexer) quote(start, inside int) (next int) {
	s := l.text
	l.pending |= markQuote
	if start > 0 && (!endsWord[s[start-1]] && s[start-1] < 0x80 && !followsEscape(s, start) || punctuation[s[start-1]] == markClose) ||
		inside == len(s) || strings.IndexByte(" \r\n,}])", s[inside]) >= 0 {
		return inside // it closes a message
	}
	end := closingQuote(s, inside, s[start:inside])
	if end < 0 {
		return inside
	}
	next = end + inside - start
	if l.isMessage(s[inside:end], s[next:]) {
		return inside
	}
	l.emit(inside, end, true)
	l.pending = markQuote
	return next
}

func followsEscape(s string, i int) bool { return i >= 2 && s[i-2] == '\\' }

// closingQuote returns where the quote that is open at s[from] closes, or -1.
func closingQuote(s string, from int, quote string) int {
	limit := min(len(s), from+longestName)
	for i := from; ; i++ {
		n := strings.Index(s[i:limit], quote)
		if n < 0 {
			return -1
		}
		i += n
		after := i + len(quote)
		switch {
		case s[i-1] == '\\' && (len(quote) > 1 || !isQuoteAt(s, i, quote[0])), quote == "'" && isApostrophe(s, i):
		case after < len(s) && (isLetter(s[after]) || isDigit(s[after])):
			return -1 // that one opens
		default:
			return i
		}
	}
}

// isMessage reports whether quoted, which rest follows, is a message or a body.
func (l *lexer) isMessage(quoted, rest string) bool {
	if quoted == "" || strings.HasPrefix(rest, ":") {
		return false
	}
	body := quoted[0] == '{' || quoted[0] == '[' || quoted[0] == '<'
	if !body && !strings.ContainsAny(quoted, " \n") {
		return false
	}
	switch {
	case len(l.tokens) == 0:
		return body || strings.TrimSpace(rest) == ""
	case l.pending.has(markAssign):
		return strings.Contains(l.previous(), "/") || !hasAnySuffix(l.previous(), "name", "id", "target", "key", "value", "group", "resource", "path", "title")
	case l.pending.has(markComma | markBracket):
		return body
	}
	return oneOf(l.previous(), "returned", "error", "err", "message", "reason", "body", "response", "limit")
}

// parenthesis takes the parentheses of "reading Alarm (disk is busy): …" as a name.
func (l *lexer) parenthesis(start int) (next int) {
	word, plain := l.previous(), l.pending == 0
	l.pending |= markParen
	if !plain || word == "" || isDigit(word[0]) || oneOf(word, "occurred", "error") || l.isFromServer() {
		return start + 1
	}
	rest := l.text[start+1 : min(len(l.text), start+longestName)]
	n := strings.IndexByte(rest, ')')
	if n < 0 {
		return start + 1
	}
	if after := rest[n+1:]; !strings.HasPrefix(after, ":") && !followedByVerb(after) {
		return start + 1
	}
	l.emit(start+1, start+1+n, true)
	return start + 1 + n
}

// isFromServer recognises kubectl's "Error from server (Forbidden): …".
func (l *lexer) isFromServer() bool {
	return l.previous() == "server" && len(l.tokens) > 1 && l.tokens[len(l.tokens)-2].word == "from"
}

// followedByVerb recognises the end of "waiting for Alarm (name) create: …".
func followedByVerb(after string) bool {
	verb, _, found := strings.Cut(after[:min(len(after), 24)], ":")
	return found && oneOf(strings.Trim(verb, " \t\r\n│"), "create", "update", "delete", "creation", "deletion", "tags")
}
