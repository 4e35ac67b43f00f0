// Package words cuts an error's text into words, tells the names that a user chose
// from the wording of a service, and finds patterns of words.
package words

import "strings"

// MaxText is how many bytes of one text are read: half from its start, half from its end.
const MaxText = 64 << 10

// Clip returns the part of text that is read.
func Clip(text string) string {
	if len(text) <= MaxText {
		return text
	}
	// Cut between words: half of a name could read as a code.
	const gap = " … "
	head, tail := text[:MaxText/2-len(gap)], text[len(text)-MaxText/2:]
	return head[:strings.LastIndexAny(head, " \n")+1] + gap + tail[max(0, strings.IndexAny(tail, " \n")):]
}

// A Word is a word of a text, or a whole name. Hyphens, slashes and inner dots do
// not end a word, so "orders-timeout-503" is never "timeout".
type Word struct {
	Raw    string
	Lower  string // "" for a name, which so matches no wording
	At     int    // where it starts in Text.Flat
	Before string // the punctuation and spaces between the last word and this one
	Name   bool   // quoted, or a URL, an ARN or the like: not the service's own wording
	First  bool   // of the whole text
}

// End is where w ends in Text.Flat.
func (w Word) End() int { return w.At + len(w.Raw) }

// Follows reports whether one of the characters stands between the last word and w.
func (w Word) Follows(chars string) bool { return strings.ContainsAny(w.Before, chars) }

// FollowsColon reports whether w follows a colon that is not inside a term such as "iam:PassRole".
func (w Word) FollowsColon() bool { return w.Follows(":") && (w.Before != ":" || w.Raw == "") }

// StartsSentence reports whether a full stop, or something as strong, stands before w.
func (w Word) StartsSentence() bool { return w.Before != " " && w.Follows(".;!?|-") }

// A Span is a range of bytes in Text.Flat.
type Span struct{ Start, End int }

// A Text is an error's text, cut into words.
type Text struct {
	Flat     string // the cleaned text on one line: terminals and YAML fold lines anywhere
	Words    []Word // the last is empty, and has the closing punctuation before it
	Messages []Span // the quotations that hold a message or a body, quotes included, outer before inner
}

const (
	quotes     = "\"'`"
	separators = " :=,;!?|()[]{}<>\\\"`" // with no "'", which is an apostrophe inside a word
)

// Split cuts text, which Clean has returned, into words. Offsets in Flat are those in text.
func Split(text string) Text {
	t := Text{Flat: strings.ReplaceAll(text, "\n", " "), Words: make([]Word, 0, len(text)/5+2)}
	for i := 0; i < len(t.Flat); {
		switch c := t.Flat[i : i+1]; {
		case strings.Contains(quotes+`\`, c):
			i = t.readQuote(i)
		case c == "(":
			i = t.readParenthesis(i)
		case strings.Contains(separators, c):
			i++
		default:
			i = t.readWord(i)
		}
	}
	t.add(len(t.Flat), len(t.Flat), true)
	return t
}

// readWord reads a word, or a URL or an ARN as one name.
func (t *Text) readWord(start int) (next int) {
	rest := t.Flat[start:]
	word := upTo(rest, separators)
	if strings.HasPrefix(rest[len(word):], "://") || strings.HasPrefix(rest, "arn:") {
		next = start + max(1, len(strings.TrimRight(upTo(rest, ` "'\<>`), ":,.;)]}")))
		t.add(start, next, true)
		return next
	}
	if bare := strings.TrimRight(word, ".'"); strings.Trim(bare, "-") != "" {
		t.add(start, start+len(bare), false)
	}
	return start + len(word)
}

func upTo(s, chars string) string {
	if i := strings.IndexAny(s, chars); i >= 0 {
		return s[:i]
	}
	return s
}

func (t *Text) add(start, end int, name bool) {
	w := Word{Raw: t.Flat[start:end], At: start, Before: t.Flat[t.last().End():start], Name: name, First: len(t.Words) == 0}
	if !name {
		w.Lower = strings.ToLower(w.Raw)
	}
	t.Words = append(t.Words, w)
}

func (t *Text) last() Word {
	if len(t.Words) == 0 {
		return Word{}
	}
	return t.Words[len(t.Words)-1]
}

// Word returns word i in lower case, or "" if there is none or it is a name.
func (t *Text) Word(i int) string {
	if i < 0 || i >= len(t.Words) {
		return ""
	}
	return t.Words[i].Lower
}

// Between returns the text from word i up to word j, with the punctuation before each.
func (t *Text) Between(i, j int) string {
	return t.Flat[t.Words[i].At-len(t.Words[i].Before) : t.Words[j].At]
}

// MessageAround returns the innermost quoted message that holds the byte at offset, or the zero Span.
func (t *Text) MessageAround(offset int) (around Span) {
	for _, message := range t.Messages {
		if message.Start < offset && offset < message.End {
			around = message
		}
	}
	return around
}

// OfCode cuts a code such as "InvalidDBInstance.NotFound" or "NOT_FOUND" into words. The last is empty.
func OfCode(code string) []Word {
	var spaced []byte
	for i, c := range []byte(code) {
		// A capital starts a word, unless it is inside or at the end of a run of capitals.
		startsWord := isUpper(c) && (i > 0 && !isUpper(code[i-1]) || i+1 < len(code) && isLower(code[i+1]))
		if startsWord || !isAlphanumeric(c) {
			spaced = append(spaced, ' ')
		}
		if isAlphanumeric(c) {
			spaced = append(spaced, c)
		}
	}
	return Split(string(spaced)).Words
}

func isUpper(c byte) bool        { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool        { return 'a' <= c && c <= 'z' }
func isAlphanumeric(c byte) bool { return isUpper(c) || isLower(c) || '0' <= c && c <= '9' }
