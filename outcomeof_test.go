package cloudmut_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/batch"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/retryable"
	"github.com/cloudmut/cloudmut/waiter"
)

func failing(err error) func(context.Context) error {
	return func(context.Context) error { return err }
}

func TestOutcomeOfTellsHowFarAChangeGot(t *testing.T) {
	run := func(m cloudmut.Mutation) error {
		m.Retry = retryable.Once()
		return cloudmut.Run(t.Context(), m)
	}
	verified := func(err error) error {
		_, err = retryable.DoVerified(t.Context(), retryable.Once(), func(context.Context) (bool, error) { return false, err }, nil)
		return err
	}
	batched := func(err error) error {
		b := batch.Batcher[int, int]{Apply: func(context.Context, string, []int) ([]batch.Result[int], error) { return nil, err }}
		_, err = b.Do(t.Context(), "key", 1)
		return err
	}
	refused, accepted := run(cloudmut.Mutation{Apply: failing(kit.ErrInvalid)}), run(cloudmut.Mutation{Apply: failing(nil), Await: failing(kit.ErrDenied)})
	notSent := run(cloudmut.Mutation{Ready: failing(kit.ErrLostAnswer), Apply: failing(nil)})
	for want, errs := range map[cloudmut.Outcome][]error{
		cloudmut.NotSent: {notSent, run(cloudmut.Mutation{})},
		cloudmut.Refused: {refused, verified(kit.ErrBusy), batched(kit.ErrInvalid), errors.Join(notSent, refused)},
		cloudmut.Failed:  {run(cloudmut.Mutation{Apply: failing(nil), Await: failing(waiter.Failed(kit.ErrQuota))}), verified(waiter.Failed(kit.ErrQuota))},
		cloudmut.Unknown: {
			run(cloudmut.Mutation{Apply: failing(kit.ErrLostAnswer)}), verified(kit.ErrLostAnswer), batched(kit.ErrLostAnswer),
			kit.ErrInvalid, errors.New(refused.Error()), errors.Join(refused, kit.ErrInvalid), retryable.Do(t.Context(), retryable.Once(), failing(kit.ErrBusy)),
		},
		cloudmut.Accepted: {accepted, errors.Join(refused, accepted, kit.ErrUnknown)},
		cloudmut.Made:     {run(cloudmut.Mutation{Apply: failing(nil), Settle: failing(kit.ErrBusy)})},
	} {
		for _, err := range errs {
			assert.Equal(t, want, cloudmut.OutcomeOf(fmt.Errorf("creating: %w", err)), "%v", err)
		}
	}
	assert.Equal(t, "made", cloudmut.OutcomeOf(nil).String())
	assert.Equal(t, "not sent outcome(9)", fmt.Sprint(cloudmut.NotSent, " ", cloudmut.Outcome(9)))
}

func TestALoopAroundARunRemembersAnAttemptThatMayHaveBeenMade(t *testing.T) {
	op := kit.NewScript(kit.ErrLostAnswer, kit.ErrInvalid)
	err := retryable.Do(cloudmut.SkipDelays(t.Context()), retryable.Policy{}, func(ctx context.Context) error {
		return cloudmut.Run(ctx, cloudmut.Mutation{Idempotent: true, Retry: retryable.Once(), Apply: op.Call})
	})
	assert.Len(t, op.At, 2)
	assert.Equal(t, cloudmut.Unknown, cloudmut.OutcomeOf(err))
}
