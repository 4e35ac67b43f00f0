package judge

import (
	"cmp"
	"net/http"
	"regexp"

	"github.com/cloudmut/cloudmut/classify/internal/kind"
	"github.com/cloudmut/cloudmut/classify/internal/vendors"
	"github.com/cloudmut/cloudmut/classify/internal/words"
)

// byMessage lets a phrase settle what code and status have left open.
func byMessage(s *state) { s.applyPhrases(s.openPhrases()) }

// byOverrulingPhrase: a state that lasts is never Busy, a wait of hours is no rate limit, and what has a state is there.
func byOverrulingPhrase(s *state) {
	open := vendors.Over(s.Kind)
	if s.WrongState {
		open |= vendors.OverWrongState
	}
	s.applyPhrases(open)
}

// applyPhrases takes the kind of the first phrase that counts. One for NotFound counts only if no other does.
func (s *state) applyPhrases(open vendors.On) {
	if open == 0 {
		return
	}
	provisional := s.Result
	counts := func(p *vendors.Phrases) bool { return p.On&open != 0 && (!p.NotOnUpdate || !s.Update) }
	for _, found := range s.vendor.PhraseSet.Find(s.Body, counts) {
		phrase := found.Value
		if isTakenBack(s.Body, found.Start, phrase.Kind) {
			continue
		}
		s.WrongState = phrase.WrongState
		s.Kind, s.Ambiguous, s.Reason = phrase.Kind, phrase.Ambiguous, `message says "`+found.Text(" ")+`"`
		if phrase.Kind == provisional.Kind {
			s.Reason = provisional.Reason
		}
		if phrase.Kind != kind.NotFound {
			return
		}
	}
}

var (
	namesOneResource = regexp.MustCompile(`^(Get|Describe|Delete|Deregister)([^a-z]|$)|^(GET|DELETE)$`)
	refersToOthers   = regexp.MustCompile(`^(Create|Run|Register|Attach|Associate)([^a-z]|$)`)
)

// openPhrases returns which phrases count.
func (s *state) openPhrases() vendors.On {
	open := s.open
	// With status 409 the resource's state is to blame, whatever the code is called.
	if s.Kind == kind.Invalid && open != 0 && s.Status == http.StatusConflict {
		open |= vendors.OnConflict
	}
	// The operation says whose absence a message can tell of, unless that quotes another request.
	if open&vendors.OnInvalid != 0 && s.OtherStatus == 0 && namesOneResource.MatchString(s.Operation) {
		open |= vendors.OnValidation
	}
	if refersToOthers.MatchString(s.Operation) {
		open &^= vendors.OnValidation
	}
	return open
}

var (
	negation = regexp.MustCompile(` (no( \S+){0,2}|(not|never|isn't)( \S+)?)$`)
	question = regexp.MustCompile(` (whether|if|unless|checking|ensure)( |$)`)
	relative = regexp.MustCompile(` (that|which) (is|are)$`)
)

// isTakenBack reports whether the words before message[at] take back a phrase of
// kind k, as in "no update is in progress" and "checking whether it already exists".
func isTakenBack(message []words.Word, at int, k kind.Kind) bool {
	clause := "" // the words before it, back to any punctuation
	for i := at; i > max(0, at-words.MaxGap) && !message[i].Follows(":=,;.!?|()[]{}<>-"); i-- {
		clause = " " + cmp.Or(message[i-1].Lower, "<name>") + clause
	}
	switch {
	case k == kind.Denied: // "connect: permission denied" is a firewall's answer to a dial
		return at > 0 && message[at-1].Lower == "connect"
	case k == kind.Invalid || k == kind.Quota:
		return false
	case k == kind.Propagating && relative.MatchString(clause+" "+message[at].Lower): // "the key that is attached" only says which key is meant
		return true
	}
	return negation.MatchString(clause) || k.SettlesExistence() && question.MatchString(clause)
}
