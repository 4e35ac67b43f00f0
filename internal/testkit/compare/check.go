package compare

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cloudmut/cloudmut/classify"
)

// A comparison is the two runs of a program.
type comparison struct {
	*program
	without, with *history
}

// check returns the promises that the run with the interceptor has broken.
func check(p *program, without, with *history) (broken []string) {
	c := comparison{p, without, with}
	note := func(id, promise string) {
		if promise != "" {
			broken = append(broken, id+": "+promise)
		}
	}
	for _, one := range where(with.calls, c.isSentByItsCaller) {
		for _, promise := range []func(call) string{c.madeOnce, c.noLostUpdate, c.noNewFailure, c.ownResult, c.notDelayed, c.boundedRefusal} {
			note(one.ID, promise(one))
		}
	}
	for _, st := range where(with.steps, c.isSentByItsCaller) {
		note(st.ID, c.trueOutcome(st))
	}
	note("all", c.sameTraffic())
	return broken
}

// isSentByItsCaller is false for a request whose operation fails in a batch. That batch is halved and sent again, with or without an interceptor.
func (c comparison) isSentByItsCaller(one call) bool {
	return one.form != inBatch || c.fateOf(one.Change) != failsItself
}

// isShort reports whether the call may have had too little time to wait for anything.
func (c comparison) isShort(one call) bool {
	return one.deadline > 0 || c.timeout > 0 || one.until-one.ended < time.Minute
}

func (c comparison) takesKey(one call) bool { return c.TakesKeys && one.Parent == Listed }

// wasRead reports whether the call may be a write-back for all that an interceptor can know: an SDK's last GET is a read too.
func (c comparison) wasRead(one call) bool {
	return one.form == writeBack || c.TakesKeys && strings.HasPrefix(one.Name, "common")
}

// madeOnce is promise 1. A PUT that is repeated after a fault is its exception.
func (c comparison) madeOnce(one call) string {
	if n := len(c.with.ran(one.ID)); n > 1 && (one.Action || !c.with.was(one.ID, Fault)) {
		return fmt.Sprintf("1: it ran %d times", n)
	}
	return ""
}

// noLostUpdate is promise 2.
func (c comparison) noLostUpdate(one call) string {
	ran := c.with.ran(one.ID)
	if one.form != writeBack || len(ran) == 0 || ran[0].result != OK || ran[0].replaced == one.Version {
		return ""
	}
	due := one.issued + c.Latency/2
	first := c.with.requestsOf(one.ID)[0]
	wouldBeRefused := first.at > due && c.with.metAnother(one, due, due)
	if wouldBeRefused || first.status == Busy || first.status == Throttled && !c.RepeatsThrottled {
		return fmt.Sprintf("2: it read version %d, and wrote over version %d", one.Version, ran[0].replaced)
	}
	return ""
}

// noNewFailure is promise 3, and the cure: a call that has the time, and meets only refusals, succeeds.
func (c comparison) noNewFailure(one call) string {
	if one.err == nil || one.Parent == Stuck || c.fateOf(one.Change) == failsItself {
		return ""
	}
	const lag = 11 * time.Second // with which the end of an operation is seen
	met := c.with.metAnother(one, one.issued-lag, one.ended) || c.Throttled > 0 && (one.issued < c.Throttled || c.throttles)
	faulted := c.with.was(one.ID, Fault)
	switch {
	case met && (c.isShort(one) || faulted || c.wasRead(one) || one.form == inRun):
		return "" // it met another change, and it is not for the interceptor to wait that out
	case c.Blocks && one.deadline > 0 && c.with.made(one.ID) && (one.form == beginMany || c.timeout > 0 || c.sawEndNearDeadline(one, lag)):
		return "" // the SDK's own polls begin only after the wait for this operation, and for the later ones
	case met && c.FailsLate && !c.Blocks && !c.takesKey(one):
		return "" // its operation is the caller's
	case faulted && (one.Action && c.TakesKeys || one.form == inRun || one.form == inBatch):
		return "" // a change that may have been made is not repeated blindly
	}
	for _, before := range c.without.calls {
		// Where Begin blocks, an earlier call can use up a deadline that the two share.
		if before.ID == one.ID && before.err == nil && c.without.made(one.ID) && one.until-one.issued >= before.until-before.issued {
			return fmt.Sprintf("3: it succeeded without, and now fails: %v", one.err)
		}
	}
	if !faulted && !c.isShort(one) && one.ended-one.issued < 10*time.Minute { // the shortest window for Busy
		return fmt.Sprintf("it is not cured: %v", one.err)
	}
	return ""
}

