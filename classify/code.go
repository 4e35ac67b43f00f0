package classify

import (
	"strings"
	"sync"
)

// A meaning is what a code says.
type meaning struct {
	kind   Kind
	ground ground // what its message may make of it; 0: the code decides
	source string // the vendor that lists it, or its words that a family knows; "" if it is unknown
	listed bool   // in a vendor's table, and not only like the codes that are
}

func (m meaning) known() bool { return m.source != "" }
func (m meaning) firm() bool  { return m.known() && m.ground == 0 }

// decides is the meaning of a code that needs no message.
func decides(k Kind) meaning { return meaning{kind: k} }

// suggests is the meaning of a code that services use for several things.
func suggests(k Kind) meaning { return meaning{kind: k, ground: on(k)} }

// conflict is the meaning of a code that blames the resource's state, which may
// or may not pass. It is k unless the message says more.
func conflict(k Kind) meaning { return meaning{kind: k, ground: onConflict} }

var (
	// envelope is the meaning of a code that only says that something failed.
	envelope = suggests(Unknown)
	// validation is that of the codes with which some services also report an absent resource.
	validation = meaning{kind: Invalid, ground: onInvalid | onValidation}
)

// A codeGroup gives one meaning to codes, which are separated by white space.
// Letter case, punctuation and a last "Exception" or "Fault" do not matter.
type codeGroup struct {
	meaning meaning
	codes   string
}

var vendors = []struct {
	name   string
	groups []codeGroup
}{
	{"common", commonCodes}, {"AWS", awsCodes}, {"Azure", azureCodes}, {"Google", googleCodes},
	{"gRPC", grpcCodes}, {"Kubernetes", kubernetesCodes},
}

var codeTable = sync.OnceValue(func() map[string]meaning {
	table := map[string]meaning{}
	for _, vendor := range vendors {
		for _, group := range vendor.groups {
			m := group.meaning
			m.source, m.listed = vendor.name, true
			for code := range strings.FieldsSeq(group.codes) {
				table[string(appendKey(nil, code))] = m
			}
		}
	}
	return table
})

var familyIndex = sync.OnceValue(func() *index[meaning] {
	var x index[meaning]
	for i := range families {
		x.add(&families[i].meaning, families[i].patterns...)
	}
	return &x
})

const longestCode = 128

func meaningOf(code string) meaning {
	if len(code) > longestCode {
		return meaning{}
	}
	var key [longestCode]byte
	if m, ok := codeTable()[string(appendKey(key[:0], code))]; ok {
		return m
	}
	return meaningByFamily(stem(code))
}

func meaningByFamily(code string) (m meaning) {
	var buf [16]token
	var best *pattern[meaning]
	words := wordsOfCode(buf[:0], code)
	familyIndex().find(words, func(p *pattern[meaning], start, end int) {
		if best == nil || p.rank < best.rank {
			best, m = p, *p.group
			m.source = span(code, words[start:end])
		}
	})
	return m
}

// bareCode drops the namespace that EC2 and CloudTrail put before a code.
func bareCode(code string) string {
	return strings.TrimPrefix(strings.TrimPrefix(code, "Server."), "Client.")
}

func stem(code string) string {
	code = bareCode(code)
	if s := strings.TrimSuffix(strings.TrimSuffix(code, "Exception"), "Fault"); s != "" && !oneOf(s, "Client", "Server", "Service") {
		return s
	}
	return code
}

func appendKey(key []byte, code string) []byte {
	for _, c := range []byte(stem(code)) {
		if isLetter(c) || isDigit(c) {
			key = append(key, c|0x20)
		}
	}
	return key
}

// wordsOfCode cuts "InvalidDBInstance.NotFound" or "NOT_FOUND" into words.
func wordsOfCode(words []token, code string) []token {
	lower, start, before := lowerASCII(code), 0, markEdge
	for i := 0; i <= len(code); i++ {
		separator := i == len(code) || !isLetter(code[i]) && !isDigit(code[i])
		if !separator && !startsHump(code, i) {
			continue
		}
		if i > start {
			words, before = append(words, token{word: lower[start:i], at: int32(start), before: before}), 0
		}
		if start = i; separator {
			start++
		}
	}
	return append(words, token{before: markEdge, name: true})
}

func startsHump(s string, i int) bool {
	return i > 0 && isUpper(s[i]) && (!isUpper(s[i-1]) || i+1 < len(s) && isLower(s[i+1]))
}
