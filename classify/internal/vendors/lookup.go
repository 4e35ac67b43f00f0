package vendors

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/cloudmut/cloudmut/classify/internal/kind"
	"github.com/cloudmut/cloudmut/classify/internal/words"
)

// MaxCode is the length of the longest code that is looked up.
const MaxCode = 128

// Tables are all that count in one vendor's errors.
type Tables struct {
	*Vendor
	PhraseSet words.Set[Phrases]
	SignSet   words.Set[Sign]
	codes     map[string]Meaning
	families  words.Set[Meaning]
}

var tables sync.Map // of *Tables, by the vendor's name

// For returns the tables of the vendor with that name. For "" and for a shared
// one they are those of a Vendor with no name, in whose errors every vendor's count.
func For(name string) *Tables {
	t, ok := tables.Load(name)
	if !ok {
		v := &Vendor{}
		if i := slices.IndexFunc(All, func(v *Vendor) bool { return v.Name == name && !v.Shared }); i >= 0 {
			v = All[i]
		}
		t, _ = tables.LoadOrStore(name, newTables(v))
	}
	return t.(*Tables)
}

func newTables(v *Vendor) *Tables {
	t := &Tables{Vendor: v, codes: map[string]Meaning{}}
	counts := func(owner *Vendor, local bool) bool { return owner == v || owner.Shared || v.Name == "" && !local }
	for _, owner := range slices.Concat([]*Vendor{v}, shared, All) {
		for _, group := range owner.Codes {
			if m := group.Meaning; counts(owner, m.local) {
				m.Source, m.Listed = owner.Name, true
				for code := range strings.FieldsSeq(group.List) {
					t.codes[keyOf(code)] = cmp.Or(t.codes[keyOf(code)], m)
				}
			}
		}
	}
	for _, owner := range All {
		for _, sign := range owner.Signs {
			t.SignSet.Add(sign, classes, sign.Patterns)
		}
		for _, family := range owner.Families {
			if counts(owner, true) {
				t.families.Add(family.Meaning, classes, family.Patterns)
			}
		}
		for _, group := range owner.Phrases {
			if group.Kind == kind.Busy && !group.WrongState {
				group.On |= OverWrongState
			}
			if counts(owner, group.Local) {
				t.PhraseSet.Add(group, classes, group.Patterns)
			}
		}
	}
	return t
}

// Lookup returns what code means: by a table, or else by its family.
func (t *Tables) Lookup(code string) Meaning {
	if len(code) > MaxCode {
		return Meaning{}
	}
	m, listed := t.codes[keyOf(code)]
	if listed {
		return m
	}
	if found := t.families.Find(words.OfCode(stem(code)), nil); len(found) > 0 {
		m = *found[0].Value
		m.Source = found[0].Text("")
	}
	return m
}

// LookupStatus returns what an HTTP status means.
func (t *Tables) LookupStatus(status int) Meaning {
	return cmp.Or(t.Statuses[status], common.Statuses[status], envelope)
}

// BareCode drops the namespace that EC2 and CloudTrail put before a code.
func BareCode(code string) string {
	return strings.TrimPrefix(strings.TrimPrefix(code, "Server."), "Client.")
}

func stem(code string) string {
	code = BareCode(code)
	s := strings.TrimSuffix(strings.TrimSuffix(code, "Exception"), "Fault")
	if slices.Contains([]string{"", "Client", "Server", "Service"}, s) {
		return code
	}
	return s
}

var punctuation = strings.NewReplacer(".", "", "_", "", "-", "", " ", "")

func keyOf(code string) string { return punctuation.Replace(strings.ToLower(stem(code))) }
