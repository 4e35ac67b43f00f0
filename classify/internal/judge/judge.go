// Package judge turns the facts of a failure into a kind, by the rules in kind.go,
// and then says whether the request may have taken effect, by those in ambiguous.go.
package judge

import (
	"slices"

	"github.com/cloudmut/cloudmut/classify/internal/facts"
	"github.com/cloudmut/cloudmut/classify/internal/kind"
	"github.com/cloudmut/cloudmut/classify/internal/vendors"
)

// A Result is what the rules make of a failure. Most of its fields are those of classify.Verdict.
type Result struct {
	Kind      kind.Kind
	Code      string
	Ambiguous bool
	Reason    string

	WrongState bool // as in tag.Details
}

// A state is a failure, and what the rules have made of it so far.
type state struct {
	facts.Failure
	Result
	vendor   *vendors.Tables
	meanings []vendors.Meaning // of Codes
	byCode   vendors.Meaning   // of Code
	open     vendors.On        // which phrases may overrule Kind
}

// Failure judges one failure.
func Failure(f facts.Failure) Result {
	s := &state{Failure: f, Result: Result{Reason: "not recognised"}, vendor: vendors.For(f.Vendor), open: vendors.OnUnknown}
	for i, code := range f.Codes {
		m := s.vendor.Lookup(code)
		s.meanings = append(s.meanings, m)
		if i == 0 || outranks(m, s.byCode) {
			s.Code, s.byCode = code, m
		}
	}
	for _, rule := range kindRules {
		rule(s)
	}
	s.Ambiguous = s.isAmbiguous()
	s.WrongState = s.WrongState && s.Kind == kind.Busy && !s.isBusyByCodeOrStatus()
	return s.Result
}

func (s *state) isBusyByCodeOrStatus() bool {
	isBusy := func(m vendors.Meaning) bool { return m.Kind == kind.Busy && !m.WrongState }
	return isBusy(s.vendor.LookupStatus(s.Status)) || slices.ContainsFunc(s.meanings, isBusy)
}

// outranks reports whether a code says more than one that stands outside it.
func outranks(inner, outer vendors.Meaning) bool {
	switch {
	case inner.Kind == kind.Unknown:
		return outer.Kind == kind.Unknown && inner.Open == vendors.OnConflict
	case outer.Kind == kind.Unknown:
		return true
	case inner.Kind.SettlesExistence():
		// Under a fault or a denial, it is about something that the service needed.
		return outer.Kind == inner.Kind || outer.Kind == kind.Invalid && !outer.Decides()
	case inner.Decides():
		return true
	case outer.Kind.SettlesExistence():
		return inner.Kind != kind.Invalid || outer.Kind == kind.NotFound && inner.Listed
	case outer.Decides():
		return false
	}
	return inner.Kind != kind.Invalid || slices.Contains([]kind.Kind{kind.Invalid, kind.Transient, kind.Outdated}, outer.Kind)
}
