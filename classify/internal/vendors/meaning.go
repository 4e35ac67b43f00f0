package vendors

import "github.com/cloudmut/cloudmut/classify/internal/kind"

// A Meaning is the provisional kind that a code or a status gives.
type Meaning struct {
	Kind kind.Kind
	// Open selects the phrases that may overrule Kind: those whose On shares a bit with it.
	Open On
	// Unclear says that the code does not tell whether the request took effect, though it is not Transient.
	Unclear bool
	// OrDenied says that a NotFound is also the answer to a caller who may not see the resource.
	OrDenied bool
	// WrongState says that a Busy tells only of a wrong state, which may be one that lasts.
	WrongState bool

	local bool

	// These are set by Lookup.
	Source string // the vendor that lists the code, or its words that a family knows; "" if it is not known
	Listed bool
}

// Known reports whether a table or a family has the code.
func (m Meaning) Known() bool { return m.Source != "" }

// Decides reports whether the code leaves nothing to the message.
func (m Meaning) Decides() bool { return m.Known() && m.Open == 0 }

// IsEnvelope reports whether the code only says that something failed.
func (m Meaning) IsEnvelope() bool { return m.Open == OnUnknown }

// On is a set of provisional results.
type On uint32

// One for each kind, and some for results that need phrases of their own.
const (
	OnUnknown     On = 1 << kind.Unknown
	OnBusy        On = 1 << kind.Busy
	OnThrottled   On = 1 << kind.Throttled
	OnTransient   On = 1 << kind.Transient
	OnPropagating On = 1 << kind.Propagating
	OnOutdated    On = 1 << kind.Outdated
	OnNotFound    On = 1 << kind.NotFound
	OnExists      On = 1 << kind.Exists
	OnDenied      On = 1 << kind.Denied
	OnQuota       On = 1 << kind.Quota
	OnInvalid     On = 1 << kind.Invalid
	OnStatusAlone On = 1 << 25 // a 429 or a 500 that no code bears out: some services send those for much else
	OnInterrupted On = 1 << 26 // the caller stopped waiting: no phrase counts, and no code inside settles the outcome
	OnRate        On = 1 << 27 // a code for a rate limit, which Google gives to some lasting caps too
	OnExhausted   On = 1 << 28 // gRPC's one code for rate limits, quotas and stock-outs
	OnCatchAll    On = 1 << 29 // a 500 from a service that answers mistakes with it too
	OnConflict    On = 1 << 30 // the resource's state is to blame, and may or may not pass
	OnValidation  On = 1 << 31 // a refusal that may be about an absent resource

	OnVague   = OnUnknown | OnInvalid | OnConflict | OnCatchAll
	OnRefusal = OnVague | OnBusy | OnPropagating | OnOutdated | OnDenied | OnQuota | OnThrottled
	OnAny     = OnRefusal | OnTransient
)

// These are for a second look at the message, once there is a kind. A phrase
// that has one of them overrules any code, status or other phrase.
const (
	OverBusy        On = OnBusy << overShift
	OverThrottled   On = OnThrottled << overShift
	OverPropagating On = OnPropagating << overShift
	OverNotFound    On = OnNotFound << overShift
	OverWrongState  On = 1 << 24 // a Busy that is WrongState

	overShift = 12
)

// Over selects the phrases that overrule k, whatever gave it.
func Over(k kind.Kind) On {
	return 1 << k << overShift & (OverBusy | OverThrottled | OverPropagating | OverNotFound)
}

// decides is the meaning of a code that needs no message.
func decides(k kind.Kind) Meaning { return Meaning{Kind: k} }

// suggests is the meaning of a code that services use for several things.
func suggests(k kind.Kind) Meaning { return Meaning{Kind: k, Open: 1 << k} }

// conflict is the meaning of a code that blames the resource's state. It is k unless the message says more.
func conflict(k kind.Kind) Meaning { return Meaning{Kind: k, Open: OnConflict} }

// local is m for codes, such as numbers, that count only in an error that is known to be this vendor's.
func local(m Meaning) Meaning {
	m.local = true
	return m
}

var (
	// envelope is the meaning of a code that only says that something failed.
	envelope = suggests(kind.Unknown)
	// unclear is that of one that does not even say whether the request took effect.
	unclear = Meaning{Open: OnUnknown, Unclear: true}
	// wrongState is that of one that blames the resource's state, and does not say that it will pass.
	wrongState = Meaning{Kind: kind.Busy, Open: OnBusy, WrongState: true}
	// validation is that of the codes with which some services also report an absent resource.
	validation = Meaning{Kind: kind.Invalid, Open: OnInvalid | OnValidation}
	// catchAll is that of a status 500, or a code, with which a service answers mistakes too.
	catchAll = Meaning{Kind: kind.Transient, Open: OnTransient | OnCatchAll}
)
