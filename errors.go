package cloudmut

import (
	"fmt"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/tag"
)

// A Phase is a step of [Run]. Run never reports the zero Phase.
type Phase string

// The phases, in order. A failure to verify has the phase of the step that was ambiguous.
const (
	PhaseLock   Phase = "lock"
	PhaseReady  Phase = "ready"
	PhaseApply  Phase = "apply"
	PhaseAwait  Phase = "await"
	PhaseSettle Phase = "settle"
)

// An Error says where a mutation stopped. Whether the change may have been made
// is a question for [OutcomeOf]: an earlier attempt may have got further than Phase.
type Error struct {
	Name  string
	Phase Phase
	Err   error
}

func (e *Error) Error() string {
	name := "mutation"
	if e.Name != "" {
		name = tag.Quote(e.Name)
	}
	return outcome.AttachTag(fmt.Sprintf("%s failed at %s: %v", name, e.Phase, e.Err), e.Verdict())
}

// Unwrap returns Err.
func (e *Error) Unwrap() error { return e.Err }

// Verdict is that of Err. The text of Name does not affect it.
func (e *Error) Verdict() classify.Verdict { return classify.Of(e.Err) }
