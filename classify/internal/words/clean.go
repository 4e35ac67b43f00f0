package words

import (
	"regexp"
	"strings"
)

var (
	colour       = regexp.MustCompile(`\x1b\[[0-9;]*m`)
	notLetters   = regexp.MustCompile(`\PL+`)
	escapedSpace = regexp.MustCompile(`\\\\*[nrt]`)
	layout       = strings.NewReplacer("│", " ", "╷", " ", "╵", " ", "“", `"`, "”", `"`, "‘", "'", "’", "'",
		`\u0027`, "'", `\u0022`, `\"`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&")
)

// Clean returns text without colours, a log's prefixes, Terraform's margin and escaped
// white space, and with one space or one line end between words.
func Clean(text string) string {
	text = layout.Replace(escapedSpace.ReplaceAllString(withoutPrefixes(colour.ReplaceAllString(text, " ")), "\n"))
	var lines []string
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); len(fields) > 0 {
			lines = append(lines, strings.Join(fields, " "))
		}
	}
	return strings.Join(lines, "\n")
}

// linePrefix matches what a log puts before a line: a time, the name of a step, and a margin.
// Its free text has no colon, so that it does not reach over a code.
var linePrefix = regexp.MustCompile(`^([^:]{0,80}\d\d:\d\d:\d\d\S*( [-+]\d{4}\S*)?( +\[\w+\])?)?` +
	`(\s*==> \S+:|\s*\S+ \(\w+-exec\):)?([^:│|]{0,60}([│╷╵]|\s\|(\s|$)))?`)

// withoutPrefixes drops each prefix that, but for its digits, stands before several lines.
func withoutPrefixes(text string) string {
	lines := strings.Split(text, "\n")
	if len(lines) == 1 {
		return text
	}
	prefixes, count := make([]string, len(lines)), map[string]int{}
	letters := func(s string) string { return notLetters.ReplaceAllString(s, "") }
	for i, line := range lines {
		if start := line[:min(len(line), 200)]; strings.ContainsAny(start, ":│╷╵|") {
			prefixes[i] = linePrefix.FindString(start)
			count[letters(prefixes[i])]++
		}
	}
	for i, prefix := range prefixes {
		if count[letters(prefix)] > 1 {
			lines[i] = lines[i][len(prefix):]
		}
	}
	return strings.Join(lines, "\n")
}
