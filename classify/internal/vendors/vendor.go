package vendors

import (
	"github.com/cloudmut/cloudmut/classify/internal/facts"
	"github.com/cloudmut/cloudmut/classify/internal/kind"
)

// A Vendor describes one vendor's errors. A comment on each table names its source.
//
// Where an error shows its vendor, that vendor's tables are tried first, then the
// shared ones, and no others. Where it does not, all tables are tried.
type Vendor struct {
	Name string
	// Shared is for a protocol or a convention. Its tables count for every vendor,
	// and an error in its format may carry any vendor's.
	Shared bool

	Types   []Type   // how its SDKs' errors are read by type
	Formats []Format // and by text; those of the role Detail come last
	Signs   []Sign

	Codes    []Codes
	Families []Family        // for codes that are not listed; only where the vendor is known
	Statuses map[int]Meaning // that it uses in a way of its own
	Phrases  []Phrases

	// Answers404 says that an absent resource always gets status 404. An unlisted
	// code such as SubnetNotFound with status 400 is then about something else.
	Answers404 bool
}

// A Type reads an SDK's error type. If err is of that type, it adds its facts to f and
// returns the error to read next, if any. Make one with byFields or byMethods.
type Type func(err error, f *facts.Failure) (next error, ok bool)

// A Format is a piece of text that an SDK writes. Fields that many write alike,
// such as `StatusCode: 404` and `"code": "X"`, are read without one.
type Format struct {
	Role Role
	// Pattern is a regular expression for the text on one line, with single spaces.
	// Quotes may still have backslashes before them. Its groups named code, status,
	// id, operation, attempts and delay (in seconds) are read. What it matches is
	// searched for no other code or status, so it should leave out the message.
	// A match in a name or in the middle of a word does not count. It has to start
	// with a literal, since searching is slow without one.
	Pattern string
	// Listed says that a match counts only if its code is in the vendor's own table.
	Listed bool
	// Read adds what the groups cannot, before they are added. match is as from FindStringSubmatch.
	Read func(match []string, f *facts.Failure)
}

// A Role says where in an error a Format stands.
type Role uint8

// The roles. All but Detail show whose error it is.
const (
	Start  Role = iota // the SDK's words start here: what came before is a wrapper's, or another failure
	Part               // anywhere; ignored in an error that is known to be another vendor's
	End                // as Part, and a code after it starts another failure
	Detail             // only in an error that is known to be this vendor's, and no part of its message
)

// A Sign is wording that tells how far a request came. Signs count in any vendor's
// errors. Of several faults, the first in the table wins.
type Sign struct {
	Fault       facts.Fault
	Credentials bool // as in facts.Failure
	Accepted    bool
	Patterns    []string // see words.Set
}

// Codes gives one meaning to codes, which are separated by white space. Letter
// case, punctuation and a last "Exception" or "Fault" do not matter.
type Codes struct {
	Meaning Meaning
	List    string
}

// A Family gives a meaning to the codes that have certain words in them. The first that matches wins.
type Family struct {
	Meaning  Meaning
	Patterns []string // see words.Set
}

// Phrases give a kind to messages. The first that matches, and counts on what
// the code and the status say, wins. Those for NotFound are tried after all others.
type Phrases struct {
	Kind        kind.Kind
	On          On
	Local       bool     // only in an error that is known to be this vendor's
	Ambiguous   bool     // the request may have taken effect
	WrongState  bool     // as in Meaning. Any other phrase for Busy shows that a wrong state will pass
	NotOnUpdate bool     // not in answer to a PUT or a PATCH
	Patterns    []string // see words.Set, and classes in classes.go
}
