package retryable_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/retryable"
	"github.com/cloudmut/cloudmut/throttle"
)

func TestTheWaitForAThrottleIsOutsideAttemptTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := retryable.Policy{AttemptTimeout: time.Second, Throttle: testkit.Pause(t, new(throttle.Throttle), time.Minute)}
		op := testkit.NewScript(nil)
		require.NoError(t, retryable.Do(t.Context(), p, func(ctx context.Context) error {
			return errors.Join(op.Call(ctx), testkit.Sleep(ctx, 900*time.Millisecond))
		}))
		assert.Equal(t, testkit.Seconds(60), op.At)
	})
}

func TestRunningOutOfTimeAtAThrottleSendsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := retryable.Policy{Timeout: time.Second, Throttle: testkit.Pause(t, new(throttle.Throttle), time.Minute)}
		op := testkit.NewScript(nil)
		_, verified := retryable.DoVerified(t.Context(), p, func(ctx context.Context) (int, error) { return 0, op.Call(ctx) }, nil)
		for _, err := range []error{verified, retryable.Do(t.Context(), p, op.Call)} {
			assert.ErrorIs(t, err, context.DeadlineExceeded)
			testkit.AssertVerdict(t, classify.Verdict{Kind: classify.Throttled}, err)
		}
		assert.Empty(t, op.At)
	})
}

func TestRunningOutOfTimeAtAThrottleKeepsAnEarlierAttemptsError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := retryable.Policy{Timeout: 30 * time.Second, Throttle: new(throttle.Throttle)}
		err := retryable.Do(t.Context(), p, func(context.Context) error {
			testkit.Pause(t, p.Throttle, time.Minute)
			return testkit.ErrLostAnswer
		})
		testkit.AssertVerdict(t, classify.Verdict{Kind: classify.Transient, Ambiguous: true, Final: true}, err)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.ErrorContains(t, err, "after 1 attempt ")
		assert.ErrorContains(t, err, "for the rate limit")
	})
}

func TestARetryKeepsItsPlaceAtAThrottle(t *testing.T) {
	for name, c := range map[string]struct {
		inPolicy bool
		first    error
	}{
		"named in the Policy": {true, testkit.ErrBusy},
		"used inside op":      {false, testkit.ErrThrottled},
	} {
		testkit.Bubble(t, name, func(t *testing.T) {
			th := testkit.Pause(t, new(throttle.Throttle), time.Second)
			testkit.WaitFor(t, th) // the probe
			p := retryable.Policy{MinDelay: -1}
			if c.inPolicy {
				p.Throttle = th
			}
			var (
				mu    sync.Mutex
				order string
				wg    sync.WaitGroup
			)
			for _, name := range "abc" {
				op := testkit.NewScript(c.first, nil)
				request := func(ctx context.Context) error {
					mu.Lock()
					defer mu.Unlock()
					order += string(name)
					return op.Call(ctx)
				}
				wg.Go(func() {
					assert.NoError(t, retryable.Do(t.Context(), p, func(ctx context.Context) error { return th.Do(ctx, request) }))
				})
				synctest.Wait()
			}
			wg.Wait()
			assert.Equal(t, "aabbcc", order)
		})
	}
}

func TestFindDoesNotWaitForAThrottle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := retryable.Policy{Timeout: 30 * time.Second, Throttle: new(throttle.Throttle)}
		got, err := retryable.DoVerified(t.Context(), p, func(context.Context) (int, error) {
			testkit.Pause(t, p.Throttle, time.Minute)
			return 0, testkit.ErrLostAnswer
		}, func(context.Context) (int, bool, error) { return 7, true, nil })
		require.NoError(t, err)
		assert.Equal(t, 7, got)
	})
}

func TestAPolicysTurnServesTheFirstRequestInsideIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		th := testkit.Pause(t, new(throttle.Throttle), time.Minute)
		request := testkit.NewScript(nil)
		require.NoError(t, retryable.Do(t.Context(), retryable.Policy{Throttle: th}, func(ctx context.Context) error {
			return errors.Join(th.Do(ctx, request.Call), th.Do(ctx, request.Call))
		}))
		assert.Equal(t, time.Minute, request.At[0])
		assert.Greater(t, request.At[1], time.Minute, "the second waits for itself")
	})
}

func TestAttemptTimeoutInAThrottlesOwnQueueIsNotAmbiguous(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		th := testkit.Pause(t, new(throttle.Throttle), time.Minute)
		request := testkit.NewScript(nil)
		_, err := retryable.DoVerified(t.Context(), retryable.Policy{AttemptTimeout: time.Second}, func(ctx context.Context) (int, error) {
			return 0, th.Do(ctx, request.Call)
		}, nil)
		require.NoError(t, err)
		assert.Len(t, request.At, 1)
	})
}

func TestAThrottlesRulesComeAfterThePolicys(t *testing.T) {
	odd := func(kind classify.Kind) classify.Rules { return classify.Rules{{Message: "odd", Kind: kind}} }
	for name, c := range map[string]struct {
		policy, throttle classify.Rules
		paced            bool
	}{
		"the Throttle's alone": {nil, odd(classify.Throttled), true},
		"the Policy's alone":   {odd(classify.Throttled), nil, true},
		"both":                 {odd(classify.Busy), odd(classify.Throttled), false},
	} {
		for _, nested := range []bool{false, true} {
			testkit.Bubble(t, name, func(t *testing.T) {
				p := retryable.Policy{MaxAttempts: 6, MinDelay: -1, Rules: c.policy, Throttle: &throttle.Throttle{Rules: c.throttle}}
				request := testkit.NewScript(testkit.ErrUnknown)
				op := request.Call
				if nested {
					op = func(ctx context.Context) error { return p.Throttle.Do(ctx, request.Call) }
				}
				require.Error(t, retryable.Do(t.Context(), p, op))
				require.Len(t, request.At, 6)
				assert.Equal(t, c.paced, request.At[5] > 0)
			})
		}
	}
}

func TestNextIgnoresTheThrottle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		th := &throttle.Throttle{Rules: classify.Rules{{Message: "odd", Kind: classify.Throttled}}}
		p := retryable.Policy{MaxDelay: time.Second, Throttle: testkit.Pause(t, th, time.Minute)}
		pause, again := p.Next(testkit.ErrThrottled, 1)
		assert.True(t, again)
		assert.LessOrEqual(t, pause, time.Second)
		_, again = p.Next(testkit.ErrUnknown, 1)
		assert.False(t, again)
	})
}

func TestACallThatAttemptTimeoutTookOutOfAQueueGetsItsPlaceBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		th := testkit.Pause(t, new(throttle.Throttle), time.Minute)
		request := testkit.NewScript(nil)
		oldest := testkit.Go(func() error {
			p := retryable.Policy{AttemptTimeout: 55 * time.Second, MinDelay: -1, MaxDelay: -1}
			return retryable.Do(t.Context(), p, func(ctx context.Context) error { return th.Do(ctx, request.Call) })
		})
		others, cancel := context.WithTimeout(t.Context(), 100*time.Second) // before the end of its second attempt
		defer cancel()
		var wg sync.WaitGroup
		for range 20 {
			synctest.Wait()
			wg.Go(func() { assert.NoError(t, th.Do(others, func(context.Context) error { return nil })) })
		}
		time.Sleep(59 * time.Second)
		testkit.WaitFor(t, th) // the newest call is the probe
		wg.Wait()
		require.NoError(t, oldest())
		assert.Less(t, request.At[0], time.Minute+300*time.Millisecond, "it goes next after the probe")
	})
}
