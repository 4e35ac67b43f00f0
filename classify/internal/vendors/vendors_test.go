package vendors

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cloudmut/cloudmut/classify/internal/kind"
	"github.com/cloudmut/cloudmut/classify/internal/words"
)

// These tests guard whoever adds a line to a table, so they look inside the package.

func TestNoVendorListsACodeTwice(t *testing.T) {
	for _, v := range All {
		seen := map[string]bool{}
		for _, group := range v.Codes {
			for code := range strings.FieldsSeq(group.List) {
				assert.False(t, seen[keyOf(code)], "%s's %s", v.Name, code)
				seen[keyOf(code)] = true
			}
		}
	}
}

func TestEveryPatternCanMatch(t *testing.T) {
	for _, pattern := range allPatterns() {
		plain := false
		for field := range strings.FieldsSeq(pattern) {
			switch {
			case field == "...":
				assert.True(t, plain, "%q needs a plain word before any gap", pattern)
			case field != "^" && field != "$" && field != ":" && classes[field] == nil:
				plain = true
				for word := range strings.SplitSeq(field, "|") {
					assert.Equal(t, word, words.Split(word).Words[0].Lower, "one word in lower case, in %q", pattern)
				}
			}
		}
		assert.True(t, plain, "%q needs a plain word", pattern)
	}
}

func allPatterns() (patterns []string) {
	for _, v := range All {
		for _, family := range v.Families {
			patterns = append(patterns, family.Patterns...)
		}
		for _, group := range v.Phrases {
			patterns = append(patterns, group.Patterns...)
		}
		for _, sign := range v.Signs {
			patterns = append(patterns, sign.Patterns...)
		}
	}
	return patterns
}

func TestEveryFormatIsQuickToRuleOutAndHasKnownGroups(t *testing.T) {
	for _, v := range All {
		for _, f := range v.Formats {
			pattern := regexp.MustCompile(f.Pattern)
			prefix, _ := pattern.LiteralPrefix()
			assert.True(t, prefix != "" || f.Pattern[0] == '^', f.Pattern)
			assert.Subset(t, []string{"", "code", "status", "id", "operation", "attempts", "delay"}, pattern.SubexpNames(), f.Pattern)
			assert.True(t, !f.Listed || pattern.SubexpIndex("code") > 0, f.Pattern)
		}
	}
}

func TestDetailsComeAfterTheFormatsThatShowTheVendor(t *testing.T) {
	isDetail := func(f Format) bool { return f.Role == Detail }
	for _, v := range All {
		for i := 1; i < len(v.Formats); i++ {
			assert.False(t, isDetail(v.Formats[i-1]) && !isDetail(v.Formats[i]), v.Formats[i].Pattern)
		}
	}
}

func TestOneVendorsTablesDoNotDecideForAnother(t *testing.T) {
	message := words.Split("that is not assumable").Words
	for name, counts := range map[string]bool{"AWS": true, "": true, "gRPC": true, "Azure": false} {
		assert.Equal(t, counts, For(name).Lookup("CrawlerRunningException").Kind == kind.Busy, name)
		assert.Equal(t, counts, len(For(name).PhraseSet.Find(message, nil)) > 0, name)
		assert.Equal(t, kind.Throttled, For(name).Lookup("THROTTLED").Kind, "the shared tables count for %q", name)
	}
}
