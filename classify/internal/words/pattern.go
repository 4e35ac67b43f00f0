package words

import (
	"slices"
	"strings"
)

// A Set holds patterns, each with a value. A pattern is a run of words, in lower case:
//
//	a|b    either word
//	...    up to MaxGap words of the same sentence, none of them "no" or "not"
//	^ $    the start, the end
//	:      a colon
//	<x>    a word of the class "<x>"
//
// A plain word has to stand before any gap. Other punctuation is not matched, but a
// pattern does not reach into the next sentence. A name matches only a class.
type Set[T any] struct {
	byWord map[string][]*pattern[T] // by each spelling of its first plain word
	size   int
}

// Classes are the sorts of word that a pattern can name.
type Classes map[string]func(Word) bool

// MaxGap is the most words that "..." stands for.
const MaxGap = 8

type pattern[T any] struct {
	steps []step
	lead  int // classes that stand before its first plain word
	rank  int
	value T
}

type step struct {
	words []string // or a mark such as "..."
	class func(Word) bool
}

// A Match is a place where a pattern was found.
type Match[T any] struct {
	Value *T
	Start int // in the words that were searched
	words []Word
	rank  int
}

// Text returns the words that matched, with sep between them.
func (m Match[T]) Text(sep string) (text string) {
	for _, w := range m.words {
		text += sep + w.Raw
	}
	return text[len(sep):]
}

// Add adds patterns.
func (s *Set[T]) Add(value T, classes Classes, patterns []string) {
	if s.byWord == nil {
		s.byWord = map[string][]*pattern[T]{}
	}
	for _, source := range patterns {
		s.size++
		fields := strings.Fields(source)
		first := slices.IndexFunc(fields, func(field string) bool { return isAlphanumeric(field[0]) })
		p := &pattern[T]{lead: strings.Count(strings.Join(fields[:first], " "), "<"), rank: s.size, value: value}
		for _, field := range fields {
			p.steps = append(p.steps, step{strings.Split(field, "|"), classes[field]})
		}
		for _, word := range p.steps[first].words {
			s.byWord[word] = append(s.byWord[word], p)
		}
	}
}

// Find returns the matches in words, the last of which only closes the text. The pattern that was
// added first comes first. Unless wanted is nil, only patterns whose value it accepts are tried.
func (s *Set[T]) Find(words []Word, wanted func(*T) bool) (found []Match[T]) {
	for i := range words {
		for _, p := range s.byWord[words[i].Lower] {
			if wanted != nil && !wanted(&p.value) {
				continue
			}
			start := max(0, i-p.lead)
			if end := match(p.steps, words, start, start); end > 0 {
				found = append(found, Match[T]{&p.value, start, words[start:end], p.rank})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b Match[T]) int { return a.rank - b.rank })
	return found
}

// match returns where the steps end if they match at words[i], or else 0. The pattern began at words[start].
func match(steps []step, words []Word, start, i int) (end int) {
	for n, s := range steps {
		w := &words[i]
		switch mark := s.words[0]; mark {
		case "...":
			return matchAfterGap(steps[n+1:], words, start, i)
		case "^", "$", ":":
			if mark == "^" && !w.First || mark == "$" && i < len(words)-1 || mark == ":" && !w.FollowsColon() {
				return 0
			}
		default:
			accepted := slices.Contains(s.words, w.Lower) || s.class != nil && s.class(*w)
			if !accepted || i == len(words)-1 || i > start && w.StartsSentence() {
				return 0
			}
			i++
		}
	}
	return i
}

func matchAfterGap(steps []step, words []Word, start, from int) (end int) {
	for i := from; i < min(from+MaxGap+1, len(words)); i++ {
		end = match(steps, words, start, i)
		if w := &words[i]; end > 0 || w.StartsSentence() || w.Lower == "no" || w.Lower == "not" {
			break
		}
	}
	return end
}
