package compare

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// A history is one run of a program: what the service saw, and what the callers were told.
type history struct {
	*Service

	noted sync.Mutex // guards calls and steps
	calls []call
	steps []call // of the forms that have an error of the library's
}

// A call is one of the client's, from its Begin to the end of its polling.
type call struct {
	step
	issued, answered, ended time.Duration
	until                   time.Duration // its deadline
	err                     error
	busy                    bool
}

func (h *history) noteCall(c call) {
	h.noted.Lock()
	defer h.noted.Unlock()
	h.calls = append(h.calls, c)
}

func (h *history) noteStep(st step, err error) {
	h.noted.Lock()
	defer h.noted.Unlock()
	h.steps = append(h.steps, call{step: st, err: err})
}

func where[T any](list []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(x T) bool { return !keep(x) })
}

func (h *history) requestsOf(id string) []request {
	return where(h.requests, func(r request) bool { return r.ID == id })
}

// ran returns the operations of a call, or of all the tries of a step, that the service carried out.
func (h *history) ran(id string) []*operation {
	return where(h.operations, func(op *operation) bool {
		return op.result != Busy && (op.ID == id || strings.HasPrefix(op.ID, id+"t"))
	})
}

func (h *history) made(id string) bool {
	return slices.ContainsFunc(h.ran(id), func(op *operation) bool { return op.result == OK })
}

func (h *history) was(id string, status Status) bool {
	return slices.ContainsFunc(h.requestsOf(id), func(r request) bool { return r.status == status })
}

// metAnother reports whether some other change kept c's parent busy between two times.
func (h *history) metAnother(c call, from, to time.Duration) bool {
	return c.Parent == Stuck || c.Parent != Free && from < h.Occupied || slices.ContainsFunc(h.operations, func(op *operation) bool {
		return op.ID != c.ID && op.result != Busy && ruleFor(op.Resource) == ruleFor(c.Resource) && op.from <= to && from <= op.to
	})
}

var statusNames = []string{"ok", "running", "absent", "busy", "throttled", "fault", "script failed"}

func (s Status) String() string { return statusNames[s] }

func (h *history) String() string {
	var b strings.Builder
	for _, r := range h.requests {
		fmt.Fprintf(&b, "%14v request %-10s %v action=%t version=%d: %v\n", r.at, r.ID, r.Resource, r.Action, r.Version, r.status)
	}
	for _, op := range where(h.operations, func(op *operation) bool { return op.result != Busy }) {
		fmt.Fprintf(&b, "%14v to %v ran %s: %v\n", op.from, op.to, op.ID, op.result)
	}
	for _, c := range h.calls {
		fmt.Fprintf(&b, "%14v to %v call %s form=%d deadline=%v: %.150q\n", c.issued, c.ended, c.ID, c.form, c.deadline, fmt.Sprint(c.err))
	}
	return b.String()
}
