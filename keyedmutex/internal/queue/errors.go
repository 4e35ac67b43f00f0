package queue

import (
	"fmt"
	"time"

	"github.com/cloudmut/cloudmut/internal/tag"
)

// A Refusal is Err, with the ticket that was in the way: see [Holder].
type Refusal struct {
	Err    error
	Holder Ticket
}

func (r *Refusal) Error() string {
	switch h := r.Holder; {
	case h.State == Cooling:
		return fmt.Sprintf("%v (cooling down for another %v at most)", r.Err, tag.Round(h.Left))
	case h.State == Held && !h.Since.IsZero():
		return fmt.Sprintf("%v (%s is in the way, and has held it since %s)", r.Err, h.Process(), h.Since.UTC().Format(time.RFC3339))
	default:
		return fmt.Sprintf("%v (%s is in the way)", r.Err, h.Process())
	}
}

// Unwrap returns Err.
func (r *Refusal) Unwrap() error { return r.Err }

// An Outage is a failure of a back end that a later claim may not meet. To package classify it is Transient.
type Outage struct{ Err error }

func (o *Outage) Error() string { return o.Err.Error() }

// Unwrap returns Err.
func (o *Outage) Unwrap() error { return o.Err }

// Process names the owner of t.
func (t Ticket) Process() string {
	if t.Host == "" {
		return fmt.Sprintf("process %d", t.PID)
	}
	return fmt.Sprintf("process %d on %s", t.PID, tag.Quote(t.Host))
}

// Describe is the State of the progress event of a claim that waits for t.
func (t Ticket) Describe() string {
	switch {
	case t.State == Cooling:
		return "cooling down"
	case t.Holder == "":
		return "held by " + t.Process()
	}
	return "held by " + tag.Quote(t.Holder) + " in " + t.Process()
}
