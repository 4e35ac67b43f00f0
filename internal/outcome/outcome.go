// Package outcome owns the answer to "was the change made?".
//
// Each step of a change returns a [Result]: its error, and its [Effect]. Where
// the error leaves the library, [Result.Verdict] turns the two into the verdict
// by the table in this file. docs/concepts.md shows the same table.
package outcome

import (
	"github.com/cloudmut/cloudmut/classify"
)

// An Effect is what is known of what a step did to the cloud. The effect of
// several steps is the greatest of theirs.
type Effect int

// The effects, from least to greatest.
const (
	NotSent  Effect = iota // nothing was sent
	Refused                // the service said no
	Failed                 // the operation ran and failed
	Unknown                // the request may have taken effect
	Accepted               // the service began the operation, and its end was not seen
	Made                   // the change is made
)

// A kindRule says how much of an error's kind the caller gets.
type kindRule int

const (
	keepKind    kindRule = iota
	noExistence          // NotFound and Exists become Unknown: the error is about some other request
	noKind               // every kind becomes Unknown: the error says nothing of the change
)

var table = [...]struct {
	name             string
	kind             kindRule
	ambiguous, final bool
	cooldown         bool // the parent resource may have been busy with the change
}{
	NotSent:  {name: "not sent", kind: noExistence},
	Refused:  {name: "refused"},
	Failed:   {name: "failed", cooldown: true},
	Unknown:  {name: "unknown", ambiguous: true, cooldown: true},
	Accepted: {name: "accepted", kind: noKind, ambiguous: true, final: true, cooldown: true},
	Made:     {name: "made", kind: noKind, ambiguous: true, final: true, cooldown: true},
}

// String is the State of a progress.Finished event, so these words do not change.
func (e Effect) String() string { return table[e].name }

// A Result is how a step, or a whole change, ended. It succeeded if Err is nil.
type Result struct {
	Effect Effect
	Err    error
	// Judged is what Err says by itself, by classify and the caller's rules.
	// It decides whether a step is tried again.
	Judged classify.Verdict
	// Unclear says that Effect is only the safest guess, because Err is of no
	// known kind, or is Final for a reason that is not known.
	Unclear bool
	// Partial says that one part of the step was made, and another was refused or
	// failed. So it did not succeed, and sending it again would make that part twice.
	Partial bool
}

// New returns the Result of a step that knows its own effect.
func New(effect Effect, err error) Result {
	return Result{Effect: effect, Err: err, Judged: classify.Of(err)}
}

// Verdict is the verdict that the caller gets.
func (r Result) Verdict() classify.Verdict {
	row := table[r.Effect]
	if row.kind == noExistence {
		r = r.WithoutExistence()
	}
	v := r.Judged
	if row.kind == noKind {
		v.Kind, v.RetryAfter = classify.Unknown, 0
		v.Reason = "the change was " + row.name + ", and this error came after that"
	}
	v.Ambiguous, v.Final = row.ambiguous, v.Final || row.final
	return v
}

// ToError returns Err with r's Verdict. An error that has that verdict already is returned as it is.
func (r Result) ToError() error { return Ensure(r.Err, r.Verdict()) }

// NeedsCooldown reports whether the parent resource may have been busy with the change.
func (r Result) NeedsCooldown() bool { return table[r.Effect].cooldown || r.Unclear }

// NotMade reports whether it is certain that no part of the change was made.
func (r Result) NotMade() bool { return r.Effect <= Failed && !r.Unclear }

// After returns r as the end of a change whose earlier steps had the effect earlier.
func (r Result) After(earlier Effect) Result {
	if r.Effect == NotSent {
		r = r.WithoutExistence()
	}
	r.Effect = max(r.Effect, earlier)
	return r
}

// GaveUp returns r as the end of a retry loop that ran out of attempts or time. It is Final.
func (r Result) GaveUp() Result {
	r.Judged.Final = true
	return r
}

// LeftBehind returns r for an operation whose resource is in a failed state.
// That resource exists, so the change must not simply be sent again.
func (r Result) LeftBehind() Result {
	r = r.WithoutExistence()
	r.Unclear, r.Judged.Final, r.Judged.Reason = true, true, "the resource is in a Failed state"
	return r
}

// WithoutExistence downgrades NotFound and Exists to Unknown. Callers act on
// those two, so they must not get them about a resource that may not be theirs.
func (r Result) WithoutExistence() Result {
	if v := &r.Judged; v.Kind == classify.NotFound || v.Kind == classify.Exists {
		v.Kind, v.Reason = classify.Unknown, "not known to be about the caller's own resource: "+v.Reason
	}
	return r
}

// LeaseLost returns r for a change whose lease was lost, with the error err.
// Another holder may have made changes too, so even a success is not confirmed.
func (r Result) LeaseLost(err error) Result {
	lost := Result{Effect: r.Effect, Err: err, Judged: classify.Verdict{Reason: "the lease was lost"}}
	if r.NeedsCooldown() {
		lost.Effect, lost.Judged.Final = Unknown, true
	}
	return lost
}
