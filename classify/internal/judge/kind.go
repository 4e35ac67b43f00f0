package judge

import (
	"net/http"
	"regexp"
	"strconv"

	"github.com/cloudmut/cloudmut/classify/internal/facts"
	"github.com/cloudmut/cloudmut/classify/internal/kind"
	"github.com/cloudmut/cloudmut/classify/internal/vendors"
)

// kindRules are applied in order, so a later one may overrule an earlier. The Reason that each gives starts with its name in the docs.
var kindRules = []func(*state){byCode, byMissingReference, byStatus, byHiddenResource, byMessage, byDelay, byOverrulingPhrase, byFault, byOtherAbsence, byCredentials}

// suggest gives a provisional kind.
func (s *state) suggest(m vendors.Meaning, reason string) {
	if s.Kind, s.open, s.WrongState = m.Kind, m.Open, m.WrongState; m.Kind != kind.Unknown {
		s.Reason = reason
	}
}

func byCode(s *state) {
	if m := s.byCode; m.Listed {
		s.suggest(m, "code "+s.Code+" is in the "+m.Source+" table")
	} else if m.Known() {
		s.suggest(m, "code "+s.Code+" is of the family "+m.Source)
	}
}

// byMissingReference: had the resource itself been absent, the status would be 404.
func byMissingReference(s *state) {
	if s.Kind == kind.NotFound && !s.byCode.Listed && s.vendor.Answers404 && s.Status == http.StatusBadRequest {
		s.Kind, s.open = kind.Invalid, vendors.OnInvalid
		s.Reason = "missing reference: code " + s.Code + " with status 400 is about something that the request refers to"
	}
}

// byStatus lets the status speak where the codes have said little or nothing.
func byStatus(s *state) {
	status := s.Status
	if s.OtherStatus != 0 && s.OtherStatus != http.StatusNotFound && (status < 400 || status == http.StatusNotFound) {
		status = s.OtherStatus
	}
	if m := s.vendor.LookupStatus(status); s.open != 0 && s.yieldsTo(m, status) {
		s.suggest(m, "status "+strconv.Itoa(status))
	}
}

// yieldsTo reports whether what the codes say gives way to a status that means m.
func (s *state) yieldsTo(m vendors.Meaning, status int) bool {
	switch s.Kind {
	case kind.Unknown:
		saysLittle := m.Kind == kind.Unknown || m.Kind == kind.Invalid || m.Kind == kind.NotFound
		return s.open != vendors.OnConflict || !saysLittle
	case kind.Invalid:
		return s.Status == http.StatusTooManyRequests || s.Status == http.StatusUnauthorized
	case kind.Transient:
		guessed := !s.byCode.Listed && status > http.StatusBadRequest && status < http.StatusInternalServerError
		return guessed || status == http.StatusNotImplemented
	}
	return false
}

var createsOrLists = regexp.MustCompile(`^(Create|Launch|List)[A-Z]|^(POST|PUT|` + vendors.UnnamedCall + `)$`)

// byHiddenResource: a request that creates or lists does not need the resource to be there.
func byHiddenResource(s *state) {
	orDenied := s.byCode.OrDenied || s.vendor.LookupStatus(s.Status).OrDenied
	if s.Kind == kind.NotFound && orDenied && createsOrLists.MatchString(s.Operation) {
		s.Kind, s.open = kind.Denied, 0
		s.Reason = `hidden resource: "not found" in answer to ` + s.Operation + " is how " + s.Vendor + " denies access"
	}
}

// byDelay: a quota that comes back in a given time is a rate limit.
func byDelay(s *state) {
	if s.NoneRemaining && s.Status == http.StatusForbidden {
		s.Kind, s.Reason = kind.Throttled, "delay: a header says that no requests remain"
	}
	throttledFirst := s.Status == http.StatusTooManyRequests || s.byCode.Kind == kind.Throttled
	if s.Kind == kind.Quota && s.RetryAfter > 0 && throttledFirst {
		s.Kind, s.Reason = kind.Throttled, "delay: the limit lifts after "+s.RetryAfter.String()
	}
}

// byOtherAbsence: what is absent is the route, or something that a create refers to. Only a poll needs the new resource.
func byOtherAbsence(s *state) {
	if s.Kind == kind.NotFound && s.NoRoute {
		s.Kind, s.Reason = kind.Unknown, "route: the 404 is not the API's answer about the resource"
	} else if s.Kind == kind.NotFound && s.Create && !s.Accepted {
		s.Kind, s.Reason = kind.Invalid, "create: what is absent is something that the request refers to"
	}
}

func byFault(s *state) {
	if s.Fault != facts.NoFault && s.faultDecides() {
		s.Kind, s.Reason = s.Fault.Kind, "network: "+s.Fault.Name
	}
}

// faultDecides reports whether a failure below HTTP outranks what else was found.
func (s *state) faultDecides() bool {
	switch {
	case s.Kind == kind.NotFound && (s.Fault == facts.ContextEnded || s.Status == 0):
		return true
	case s.Status >= 400: // once a service has answered, a fault in its message is its own
		return false
	case s.Kind == kind.Unknown:
		return true
	case s.Fault == facts.ContextEnded:
		return len(s.Codes) == 0 && s.Kind != kind.Transient
	}
	return !s.byCode.Listed || s.open == vendors.OnUnknown || s.Kind == kind.Transient
}

// byCredentials: the identity service's "not found" is never about the caller's resource.
func byCredentials(s *state) {
	lasting := s.Kind.SettlesExistence() || s.Fault == facts.NoFault && (s.Kind == kind.Invalid || s.Kind == kind.Unknown)
	// EC2's metadata service is asked last, and does not answer outside EC2.
	noMetadata := s.Operation == "GetMetadata" && s.Fault != facts.NoFault && s.Fault != facts.ContextEnded
	if s.Credentials && (lasting || noMetadata) {
		s.Kind, s.Reason = kind.Denied, "credentials: none could be had"
	}
}
