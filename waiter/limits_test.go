package waiter_test

import (
	"context"
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/smithy-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/classify"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/retryable"
	"github.com/cloudmut/cloudmut/waiter"
)

func TestAPollsOwnErrorWithDoneDoesNotSendTheChangeAgain(t *testing.T) {
	tooMany := &classify.ServiceError{Status: 429}
	for name, tt := range map[string]struct {
		err     error
		applies int
	}{
		"429":                 {tooMany, 1},
		"AWS's throttle":      {&classify.ServiceError{Status: 400, Code: "ThrottlingException"}, 1},
		"503":                 {&classify.ServiceError{Status: 503}, 1},
		"408":                 {&classify.ServiceError{Status: 408}, 1},
		"smithy's throttle":   {&smithy.GenericAPIError{Code: "ThrottlingException"}, 1},
		"gRPC's Unavailable":  {errors.New("rpc error: code = Unavailable desc = come back later"), 1},
		"a network error":     {io.ErrUnexpectedEOF, 1},
		"marked":              {waiter.Failed(tooMany), 2},
		"the operation's own": {&classify.ServiceError{Code: "AnotherOperationInProgress"}, 2},
	} {
		kit.Bubble(t, name, func(t *testing.T) {
			apply, poll := kit.NewScript(nil), kit.NewScript(tt.err, nil)
			require.NoError(t, cloudmut.Run(t.Context(), cloudmut.Mutation{Apply: apply.Call, Await: func(ctx context.Context) error {
				return waiter.Until(ctx, waiter.Options{}, func(ctx context.Context) (bool, error) { return true, poll.Call(ctx) })
			}}))
			assert.Len(t, apply.At, tt.applies)
			assert.Len(t, poll.At, 2)
		})
	}
}

func TestAPollThatHangsIsCutOffAndOneThatIsSlowStillSucceeds(t *testing.T) {
	for name, tt := range map[string]struct {
		timeout, first, later, within time.Duration
	}{
		"the first hangs":            {0, 2 * time.Hour, 0, 75 * time.Second},
		"the same, in a short wait":  {2 * time.Minute, time.Hour, 0, 45 * time.Second},
		"each takes five minutes":    {0, 5 * time.Minute, 5 * time.Minute, 11 * time.Minute},
		"the same, with six to wait": {6 * time.Minute, 5 * time.Minute, 5 * time.Minute, 6 * time.Minute},
	} {
		kit.Bubble(t, name, func(t *testing.T) {
			takes := tt.first
			took, err := kit.Timed(func() error {
				return waiter.Until(t.Context(), waiter.Options{Timeout: tt.timeout}, func(ctx context.Context) (bool, error) {
					defer func() { takes = tt.later }()
					return true, kit.Sleep(ctx, takes)
				})
			})
			require.NoError(t, err)
			assert.LessOrEqual(t, took, tt.within)
		})
	}
}

func TestNegativeIntervalsHaveAFloor(t *testing.T) {
	for _, o := range []waiter.Options{{MinInterval: -1}, {MaxInterval: -1}, {MinInterval: -1, MaxInterval: -1}} {
		synctest.Test(t, func(t *testing.T) {
			polls := 0
			o.Timeout = 10 * time.Second
			err := waiter.Until(t.Context(), o, func(context.Context) (bool, error) { polls++; return polls > 1000, nil })
			assert.ErrorIs(t, err, waiter.ErrTimeout)
			assert.LessOrEqual(t, polls, 101)
		})
	}
}

func TestAnOperationsFailureMayQuoteANetworkError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		failure := &classify.ServiceError{Code: "DeploymentFailed", Message: "probe: dial tcp 10.0.0.4:8080: connect: connection refused"}
		assert.ErrorIs(t, waiter.Until(t.Context(), waiter.Options{}, func(context.Context) (bool, error) { return true, failure }), waiter.ErrFailed)
	})
}

func TestThePollLimitHarmsNoCheckThatWorks(t *testing.T) {
	throttled := classify.Mark(errors.New("slow down"), classify.Verdict{Kind: classify.Throttled, RetryAfter: 90 * time.Second})
	for name, tt := range map[string]struct {
		check  func(ctx context.Context, poll int) (bool, error)
		polls  int
		within time.Duration
	}{
		"it makes a change": {func(ctx context.Context, _ int) (bool, error) {
			err := cloudmut.Run(ctx, cloudmut.Mutation{Apply: func(ctx context.Context) error { return kit.Sleep(ctx, 90*time.Second) }})
			return err == nil, err
		}, 1, 90 * time.Second},
		"it obeys a Retry-After": {func(ctx context.Context, _ int) (bool, error) {
			err := retryable.Do(ctx, retryable.Policy{}, kit.NewScript(throttled, nil).Call)
			return err == nil, err
		}, 2, 4 * time.Minute},
		"it is slow, and hides its error": {func(ctx context.Context, _ int) (bool, error) {
			return kit.Sleep(ctx, 75*time.Second) == nil, nil
		}, 2, 3 * time.Minute},
		"every other one hangs": {func(ctx context.Context, poll int) (bool, error) {
			if poll%2 == 1 {
				return false, kit.Hang(ctx)
			}
			return poll == 8, nil
		}, 8, 6 * time.Minute},
	} {
		kit.Bubble(t, name, func(t *testing.T) {
			polls := 0
			took, err := kit.Timed(func() error {
				return waiter.Until(t.Context(), waiter.Options{}, func(ctx context.Context) (bool, error) { polls++; return tt.check(ctx, polls) })
			})
			require.NoError(t, err)
			assert.Equal(t, tt.polls, polls)
			assert.LessOrEqual(t, took, tt.within)
		})
	}
}
