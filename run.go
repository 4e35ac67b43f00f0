package cloudmut

import (
	"context"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/hold"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/retry"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/progress"
)

// Run makes the change:
//
//	lock → (Ready → Apply → Await), retried together → Settle → unlock and cool down
//
// Nil means made and settled. A step that failed gives an [*Error], and
// [OutcomeOf] tells from that whether the change was made.
// Every step runs on the caller's goroutine, so results are plain captured
// variables. docs/reference/steps.md has the tables of what follows each step's
// error, and of the verdict that the caller gets.
func Run(ctx context.Context, m Mutation) error {
	policy, err := m.validate()
	if err != nil {
		return outcome.WithEffect(err, outcome.NotSent)
	}
	if m.Name != "" {
		ctx = progress.WithName(ctx, m.Name)
	}
	began, report := clock.Now(ctx), outcome.Begin(ctx)

	end := lockAndChange(ctx, m, policy)

	if end.Err != nil {
		err = &Error{Name: progress.Name(ctx), Phase: end.phase, Err: outcome.WithEffect(end.ToError(), end.Effect)}
	}
	report(end.Result)
	progress.Report(ctx, progress.Event{
		Kind: progress.Finished, State: end.Effect.String(), Attempt: end.attempts, Elapsed: clock.Since(ctx, began), Err: err,
	})
	return err
}

// A runResult is how a Run ended, and where.
type runResult struct {
	outcome.Result
	phase    Phase
	attempts int
}

// lockAndChange takes the keys, and makes the change while it holds them.
func lockAndChange(ctx context.Context, m Mutation, policy retry.Policy) runResult {
	before := outcome.NotSent
	if m.Retry.VerifyFirst {
		before = outcome.Unknown
	}
	keys, err := hold.Acquire(ctx, m.Locks, keyedmutex.Request{
		Keys: m.Keys, SharedKeys: m.SharedKeys, Cooldown: m.Cooldown, QueueTimeout: m.QueueTimeout,
	})
	if err != nil {
		return runResult{Result: outcome.New(outcome.NotSent, err).After(before), phase: PhaseLock}
	}
	defer keys.Release()
	keys.Note(outcome.Result{Effect: before})

	ctx, cancel := clock.WithTimeout(keys.Context(), m.Timeout)
	defer cancel()
	end := steps{m, policy, keys}.change(ctx)
	end.Result = keys.Finish(end.Result)
	return end
}

// steps is a Mutation whose keys are held. Each of its methods returns what it did.
type steps struct {
	Mutation
	policy retry.Policy
	keys   *hold.Hold
}

// change makes attempts until one succeeds or the policy says to stop, and then settles.
func (s steps) change(ctx context.Context) runResult {
	loop := retry.Start(ctx, s.policy, retry.Change{Idempotent: s.Idempotent, Find: s.Verify, BeforeFind: s.readyThenCoolDown})
	defer loop.Close()
	phase := PhaseReady
	if s.Retry.VerifyFirst {
		phase = PhaseApply
	}
	for loop.Next() {
		var result outcome.Result
		phase, result = s.attempt(loop)
		loop.Record(result)
	}
	summary := loop.Summary()
	end := runResult{s.resultOf(summary), phase, summary.Attempts}

	if end.Err == nil && s.Settle != nil {
		if err := s.Settle(loop.WithToken(ctx)); err != nil {
			end.Result, end.phase = outcome.New(outcome.Made, outcome.WithContextError(ctx, err)), PhaseSettle
		}
	}
	return end
}

// attempt is Ready, Apply and Await, once.
func (s steps) attempt(loop *retry.Loop) (Phase, outcome.Result) {
	ctx := loop.Context()
	if s.keys.CooldownOwed() {
		if result := s.readyThenCoolDown(ctx); result.Err != nil {
			return PhaseReady, result
		}
	}
	if result := s.ready(ctx); result.Err != nil {
		return PhaseReady, result
	}
	turn, result := loop.WaitForTurn()
	if turn.Waited() {
		result = s.ready(ctx) // what it saw before the wait is out of date
	}
	if result.Err != nil {
		return PhaseReady, result
	}
	phase := PhaseReady // still, if the lease or the time is gone by now
	result = s.keys.Send(ctx, func() outcome.Result {
		phase = PhaseApply
		if result := loop.Caller().Send(ctx, turn.Wrap(s.Apply)); result.Err != nil || s.Await == nil {
			return result
		}
		phase = PhaseAwait
		return s.await(ctx)
	})
	return phase, result
}

// readyThenCoolDown waits for the end of what the last Apply began, and then for the cool-down.
func (s steps) readyThenCoolDown(ctx context.Context) outcome.Result {
	if result := s.ready(ctx); result.Err != nil {
		return result
	}
	s.keys.CoolDown(ctx)
	return outcome.ContextEnded(ctx)
}

func (s steps) ready(ctx context.Context) outcome.Result {
	if s.Ready == nil {
		return outcome.Result{}
	}
	return outcome.Caller{Rules: s.policy.Caller.Rules}.Read(ctx, s.Ready)
}

// await calls Await until it tells of the operation's end, or its polls cannot go on.
// It calls it once even if ctx has ended, since Await may have its answer already.
func (s steps) await(ctx context.Context) outcome.Result {
	polls := retry.StartReads(ctx, s.policy.ForPolls())
	defer polls.Close()
	for {
		result := outcome.Caller{Rules: s.policy.Caller.Rules}.Await(polls.Context(), s.Await)
		if result.Effect != outcome.Accepted {
			return result
		}
		if polls.Record(result); !polls.Next() {
			return s.resultOf(polls.Summary())
		}
	}
}

// resultOf is the Result of a retry loop. If that gave up, its error is a [*retryable.Error].
func (s steps) resultOf(summary retry.Summary) outcome.Result {
	result := summary.WithReasons()
	if summary.GaveUp {
		result.Err = s.policy.GaveUp(summary)
	}
	return result
}
