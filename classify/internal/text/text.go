// Package text reads the facts of failures from an error's text.
//
// It goes through the words once. At each it tries the vendors' formats, then the
// fields that many SDKs write alike, and then a code that stands with no key.
package text

import (
	"cmp"
	"slices"

	"github.com/cloudmut/cloudmut/classify/internal/facts"
	"github.com/cloudmut/cloudmut/classify/internal/kind"
	"github.com/cloudmut/cloudmut/classify/internal/vendors"
	"github.com/cloudmut/cloudmut/classify/internal/words"
)

// ReadMessage adds what is in the message of a failure that was read by its type.
func ReadMessage(f facts.Failure) facts.Failure {
	r := reader{Text: words.Split(words.Clean(words.Clip(f.Message))), single: true}
	r.current = current{Failure: f, firstCode: -1, certain: f.Status != 0 || len(f.Codes) > 0}
	for _, code := range f.Codes {
		r.noteCode(code)
	}
	r.run()
	r.Fault = cmp.Or(f.Fault, r.Fault)
	return r.Failure
}

func readFailures(text words.Text) []facts.Failure {
	r := reader{Text: text}
	r.run()
	return r.done
}

type reader struct {
	words.Text
	current
	done    []facts.Failure
	at      int  // the word being read
	single  bool // the text is one service's message, and no list of failures
	bullets bool // it is a list, with "*" before each failure
}

// current is the failure being read.
type current struct {
	facts.Failure
	start     int             // the word at which it starts
	body      int             // and the one at which the SDK's or the service's words do; wrappers wrote the rest
	firstCode int             // the word of its first code
	meaning   vendors.Meaning // of its last code that has a kind, or else of its first
	certain   bool            // a code or a status has been read from a format or a field
	closed    bool            // so has the end of an SDK's error
}

func (r *reader) run() {
	matches := findFormats(r.Flat, r.Vendor)
	consumed := 0 // the bytes that a format has read
	for ; r.at < len(r.Words)-1; r.at++ {
		if len(r.Codes) == 0 {
			r.firstCode = r.at
		}
		w := r.Words[r.at]
		for ; len(matches) > 0 && matches[0].start < max(w.End(), w.At+1); matches = matches[1:] {
			if m := matches[0]; m.start >= consumed && m.standsAt(w) && r.readFormat(m) {
				consumed = m.end
			}
		}
		if w.At >= consumed {
			r.readBullet()
			r.readField()
			r.readLooseCode()
		}
	}
	r.finish()
}

func (r *reader) vendor() *vendors.Tables { return vendors.For(r.Vendor) }

func (r *reader) noteCode(code string) {
	if m := r.vendor().Lookup(code); m.Kind != kind.Unknown || !r.meaning.Known() {
		r.meaning = m
	}
}

// isAnswered reports whether a service's answer has been read.
func (r *reader) isAnswered() bool { return r.Status >= 400 || r.meaning.Kind != kind.Unknown }

// readBullet reads hashicorp/go-multierror's "2 errors occurred: * a * b".
func (r *reader) readBullet() {
	switch {
	case r.Word(r.at) != "*":
	case r.Word(r.at-1) == "occurred" && r.Word(r.at-2) == "errors" && !r.certain:
		r.bullets = true
		r.startBody()
	case r.bullets:
		r.startFailure()
	}
}

// startBody notes that an SDK's own words start here. What looked like a code or
// a status before them was a wrapper's choice of words.
func (r *reader) startBody() {
	if r.certain {
		return
	}
	r.body, r.OtherStatus = r.at, 0
	if !r.meaning.IsEnvelope() { // one such as RequestError is the SDK's own
		r.Codes, r.Status, r.meaning = nil, 0, vendors.Meaning{}
	}
}

// startFailure ends the failure being read, and starts another here.
func (r *reader) startFailure() {
	if !r.single {
		r.finish()
		r.current = current{Failure: facts.Failure{Accepted: r.Accepted}, start: r.at, body: r.at}
	}
}

// finish ends the failure before the word being read, and reads the signs of how far its request came.
func (r *reader) finish() {
	var earlier facts.Fault                                                                        // one that stands before the SDK's own words, and so is another failure
	for _, found := range slices.Backward(r.vendor().SignSet.Find(r.Words[r.start:r.at+1], nil)) { // so that the first in the table wins
		sign, at := found.Value, r.start+found.Start
		if at <= r.firstCode || len(r.Codes) == 0 {
			r.Credentials, r.Accepted = r.Credentials || sign.Credentials, r.Accepted || sign.Accepted
		}
		if at >= r.body {
			r.Fault = cmp.Or(sign.Fault, r.Fault)
		} else {
			earlier = cmp.Or(sign.Fault, earlier)
		}
	}
	if earlier != facts.NoFault {
		r.done = append(r.done, facts.Failure{Fault: earlier, Accepted: r.Accepted, Message: r.Between(r.start, r.body)})
	}
	r.Message, r.Body = r.Between(r.start, r.at), r.Words[r.body:r.at+1]
	r.done = append(r.done, r.Failure)
}
