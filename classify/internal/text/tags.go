package text

import (
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/cloudmut/cloudmut/classify/internal/facts"
	"github.com/cloudmut/cloudmut/classify/internal/kind"
	"github.com/cloudmut/cloudmut/classify/internal/words"
	"github.com/cloudmut/cloudmut/internal/tag"
)

// otherFields matches the rest of a log line, or of an indented JSON object.
var otherFields = regexp.MustCompile(`^.*(\n["}\]].*)*`)

// errorField matches the field in which a log line has its own error, and the rest of that line.
var errorField = regexp.MustCompile(`\berr(or)?(\\*": ?|=)\\*["{0-9].+`)

// Read returns the facts of each failure in text: one at least. A tag of ours
// speaks for the text between the one before it and itself.
func Read(text string) (failures []facts.Failure) {
	text = words.Clean(text)
	split := words.Split(text)
	var value words.Span // the quoted message that holds the last tag, as in JSON or a log
	from := 0            // where that tag ends
	for t, at, ok := nextTag(split, 0); ok; t, at, ok = nextTag(split, from) {
		// Perhaps a service only repeats one of our errors. Its own failure then counts too.
		if value = split.MessageAround(at.Start); from < value.Start && (IsPlainRefusal(t) || kind.Parse(t.Kind).SettlesExistence()) {
			before := readFailures(words.Split(text[from:value.Start]))
			failures = append(failures, slices.DeleteFunc(before, func(f facts.Failure) bool { return len(f.Codes) == 0 && f.Status < 400 })...)
			failures = append(failures, readErrorField(text[from:value.Start])...)
		}
		failures = append(failures, readSpokenFor(text[max(from, value.Start):at.Start], t)...)
		from = at.End
	}
	if from == 0 {
		return readFailures(split)
	}
	rest := text[from:]
	if value.End > from {
		others := otherFields.FindString(text[value.End:])
		rest = text[from:value.End] + text[value.End+len(others):]
		failures = append(failures, readErrorField(others)...)
	}
	for _, f := range readFailures(words.Split(rest)) {
		f.Remark = true
		failures = append(failures, f)
	}
	return failures
}

// readErrorField reads the error of a log line that has a tag in some other field, which may hold any text.
func readErrorField(fields string) []facts.Failure {
	if field := errorField.FindString(fields); field != "" {
		return readFailures(words.Split(field))
	}
	return nil
}

// nextTag finds the next tag that stands where tag.Attach puts it, and not in a name, a URL or an ID.
func nextTag(text words.Text, from int) (t tag.Tag, at words.Span, ok bool) {
	for s := text.Flat; ; from = at.End {
		if t, at.Start, at.End, ok = tag.Next(s[from:]); !ok {
			return t, at, false
		}
		at = words.Span{Start: from + at.Start, End: from + at.End}
		w := text.Words[sort.Search(len(text.Words), func(i int) bool { return text.Words[i].End() > at.Start })]
		endsFree := strings.Contains(" :;,.!?|)]}>\\\"'`", s[at.End:min(at.End+1, len(s))])
		if !w.Name && endsFree && (at.Start == 0 || s[at.Start-1] == ' ') {
			return t, at, true
		}
	}
}

// readSpokenFor reads the text that t ends.
func readSpokenFor(text string, t tag.Tag) []facts.Failure {
	failures := readFailures(words.Split(text))
	spokenFor := failures
	// errors.Join may have put other failures above ours. Were they hidden by a plain refusal, a change might be sent again.
	if IsPlainRefusal(t) && !t.Joined && strings.Contains(text, "\n") {
		spokenFor = failures[len(failures)-1:]
	}
	for i := range spokenFor {
		spokenFor[i].Tag = &t
	}
	return failures
}

// IsPlainRefusal reports whether t says that nothing was changed.
func IsPlainRefusal(t tag.Tag) bool {
	return kind.Parse(t.Kind) != kind.Unknown && !t.Ambiguous && !t.Final
}
