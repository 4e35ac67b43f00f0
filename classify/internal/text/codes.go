package text

import (
	"regexp"
	"strings"

	"github.com/cloudmut/cloudmut/classify/internal/kind"
	"github.com/cloudmut/cloudmut/classify/internal/vendors"
	"github.com/cloudmut/cloudmut/classify/internal/words"
)

var (
	looseCode    = regexp.MustCompile(`^[A-Z][\w.]{2,127}$`)
	beforeCode   = regexp.MustCompile(`^(\*|error|failed|[0-9]{1,3})$`)
	fieldName    = regexp.MustCompile(`(?i)(id|name|code|message_?|metadata|status|time|after|arn|url|details|^rawerror|^innererror|^additionalinfo)$`)
	notFieldName = regexp.MustCompile(`(?i)^invalid|^duplicate|(in|not)valid$`)
	functionName = regexp.MustCompile(`^(Get|List|Describe|Read|Find|Check|Is|Has|Wait|Ensure|Handle|Ignore|Verify|Test|Create|Put|Remove|Retry|Validate)[^a-z]`)
)

// isCompound reports whether code is made of several words.
func isCompound(code string) bool { return len(words.OfCode(code)) > 2 }

func isException(code string) bool {
	return strings.HasSuffix(code, "Exception") || strings.HasSuffix(code, "Fault")
}

// isDistinctive reports whether a code with the meaning m is unlikely to be a name.
func isDistinctive(code string, m vendors.Meaning) bool {
	return m.Listed && isCompound(code) || m.Known() && isException(code)
}

func (r *reader) addCode(code string) {
	r.AddCode(code)
	r.noteCode(code)
}

// startsAnother reports whether a code cannot belong to the failure being read: it
// follows the error's end, or is another vendor's and would be hidden by a NotFound.
func (r *reader) startsAnother(code string) bool {
	if r.closed && r.Word(r.at-1) != "by" { // aws-sdk-go's "caused by:"
		return true
	}
	return r.meaning.Kind.SettlesExistence() && !r.vendor().Lookup(code).Listed && vendors.For("").Lookup(code).Listed
}

// readLooseCode reads the word if it is a code with no key before it, as in
// aws-sdk-go's "Throttling: Rate exceeded". A name can stand in the same place,
// so the less a word's place says, the better the word has to be known.
func (r *reader) readLooseCode() {
	w, next := r.Words[r.at], r.Words[r.at+1]
	enclosed := w.Follows("([") && next.Follows(")]")
	leading := next.FollowsColon() && !enclosed
	inPlace := w.Before != ":" && (leading || enclosed || r.at == len(r.Words)-2)
	repeated := len(r.Codes) > 0 && r.Codes[len(r.Codes)-1] == w.Raw
	if !inPlace || repeated || w.Name || !looseCode.MatchString(w.Raw) {
		return
	}
	switch m := r.vendor().Lookup(w.Raw); {
	case leading && r.isLeadingCode(w, m):
		if r.startsAnother(w.Raw) {
			r.startFailure()
		}
		if m.Known() && !r.certain && r.meaning.Kind == kind.Unknown {
			r.body = r.at
		}
		r.addCode(w.Raw)
	case !leading && r.isLoneCode(w, m, enclosed):
		r.addCode(w.Raw)
	}
}

// isLeadingCode judges a word that a colon follows.
func (r *reader) isLeadingCode(w words.Word, m vendors.Meaning) bool {
	startsClause := w.First || w.Follows(":=[{(") || beforeCode.MatchString(r.Word(r.at-1))
	switch {
	case r.closed:
		return m.Listed || isException(w.Raw) || m.Known() && isCompound(w.Raw)
	case r.startsAnother(w.Raw):
		return isCompound(w.Raw)
	case r.isInMessage():
		return isDistinctive(w.Raw, m) && !m.Kind.SettlesExistence()
	case startsClause:
		isName := functionName.MatchString(w.Raw) || fieldName.MatchString(w.Raw) && !notFieldName.MatchString(w.Raw)
		return m.Listed || isException(w.Raw) || isCompound(w.Raw) && !isName
	case r.Words[min(r.at+2, len(r.Words)-1)].FollowsColon(): // "role AccessDenied: ValidationError: …"
		return false
	}
	return isException(w.Raw) || isDistinctive(w.Raw, m) && !m.Kind.SettlesExistence()
}

// isLoneCode judges a word that ends the text or is in brackets, where the vendors' command-line tools put a code.
func (r *reader) isLoneCode(w words.Word, m vendors.Meaning, enclosed bool) bool {
	switch {
	case enclosed && r.isInMessage():
		return false
	case !w.First && !w.Follows(":=") && (!enclosed || r.Word(r.at-1) != "error"): // kubectl's "… (Unauthorized)"
		return enclosed && r.at == len(r.Words)-2 && m.Listed && !m.Kind.SettlesExistence()
	case len(r.Codes) > 0: // go-azure-sdk ends with the inner error's code
		return !r.single && !r.meaning.Decides() && isDistinctive(w.Raw, m) && m.Kind != kind.NotFound
	case enclosed, r.Word(r.at-1) == "error", r.Word(r.at-1) == "err":
		return m.Known() && isCompound(w.Raw) || m.Listed && enclosed
	}
	return !r.certain && (isDistinctive(w.Raw, m) || m.Listed && w.First)
}

func (r *reader) isInMessage() bool { return len(r.Codes) > 0 && r.isAnswered() }
