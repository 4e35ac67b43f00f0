package classify

import (
	"slices"
	"strings"
	"sync"
)

// A reader takes the facts from the tokens of one text.
type reader struct {
	text   string
	tokens []token

	facts         // of the failure being read
	done  []facts // those before it

	start     int  // the token at which the failure starts
	body      int  // and the one at which the SDK's or the service's words do; wrappers wrote the rest
	firstCode int  // the token of its first code
	certain   bool // a code or a status has been read from an SDK's own format
	closed    bool // so has the request ID with which aws-sdk-go ends an error
	form      form
	single    bool // the text is one service's message, and no list of failures
	bullets   bool // it is a list, with "*" before each failure
}

var tokenPool = sync.Pool{New: func() any { return new([]token) }}

func (r *reader) run(text string) {
	buf := tokenPool.Get().(*[]token)
	r.text, r.tokens = text, lex((*buf)[:0], text)
	for i := range len(r.tokens) - 1 {
		if len(r.codes) == 0 {
			r.firstCode = i
		}
		r.readForm(i)
		r.readField(i)
		r.readLooseCode(i)
	}
	r.finish(len(r.tokens) - 1)
	clear(r.tokens) // or the pool would keep the text
	*buf, r.tokens = r.tokens, nil
	tokenPool.Put(buf)
}

// readText returns the facts of each failure in text: one at least.
func readText(text string) []facts {
	var r reader
	r.run(text)
	return append(r.done, r.facts)
}

func judgeText(text string) Verdict { return judgeAll(readText(text)) }

func judgeAll(failures []facts) Verdict {
	var j join
	for _, f := range failures {
		j.add(f.judge())
	}
	return j.verdict()
}

// readMessage adds what is in the message, or the body, of an error that was read by its type.
func (f *facts) readMessage(message string) {
	if message == "" || f.best.firm() && !mayAddTo(f.best.code, message) {
		return
	}
	typed := f.fault
	r := reader{facts: *f, firstCode: -1, single: true, certain: f.status != 0 || len(f.codes) > 0}
	r.run(clip(message))
	*f = r.facts
	if typed != nil {
		f.fault = typed
	}
}

// mayAddTo reports whether message may hold a delay, or a code other than code.
// Most do not, and looking is several times cheaper than reading them.
func mayAddTo(code, message string) bool {
	message = clip(message)
	return strings.Count(message, "ode") > min(1, strings.Count(message, code)) || strings.Contains(message, "Exception") ||
		strings.Contains(message, "econd") || strings.Contains(message, "After")
}

// finish ends the failure before token end.
func (r *reader) finish(end int) {
	r.message = r.text[r.offset(r.start):r.offset(end)]
	tokens := r.tokens[r.start : end+1]
	var own, earlier *pattern[phraseGroup] // faults in the SDK's words, and before them
	phraseIndex().find(tokens, func(p *pattern[phraseGroup], at, end int) {
		switch g := p.group; {
		case g.credentials:
			r.credentials = r.credentials || len(r.codes) == 0 || r.start+at <= r.firstCode
		case g.fault != nil && r.start+at >= r.body:
			own = first(own, p)
		case g.fault != nil:
			earlier = first(earlier, p)
		case r.start+at >= r.body && !isDenial(tokens, at, g.kind) &&
			!slices.ContainsFunc(r.phrases, func(h heard) bool { return h.pattern == p }):
			r.phrases = append(r.phrases, heard{p, span(r.text, tokens[at:end])})
		}
	})
	if own != nil {
		r.fault = own.group.fault
	}
	if earlier != nil {
		r.done = append(r.done, facts{fault: earlier.group.fault, message: r.text[r.offset(r.start):r.offset(r.body)]})
	}
}

func (r *reader) offset(i int) int {
	if i == 0 {
		return 0
	}
	return int(r.tokens[i].at)
}

// isDenial reports whether the words before tokens[at] take a phrase back, as
// in "no update is in progress" and "checking whether it already exists".
func isDenial(tokens []token, at int, kind Kind) bool {
	if kind == Denied && at > 0 && tokens[at-1].word == "connect" {
		return true // a firewall's answer to a dial, and no judgement of the caller
	}
	if kind == Invalid || kind == Denied || kind == Quota {
		return false
	}
	if kind == Propagating && at > 0 && oneOf(tokens[at].word, "is", "are") && oneOf(tokens[at-1].word, "that", "which") {
		return true // "the key that is attached to it" only says which key is meant
	}
	for n := 1; n <= min(at, maxGap) && tokens[at-n+1].before&^markQuote == 0; n++ {
		switch t := tokens[at-n]; {
		case t.name:
		case t.word == "no" && n <= 3, oneOf(t.word, "not", "never", "isn't") && n <= 2:
			return true
		case kind.settlesExistence() && oneOf(t.word, "whether", "if", "unless", "checking", "ensure"):
			return true
		}
	}
	return false
}

// next ends the failure being read, and starts another at token i.
func (r *reader) next(i int) {
	r.finish(i)
	r.done = append(r.done, r.facts)
	r.facts, r.start, r.body = facts{}, i, i
	r.certain, r.closed, r.form = false, false, formNone
}

// begin notes that an SDK's own words start at token i. What looked like a code
// or a status before them was a wrapper's choice of words.
func (r *reader) begin(i int) {
	if r.certain {
		return
	}
	r.body, r.mentioned = i, 0
	if r.best.ground != onNothing { // an envelope, such as RequestError, is the SDK's own
		r.codes, r.best, r.broke, r.status = nil, finding{}, false, 0
	}
}

// word returns token i, or "" if there is none or it is a name.
func (r *reader) word(i int) string {
	if i < 0 || i >= len(r.tokens) || r.tokens[i].name {
		return ""
	}
	return r.tokens[i].word
}

// raw returns token i in its own letter case.
func (r *reader) raw(i int) string {
	t := r.tokens[i]
	return r.text[t.at : int(t.at)+len(t.word)]
}

// after returns the punctuation that follows token i.
func (r *reader) after(i int) marks { return r.tokens[min(i+1, len(r.tokens)-1)].before }
