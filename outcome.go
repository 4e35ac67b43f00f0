package cloudmut

import (
	"strconv"

	"github.com/cloudmut/cloudmut/internal/outcome"
)

// An Outcome is what is known of a change. The values are in order: a later one got further.
type Outcome int

// The outcomes.
const (
	NotSent  Outcome = iota // nothing was sent: a lock, a queue or Ready failed
	Refused                 // the service said no, and changed nothing
	Failed                  // the operation ran and failed, and may have left a failed resource behind
	Unknown                 // it may have been made: read the resource before you send it again
	Accepted                // the service began the operation, and its end was not seen
	Made                    // the change is made
)

// String returns "not sent", "refused", "failed", "unknown", "accepted" or "made".
func (o Outcome) String() string {
	if o < NotSent || o > Made {
		return "outcome(" + strconv.Itoa(int(o)) + ")"
	}
	return outcome.Effect(o).String()
}

// OutcomeOf answers "was it made?" for an error from [Run], azure.Run, azure.Submit,
// retryable.DoVerified or a batch, wrapped or not. Nil is Made, and joined errors give the furthest.
//
// Any other error is Unknown. So is an SDK's own, which may come from a poll or from its
// retry after a 500, and so is one that was flattened with %v: ask classify.Of about that.
func OutcomeOf(err error) Outcome { return Outcome(outcome.EffectOf(err)) }
