// Package tag writes and reads the words that end our errors, such as
// "[cloudmut: busy, final]". They carry a verdict through a caller that
// flattens the error with %v. The format is read by other processes and
// other releases, so words are only ever added.
package tag

import (
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const (
	opener        = "[cloudmut:"
	escapedOpener = `\x5bcloudmut:` // how strconv.Quote would escape the opener, were it unprintable
	maxLength     = 256             // bytes from the opener to the bracket, margins included
)

// The kinds that packages which cannot import classify need, as it spells them.
const (
	Unknown   = "unknown"
	Busy      = "busy"
	Transient = "transient"
	Invalid   = "invalid"
)

// A Tag is the part of a verdict that survives flattening.
type Tag struct {
	Kind      string
	Ambiguous bool
	Final     bool
	Joined    bool // the text that it ends has several failures, and it holds for them all
}

func (t Tag) String() string {
	s := opener + " " + t.Kind
	if t.Ambiguous {
		s += ", ambiguous"
	}
	if t.Final {
		s += ", final"
	}
	if t.Joined {
		s += ", joined"
	}
	return s + "]"
}

// Next finds the first tag in text, which is text[start:end]. Its words may be
// folded over lines, with Terraform's margin.
func Next(text string) (t Tag, start, end int, ok bool) {
	for from := 0; ; from = start + len(opener) {
		i := strings.Index(text[from:], opener)
		if i < 0 {
			return Tag{}, 0, 0, false
		}
		start = from + i
		window := text[start+len(opener) : min(start+maxLength, len(text))]
		if body, _, closed := strings.Cut(window, "]"); closed {
			if t, ok = parse(body); ok {
				return t, start, start + len(opener) + len(body) + 1, true
			}
		}
	}
}

func parse(body string) (Tag, bool) {
	var t Tag
	for word := range strings.SplitSeq(body, ",") {
		word = strings.Trim(word, " \t\r\n│")
		switch {
		case strings.Contains(word, "["):
			return Tag{}, false
		case t.Kind == "":
			if word == "" || strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' }) {
				return Tag{}, false
			}
			t.Kind = word
		case word == "ambiguous":
			t.Ambiguous = true
		case word == "final":
			t.Final = true
		case word == "joined":
			t.Joined = true
		}
	}
	return t, true
}

// Attach returns text, sanitized, with t as its only tag.
func Attach(text string, t Tag) string {
	return strings.TrimRight(Sanitize(text), " \t\r\n") + " " + t.String()
}

// Sanitize returns text without its tags, and with the characters that would
// control a terminal escaped. Line ends and tabs stay.
func Sanitize(text string) string {
	var b strings.Builder
	for {
		_, start, end, ok := Next(text)
		if !ok {
			break
		}
		writeEscaped(&b, strings.TrimSuffix(text[:start], " "))
		text = text[end:]
	}
	writeEscaped(&b, text)
	// Cutting a tag out can join the halves of another.
	return strings.ReplaceAll(b.String(), opener, escapedOpener)
}

// writeEscaped writes text with its control characters and invalid UTF-8 escaped.
func writeEscaped(b *strings.Builder, text string) {
	for len(text) > 0 {
		r, n := utf8.DecodeRuneInString(text)
		allowed := r == '\n' || r == '\t' || strings.HasPrefix(text, "\r\n")
		if !allowed && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == utf8.RuneError && n == 1) {
			quoted := strconv.QuoteToASCII(text[:n])
			b.WriteString(quoted[1 : len(quoted)-1])
		} else {
			b.WriteString(text[:n])
		}
		text = text[n:]
	}
}

// Quote quotes a name, key or state for an error's text: on one line, and with
// nothing in it that reads as a tag. A very long one loses its middle.
func Quote(name string) string {
	const keep = 200
	if len(name) > 2*keep {
		name = strings.ToValidUTF8(name[:keep]+"…"+name[len(name)-keep:], "")
	}
	return strings.ReplaceAll(strconv.Quote(name), opener, escapedOpener)
}

// Round shortens a duration for an error's text.
func Round(d time.Duration) time.Duration {
	if d < 10*time.Second {
		return d.Round(time.Millisecond)
	}
	return d.Round(time.Second)
}
