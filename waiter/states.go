package waiter

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/internal/verdict"
)

// States says what a resource's states mean. They are compared in any letter
// case. It needs a Target, or OrNotFound.
type States[S ~string] struct {
	Target     []S
	Failed     []S  // these end the wait with ErrFailed, as Final
	Pending    []S  // empty: any other state is pending. Else an unlisted state is an error
	OrNotFound bool // NotFound is a target too
	// TrustAfter is for a resource that is slow to leave its old state. A Target
	// or Failed state, seen before any other, counts only once the wait is this
	// old. 0: it counts at once.
	TrustAfter time.Duration
}

// ForState polls refresh until the state is a Target. It returns the last value
// that it saw, with an error too.
//
// Errors from refresh are a poll's, as in [Until]. To say that the resource is
// missing, return a NotFound error: an empty state with a nil error is
// [ErrUnexpectedState].
func ForState[T any, S ~string](ctx context.Context, o Options, s States[S], refresh func(context.Context) (T, S, error)) (T, error) {
	var last T
	if refresh == nil {
		return last, tag.Misuse("waiter: refresh is nil")
	}
	if err := s.validate(); err != nil {
		return last, err
	}
	doubt := oldState{trustAfter: s.TrustAfter}
	err := wait(ctx, o, func(ctx context.Context, waited time.Duration) reading {
		switch value, state, err := refresh(ctx); {
		case err == nil:
			if state != "" {
				last = value
			}
			return doubt.weigh(s.read(state), waited)
		case s.OrNotFound && o.gone(ctx, err):
			return doubt.weigh(reading{outcome: reached, state: notFound}, waited)
		default:
			return reading{outcome: unread, err: err}
		}
	})
	return last, err
}

// notFound stands for the state of a resource that is not there.
const notFound = "not found"

func (o *Options) gone(ctx context.Context, err error) bool {
	return verdict.Judge(ctx, o.Rules, err).Kind == classify.NotFound
}

func (s *States[S]) validate() error {
	if len(s.Target) == 0 && !s.OrNotFound {
		return tag.Misuse("waiter: States.Target is empty; to wait for a deletion, set OrNotFound")
	}
	lists := [...][]S{s.Target, s.Failed, s.Pending}
	names := [...]string{"Target", "Failed", "Pending"}
	for i, list := range lists {
		if slices.Contains(list, "") {
			return tag.Misuse("waiter: States.%s has an empty state", names[i])
		}
	}
	for _, state := range s.Failed {
		if has(s.Target, state) {
			return tag.Misuse("waiter: States.Target and Failed both have %s", tag.Quote(string(state)))
		}
	}
	return nil
}

func (s *States[S]) read(state S) reading {
	r := reading{outcome: pending, state: string(state)}
	switch {
	case state == "":
		r.outcome, r.err = unexpected, fmt.Errorf("%w: refresh returned no state and no error", ErrUnexpectedState)
	case has(s.Target, state):
		r.outcome = reached
	case has(s.Failed, state):
		r.outcome = failed
	case len(s.Pending) > 0 && !has(s.Pending, state):
		r.outcome, r.err = unexpected, ErrUnexpectedState
	}
	return r
}

func has[S ~string](list []S, state S) bool {
	return slices.ContainsFunc(list, func(s S) bool { return strings.EqualFold(string(s), string(state)) })
}

// oldState doubts the first state of a wait, which may be from before the change.
type oldState struct {
	trustAfter time.Duration
	first      string
	moved      bool
}

func (d *oldState) weigh(r reading, waited time.Duration) reading {
	if d.first == "" {
		d.first = r.state
	}
	d.moved = d.moved || !strings.EqualFold(r.state, d.first)
	if !d.moved && waited < d.trustAfter && (r.outcome == reached || r.outcome == failed) {
		r.outcome, r.trustedAt = doubted, d.trustAfter
	}
	return r
}
