package words_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cloudmut/cloudmut/classify/internal/words"
)

// shown writes words with "|" between them, and names in angle brackets.
func shown(all []words.Word) string {
	var parts []string
	for _, w := range all[:len(all)-1] {
		if w.Name {
			w.Raw = "<" + w.Raw + ">"
		}
		parts = append(parts, w.Raw)
	}
	return strings.Join(parts, "|")
}

func TestNamesAreToldFromWording(t *testing.T) {
	for text, want := range map[string]string{
		`queue "rate exceeded" isn't here.`:            "queue|<rate exceeded>|isn't|here",
		`Message="rate exceeded on \"a b\""`:           "Message|rate|exceeded|on|<a b>",
		`Group Name: "a b"`:                            "Group|Name|<a b>",
		`queue "a \"b c\" d": gone`:                    `queue|<a \"b c\" d>|gone`,
		`path "a\\" is "b"`:                            `path|<a\\>|is|<b>`,
		"reading Alarm (disk is busy): gone":           "reading|Alarm|<disk is busy>|gone",
		"it gave an error (NotFound): gone":            "it|gave|an|error|NotFound|gone",
		"GET https://a.example/404?b=c: arn:aws:s3::a": "GET|<https://a.example/404?b=c>|<arn:aws:s3::a>",
		"orders-timeout-503 -- a.b/c":                  "orders-timeout-503|a.b/c",
		`it's "cut short`:                              "it's|cut|short",
	} {
		assert.Equal(t, want, shown(words.Split(text).Words), text)
	}
}

func TestCleanRemovesLayout(t *testing.T) {
	assert.Equal(t, "a b\n'c'\nd", words.Clean("╷\n\x1b[31m│\x1b[0m a \t b\r\n│ \\u0027c\\u0027\\\\nd\n╵\n"))
}

func TestClipKeepsBothEndsAndNoHalfWord(t *testing.T) {
	clipped := words.Clip("first " + strings.Repeat("NotFoundish ", words.MaxText) + "last")
	assert.LessOrEqual(t, len(clipped), words.MaxText)
	assert.Equal(t, []string{"first", "…", "last"}, strings.Fields(strings.ReplaceAll(clipped, "NotFoundish", "")))
}

func TestCodesAreCutIntoWords(t *testing.T) {
	assert.Equal(t, "Invalid|DB|Instance|Not|Found", shown(words.OfCode("InvalidDBInstance.NotFound")))
	assert.Equal(t, "NOT|FOUND", shown(words.OfCode("NOT_FOUND")))
}

func TestPatternsMatchAsDocumented(t *testing.T) {
	for _, tt := range []struct {
		pattern, text string
		want          bool
	}{
		{"is|are busy", "They ARE busy.", true},
		{"is busy", `it "is busy" today`, false},
		{"is busy", "it is. Busy it is", false},
		{"is ... busy", "is very, very busy", true},
		{"is ... busy", "is not busy", false},
		{"is ... busy", "is 1 2 3 4 5 6 7 8 9 busy", false},
		{"^ eof $", "EOF", true},
		{"^ eof $", "an EOF", false},
		{"^ eof $", "EOF it is", false},
		{"state : busy", "state: busy", true},
		{"state : busy", "state:busy", false},
		{"<name> is gone", `pod "a" is gone`, true},
		{"<name> is gone", "is gone", false},
	} {
		var set words.Set[int]
		set.Add(1, words.Classes{"<name>": func(w words.Word) bool { return w.Name }}, []string{tt.pattern})
		assert.Equal(t, tt.want, len(set.Find(words.Split(tt.text).Words, nil)) > 0, "%q in %q", tt.pattern, tt.text)
	}
}

func TestMatchesComeInTheOrderOfTheirPatterns(t *testing.T) {
	var set words.Set[string]
	set.Add("first", nil, []string{"c"})
	set.Add("second", nil, []string{"a b"})
	var got []string
	for _, m := range set.Find(words.Split("A b c").Words, nil) {
		got = append(got, fmt.Sprint(*m.Value, " ", m.Start, " ", m.Text("+")))
	}
	assert.Equal(t, []string{"first 2 c", "second 0 A+b"}, got)
}
