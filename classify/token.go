package classify

import (
	"slices"
	"strings"
)

// A token is a word of an error's text, or a whole name. Hyphens, slashes and
// inner dots do not end a word, so "orders-timeout-503" is never "timeout".
type token struct {
	word   string // in lower case
	at     int32  // where it starts in the text
	before marks
	name   bool // quoted, or a URL, an ARN or the like: not the service's own wording
}

// marks are the punctuation between two tokens. Line ends are not among them,
// because terminals and YAML fold lines anywhere.
type marks uint16

const (
	markEdge  marks = 1 << iota // the start or the end of the text
	markColon                   // followed by a space or by more punctuation
	markJoint                   // a colon between two words, as in "iam:PassRole"
	markEquals
	markComma
	markStop
	markParen
	markBracket // square or curly
	markClose   // of either
	markLess
	markGreater
	markQuote

	markAssign = markColon | markJoint | markEquals
)

func (m marks) has(some marks) bool { return m&some != 0 }

var punctuation = [256]marks{
	':': markColon, '=': markEquals, ',': markComma, ';': markStop, '!': markStop, '?': markStop, '|': markStop,
	'(': markParen, '[': markBracket, '{': markBracket, ')': markClose, ']': markClose, '}': markClose,
	'<': markLess, '>': markGreater, '"': markQuote, '\'': markQuote, '`': markQuote,
}

var endsWord = func() (t [256]bool) {
	for c := range t {
		t[c] = c <= ' ' || c == '\\' || c == boxLead || punctuation[c] != 0
	}
	return t
}()

const boxLead = 0xE2 // the first byte of "│", of the rest of Terraform's margin and of curly quotes

// A lexer cuts a text into tokens.
type lexer struct {
	text    string // in lower case
	tokens  []token
	pending marks
}

// lex appends the tokens of text to buf. The last one is empty, and carries the closing punctuation.
func lex(buf []token, text string) []token {
	l := lexer{text: lowerASCII(text), tokens: buf, pending: markEdge}
	for i := 0; i < len(l.text); {
		switch c := l.text[i]; {
		case c == ' ':
			i++
		case !endsWord[c]:
			i = l.word(i)
		case c == '\\' || punctuation[c] == markQuote:
			i = l.quoteOrEscape(i)
		case c == '(':
			i = l.parenthesis(i)
		case c == ':' && i > 0 && i+1 < len(l.text) && !endsWord[l.text[i-1]] && !endsWord[l.text[i+1]]:
			l.pending |= markJoint
			i++
		default:
			l.pending |= punctuation[c]
			i += max(1, blankAt(l.text[i:]))
		}
	}
	l.pending |= markEdge
	l.emit(len(text), len(text), true)
	return l.tokens
}

func (l *lexer) emit(start, end int, name bool) {
	l.tokens = append(l.tokens, token{word: l.text[start:end], at: int32(start), before: l.pending, name: name})
	l.pending = 0
}

func (l *lexer) previous() string {
	if len(l.tokens) == 0 {
		return ""
	}
	return l.tokens[len(l.tokens)-1].word
}

func (l *lexer) word(start int) (next int) {
	s, end := l.text, start
	for end < len(s) && (!endsWord[s[end]] || s[end] == '\'' && isApostrophe(s, end)) {
		end++
	}
	if end < len(s) && s[end] == ':' && (s[start:end] == "arn" || strings.HasPrefix(s[end:], "://")) {
		return l.address(start)
	}
	next = end
	for end > start && s[end-1] == '.' {
		end--
	}
	if s[start] == '-' && strings.Trim(s[start:end], "-") == "" || end == start {
		l.pending |= markStop
		return next
	}
	l.emit(start, end, false)
	if end < next {
		l.pending = markStop
	}
	return next
}

func isApostrophe(s string, i int) bool {
	return i > 0 && i+1 < len(s) && isLetter(s[i-1]) && isLetter(s[i+1])
}

// blankAt returns the length of the colour code or the margin that s starts with.
func blankAt(s string) int {
	switch {
	case s[0] == boxLead:
		return min(3, len(s))
	case strings.HasPrefix(s, "\x1b["):
		return strings.IndexByte(s[:min(len(s), 16)], 'm') + 1
	}
	return 0
}

// lowerASCII keeps every byte where it is, which strings.ToLower does not.
func lowerASCII(s string) string {
	var b strings.Builder
	b.Grow(len(s))
	var chunk [128]byte
	for len(s) > 0 {
		n := copy(chunk[:], s)
		for i, c := range chunk[:n] {
			if isUpper(c) {
				chunk[i] = c + 'a' - 'A'
			}
		}
		b.Write(chunk[:n])
		s = s[n:]
	}
	return b.String()
}

var layout = strings.NewReplacer("│", " ", `\n`, " ", `\r`, " ", `\t`, " ", `\"`, `"`)

// tidy returns s on one line, without margins or escapes.
func tidy(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' || r == '\\' }) && !strings.Contains(s, "  ") {
		return strings.TrimSpace(s)
	}
	return strings.Join(strings.Fields(layout.Replace(s)), " ")
}

func oneOf(word string, words ...string) bool { return slices.Contains(words, word) }

func hasAnySuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}

func isSpace(c byte) bool  { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isLetter(c byte) bool { return isUpper(c) || isLower(c) }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
