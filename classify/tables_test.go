package classify

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// These tests guard whoever adds a line to a table, so they look inside the package.

func TestNoCodeIsListedTwice(t *testing.T) {
	seen := map[string]string{}
	for _, vendor := range vendors {
		for _, group := range vendor.groups {
			for code := range strings.FieldsSeq(group.codes) {
				key := string(appendKey(nil, code))
				assert.Empty(t, seen[key], "%s's %s", vendor.name, code)
				seen[key] = vendor.name + "'s " + code
			}
		}
	}
	t.Logf("%d codes, %d family patterns, %d phrases", len(seen), familyIndex().size, phraseIndex().size)
}

func TestEveryPatternCanMatch(t *testing.T) {
	var sources []string
	for _, group := range slices.Concat(servicePhrases, hintPhrases, transportPhrases) {
		sources = append(sources, group.patterns...)
	}
	for _, family := range families {
		sources = append(sources, family.patterns...)
	}
	for _, source := range sources {
		indexed := false
		for field := range strings.FieldsSeq(source) {
			s := parseStep(field)
			assert.False(t, s.gap && !indexed, "%q: a gap before the first word", source)
			for _, word := range s.words {
				indexed = true
				assert.Equal(t, word, lex(nil, word)[0].word, "%q: not a word as the lexer cuts them", source)
			}
		}
		assert.True(t, indexed, "%q has no word", source)
	}
}
