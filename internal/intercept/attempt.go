package intercept

import (
	"context"
	"errors"
	"regexp"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/ratelimit"
	"github.com/cloudmut/cloudmut/internal/retry"
)

// A run is a Call under way.
type run struct {
	*Call
	loop        *retry.Loop
	keys        []string // of Keys, those that the caller does not hold
	held        heldKeys
	callerHolds bool
	sent        int
	accepted    bool // the last request that was sent
	late        bool
	abandoned   bool // a wait before an attempt ran out of time

	parents *parents
	place   *place // among the calls under its parent; nil until it needs one
}

// resends reports whether it falls to the engine to send a refusal again.
func (r *run) resends() bool {
	return !r.callerHolds && (r.OwnsRefusals || !r.Enclosing.WillRetry(r.isReported()))
}

// beingDeleted shows that a delete has met another. Sent again, it would delete what is then made in that place.
var beingDeleted = regexp.MustCompile(`(?i)being (deleted|removed|terminated|destroyed)|deleting|terminating|(pending|for|under)[ _-]?delet|delet(e|ion)[ _-]?(is |already )*(in[ _-]?progress|pending)`)

// attempt makes one, and tells the loop how it ended.
func (r *run) attempt(ctx context.Context) {
	defer r.held.release()
	if err := r.takeKeys(ctx); err != nil {
		r.abandon(outcome.New(outcome.NotSent, err))
		return
	}
	ctx = r.held.until(ctx)

	var (
		turns  [2]*ratelimit.Turn
		result outcome.Result
	)
	for i, call := range r.Throttles {
		if turns[i], result = r.waitForTurn(ctx, call); result.Err != nil {
			r.abandon(r.held.checkLease(result))
			return
		}
	}
	a := Attempt{Late: r.late, HoldsKey: r.held.any(), Follow: r.held.any() || r.Follow && r.resends()}
	if result = r.check(ctx, a); result.Err == nil {
		result = r.sendAndFollow(ctx, a, turns)
	}
	if errors.Is(result.Err, ErrNeedsTurn) {
		return
	}
	result = r.held.checkLease(result)

	r.late = true
	r.loop.Record(result)
	if result.Err == nil {
		return
	}
	if !r.resends() || !r.MayRepeat(result) || r.Deletes && result.Judged.Kind == classify.Busy && beingDeleted.MatchString(result.Err.Error()) {
		r.loop.Stop()
	} else if kind := result.Judged.Kind; kind == classify.Busy || kind == classify.Throttled {
		r.refused(ctx, kind)
	}
}

func (r *run) abandon(result outcome.Result) {
	r.abandoned = true
	r.loop.Abandon(result)
}

func (r *run) check(ctx context.Context, a Attempt) outcome.Result {
	if !r.NeedsCheck(a) {
		return outcome.Result{}
	}
	// The last attempt is at the budget's end, so its check has to use some of the margin.
	ctx, cancel := within(ctx, max(r.loop.Budget().Left(), r.loop.Budget().Margin()/2, time.Second))
	defer cancel()
	return r.Check(ctx)
}

func (r *run) sendAndFollow(ctx context.Context, a Attempt, turns [2]*ratelimit.Turn) outcome.Result {
	if result := outcome.ContextEnded(ctx); result.Err != nil {
		return result
	}
	if a.Follow && r.TakeTurns {
		defer r.joinParent().begin()()
	}
	sent := r.send(ctx, a, turns)
	if sent.Operation == nil {
		return sent.Result
	}
	following, cancel := within(ctx, r.loop.Budget().Left())
	defer cancel()
	result := sent.Operation.Follow(outcome.Intercepted(following), r.Request)
	if result.Effect == outcome.Accepted && r.held.any() {
		leaveRunning(r.Locks, r.held.keys, sent.Operation)
	}
	return result
}

// send lets the request have all the caller's time. Only a Timeout that is set
// bounds it, and an hour if others may be waiting for its keys.
func (r *run) send(ctx context.Context, a Attempt, turns [2]*ratelimit.Turn) Sent {
	if r.Policy.Timeout > 0 || a.HoldsKey {
		var cancel context.CancelFunc
		ctx, cancel = clock.WithTimeout(ctx, r.Policy.Timeout)
		defer cancel()
	}
	if !r.Read || a.HoldsKey {
		ctx = outcome.Intercepted(ctx)
	}
	began := time.Now()
	sent := r.Send(turns[1].Start(turns[0].Start(ctx)), a)
	if sent.Err != nil && sent.Effect == outcome.NotSent {
		return sent
	}
	r.sent, r.accepted = r.sent+1, sent.Said == nil && sent.Effect > outcome.Refused
	latency := time.Since(began)
	if r.NeedsCheck(a) { // a repeat is two requests
		latency *= 2
	}
	r.loop.Budget().SawLatency(latency, r.Policy.SDKRepeats)
	for _, turn := range turns {
		turn.Report(sent.Said)
	}
	return sent
}

// within returns ctx for a wait that may take d, which can be negative or retry.Forever.
func within(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	if d == retry.Forever {
		return ctx, func() {}
	}
	return clock.WithTimeout(ctx, max(d, 1))
}
