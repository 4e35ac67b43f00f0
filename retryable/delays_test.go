package retryable_test

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/classify"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/retryable"
)

func TestCallersToldTheSameRetryAfterAreSpread(t *testing.T) {
	const floor = 30 * time.Second
	slowDown := kit.With(classify.Verdict{Kind: classify.Throttled, RetryAfter: floor})
	for timeout, longest := range map[time.Duration]time.Duration{0: floor + floor/4, 32 * time.Second: 31 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			p := retryable.Policy{Timeout: timeout}
			var slept, told []time.Duration
			for range 200 {
				op := kit.NewScript(slowDown, nil)
				require.NoError(t, retryable.Do(t.Context(), p, op.Call))
				pause, _ := p.Next(slowDown, 1)
				slept, told = append(slept, op.At[1]), append(told, pause)
			}
			for _, pauses := range [][]time.Duration{slept, told} {
				assert.GreaterOrEqual(t, slices.Min(pauses), floor)
				assert.LessOrEqual(t, slices.Max(pauses), longest)
				assert.Greater(t, slices.Max(pauses)-slices.Min(pauses), (longest-floor)/2)
			}
		})
	}
}

func TestNegativeMinDelayStillBacksOffToMaxDelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, op := retryable.Policy{MinDelay: -1, MaxDelay: 30 * time.Second, MaxAttempts: 20}, kit.NewScript(kit.ErrThrottled)
		require.Error(t, retryable.Do(t.Context(), p, op.Call))
		assert.Zero(t, op.At[1])
		assert.GreaterOrEqual(t, op.At[19]-op.At[18], 15*time.Second)
		pause, _ := p.Next(kit.ErrThrottled, 19)
		assert.GreaterOrEqual(t, pause, 15*time.Second)
	})
}

func TestAStatedDelayExtendsADefaultWindowOnce(t *testing.T) {
	reserved := kit.With(classify.Verdict{Kind: classify.Propagating, RetryAfter: 180 * time.Second})
	for name, tt := range map[string]struct {
		window   time.Duration
		errs     []error
		attempts int
		succeeds bool
	}{
		"it waits":                {0, []error{reserved, nil}, 2, true},
		"but only once":           {0, []error{reserved}, 2, false},
		"and not past one chosen": {2 * time.Minute, []error{reserved, nil}, 1, false},
	} {
		kit.Bubble(t, name, func(t *testing.T) {
			p, op := retryable.Policy{For: retryable.Windows{Propagating: tt.window}}, kit.NewScript(tt.errs...)
			assert.Equal(t, tt.succeeds, retryable.Do(t.Context(), p, op.Call) == nil)
			assert.Len(t, op.At, tt.attempts)
			_, first := p.Next(reserved, 1)
			_, second := p.Next(reserved, 2)
			assert.Equal(t, []bool{tt.window == 0, false}, []bool{first, second})
		})
	}
}

func TestNoDelayAtAllStillHasAFloor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		op := kit.NewScript(kit.ErrBusy)
		require.Error(t, retryable.Do(t.Context(), retryable.Policy{MinDelay: -1, Timeout: 10 * time.Second, MaxAttempts: 1000}, op.Call))
		assert.Zero(t, op.At[10])
		assert.Less(t, len(op.At), 120)
	})
}