// sawEndNearDeadline reports whether the call had less than lag left when polls, whose pauses are a quarter of the wait, saw its operation end.
func (c comparison) sawEndNearDeadline(one call, lag time.Duration) bool {
	op := c.with.ran(one.ID)[0]
	return one.until-op.to < lag+(op.to-op.from)/4
}

// ownResult is the rest of promise 3.
func (c comparison) ownResult(one call) string {
	made := c.with.made(one.ID)
	if made == (one.err == nil) || made && (c.isShort(one) || c.with.was(one.ID, Fault)) || c.mayBeMisled(one) {
		return ""
	}
	return fmt.Sprintf("3: made is %t, but the caller was told %v", made, one.err)
}

// mayBeMisled reports whether another write followed the call's at once, or from another process.
// That misleads an SDK that polls the resource, with or without the interceptor.
func (c comparison) mayBeMisled(one call) bool {
	ran := c.with.ran(one.ID)
	return len(ran) > 0 && slices.ContainsFunc(c.with.calls, func(next call) bool {
		after := c.with.ran(next.ID)
		if next.Resource != one.Resource || len(after) == 0 {
			return false
		}
		notHeldBack := after[0].from == next.issued+c.Latency/2 || next.process != one.process
		return notHeldBack && ran[0].to <= after[0].from && after[0].from <= one.ended
	})
}

// notDelayed is promise 4, for one call.
func (c comparison) notDelayed(one call) string {
	requests := c.with.requestsOf(one.ID)
	if c.takesKey(one) || c.throttles && c.Throttled > 0 || one.until <= one.issued {
		return ""
	}
	if len(requests) == 0 || requests[0].at != one.issued+c.Latency/2 {
		return fmt.Sprintf("4: it was issued at %v, and not sent at once", one.issued)
	}
	return ""
}

// sameTraffic is promise 4, for a program of which the service refuses nothing.
func (c comparison) sameTraffic() string {
	traffic := func(h *history) (all []string) {
		for _, r := range h.requests {
			all = append(all, fmt.Sprint(r.ID, r.at))
		}
		return slices.Sorted(slices.Values(all))
	}
	exempt := c.Blocks || slices.ContainsFunc(c.without.requests, func(r request) bool { return r.status != OK }) ||
		slices.ContainsFunc(c.without.calls, func(one call) bool { return c.takesKey(one) || one.form == inBatch || one.form == inRun })
	if without, with := traffic(c.without), traffic(c.with); !exempt && !slices.Equal(without, with) {
		return fmt.Sprintf("4: nothing was refused, and the changes went from %v to %v", without, with)
	}
	return ""
}

// boundedRefusal is promise 5.
func (c comparison) boundedRefusal(one call) string {
	requests := c.with.requestsOf(one.ID)
	switch {
	case one.Parent != Stuck || len(requests) == 0 || requests[len(requests)-1].status != Busy:
	case one.answered-one.issued > c.Patience:
		return fmt.Sprintf("5: it took %v", one.answered-one.issued)
	case !one.busy && !c.with.was(one.ID, Fault) && !c.FailsLate && requests[0].at+time.Duration(1+c.BusyRepeats)*c.Latency < one.until:
		return fmt.Sprintf("5: the caller did not get the service's refusal, but %v", one.err)
	}
	return ""
}

// trueOutcome checks the error of a Run or a batch, which the interceptor informs.
func (c comparison) trueOutcome(st call) string {
	ran := c.with.ran(st.ID)
	made := len(where(ran, func(op *operation) bool { return op.result == OK }))
	misled := c.Subject.Operations && slices.ContainsFunc(c.with.calls, func(try call) bool { return strings.HasPrefix(try.ID, st.ID) && c.mayBeMisled(try) })
	switch v := classify.Of(st.err); {
	case len(ran) > 1 && (st.Action || !slices.ContainsFunc(ran, func(op *operation) bool { return c.with.was(op.ID, Fault) })):
		return fmt.Sprintf("1: its tries ran %d times", len(ran))
	case st.err != nil && !v.Ambiguous && !v.Final && made > 0 && !misled:
		return fmt.Sprintf("it was made, and the error says that it was not: %v", st.err)
	}
	return ""
}
