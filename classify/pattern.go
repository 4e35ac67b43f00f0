package classify

import (
	"cmp"
	"slices"
	"strings"
)

// A pattern is a run of words that stands for a G. It is written in lower case:
//
//	a|b    either word
//	...    up to maxGap words of the same sentence, none of them a negation
//	^ $    the start, the end
//	:      a colon
//	<x>    a token of one of the classes
type pattern[G any] struct {
	steps  []step
	lead   int    // tokens that it matches before its first word
	second uint64 // the sieve of the step after its first word, if that is a word too
	last   uint64 // the sieve of its last word, which has to be somewhere in the text
	rank   int    // its place in its table; the lowest wins
	group  *G
}

const maxGap = 8

type step struct {
	words []string
	sieve uint64 // the bits of the words, to turn most others away at a glance
	class func(token) bool
	edge  marks // matches no token, but the punctuation before the next
	gap   bool
}

var classes = map[string]func(token) bool{
	"<any>":    func(t token) bool { return !t.before.has(markEdge) || t.word != "" },
	"<name>":   func(t token) bool { return t.name && t.word != "" },
	"<plural>": isResourceType,
	"<moving>": isMovingState,
	"<ing>":    isOngoing,
	"<halted>": func(t token) bool { return oneOf(t.word, haltedStates...) },
	"<role>": func(t token) bool {
		return !t.name && strings.HasSuffix(t.word, "role") && !strings.ContainsAny(t.word, "-_/")
	},
	"<rate>": isRateName,
}

// An index finds the patterns of a table by their first word, so that a text
// costs one look-up a word however large the table grows.
type index[G any] struct {
	byWord map[string][]*pattern[G]
	size   int
}

func (x *index[G]) add(group *G, sources ...string) {
	if x.byWord == nil {
		x.byWord = map[string][]*pattern[G]{}
	}
	for _, source := range sources {
		p := &pattern[G]{rank: x.size, group: group}
		x.size++
		for field := range strings.FieldsSeq(source) {
			s := parseStep(field)
			p.steps, p.last = append(p.steps, s), cmp.Or(s.sieve, p.last)
		}
		for n, s := range p.steps {
			if s.class != nil {
				p.lead++
			}
			for _, word := range s.words {
				x.byWord[word] = append(x.byWord[word], p)
			}
			if s.words != nil {
				if n+1 < len(p.steps) {
					p.second = p.steps[n+1].sieve
				}
				break
			}
		}
	}
}

func parseStep(field string) step {
	switch field {
	case "...":
		return step{gap: true}
	case "^", "$":
		return step{edge: markEdge}
	case ":":
		return step{edge: markColon}
	}
	if class, ok := classes[field]; ok {
		return step{class: class}
	}
	s := step{words: strings.Split(field, "|")}
	for _, word := range s.words {
		s.sieve |= bitOf(word)
	}
	return s
}

func bitOf(word string) uint64 {
	if word == "" {
		return 0
	}
	return 1 << ((uint(word[0])*7 + uint(word[len(word)-1])*3 + uint(len(word))*11) % 64)
}

// find calls found for each match, which is tokens[start:end]. The last token
// only closes the text.
func (x *index[G]) find(tokens []token, found func(p *pattern[G], start, end int)) {
	var present uint64
	for i := range tokens {
		present |= bitOf(tokens[i].word)
	}
	for i := range len(tokens) - 1 {
		if tokens[i].name {
			continue
		}
		next := bitOf(tokens[i+1].word)
		for _, p := range x.byWord[tokens[i].word] {
			if p.last&present == 0 || i < p.lead || p.second != 0 && p.second&next == 0 {
				continue
			}
			if rest := match(p.steps, tokens[i-p.lead:], true); rest > 0 {
				found(p, i-p.lead, len(tokens)-rest)
			}
		}
	}
}

// match returns how many tokens are left after the steps, or 0 if they do not match.
func match(steps []step, tokens []token, starting bool) (rest int) {
	for n := range steps {
		s, t := &steps[n], &tokens[0]
		switch {
		case s.edge != 0:
			if !t.before.has(s.edge) {
				return 0
			}
			continue
		case len(tokens) == 1, !starting && t.before.has(markStop):
			return 0
		case s.gap:
			return matchAfterGap(steps[n+1:], tokens)
		case s.class != nil:
			if !s.class(*t) {
				return 0
			}
		case t.name || s.sieve&bitOf(t.word) == 0 || !slices.Contains(s.words, t.word):
			return 0
		}
		tokens, starting = tokens[1:], false
	}
	return len(tokens)
}

func matchAfterGap(steps []step, tokens []token) (rest int) {
	for i := range min(maxGap+1, len(tokens)) {
		if rest = match(steps, tokens[i:], false); rest > 0 {
			return rest
		}
		if t := tokens[i]; t.before.has(markStop) || !t.name && (t.word == "no" || t.word == "not") {
			break
		}
	}
	return 0
}

// first returns whichever of a, which may be nil, and b stands first in their table.
func first[G any](a, b *pattern[G]) *pattern[G] {
	if a != nil && a.rank < b.rank {
		return a
	}
	return b
}

// span returns the part of text from the first of tokens to the last.
func span(text string, tokens []token) string {
	last := tokens[len(tokens)-1]
	return text[tokens[0].at : int(last.at)+len(last.word)]
}
