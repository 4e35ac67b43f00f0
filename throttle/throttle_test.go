package throttle_test

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/progress"
	"github.com/cloudmut/cloudmut/retryable"
	"github.com/cloudmut/cloudmut/throttle"
)

// gap is the time between the first turns of a paused Throttle, whose rate is 5 a second.
const gap = time.Second / 5

func succeed(context.Context) error { return nil }

func paused(t *testing.T) *throttle.Throttle {
	return testkit.Pause(t, new(throttle.Throttle), time.Minute)
}

// enqueue starts n calls of op, in order, and returns what waits for them.
func enqueue(ctx context.Context, th *throttle.Throttle, n int, op func(call int) error) (wait func()) {
	var (
		mu sync.Mutex
		wg sync.WaitGroup
	)
	for call := range n {
		wg.Go(func() {
			_ = th.Do(ctx, func(context.Context) error {
				mu.Lock()
				defer mu.Unlock()
				return op(call)
			})
		})
		synctest.Wait()
	}
	return wg.Wait
}

func TestDoCallsOpOnceWithADeadlineAndReturnsItsError(t *testing.T) {
	for _, th := range []*throttle.Throttle{nil, {}} {
		calls := 0
		err := th.Do(context.Background(), func(ctx context.Context) error {
			calls++
			_, bounded := ctx.Deadline()
			assert.True(t, bounded)
			return testkit.ErrThrottled
		})
		assert.Same(t, testkit.ErrThrottled, err)
		assert.Equal(t, 1, calls)
		assert.ErrorContains(t, th.Do(t.Context(), nil), "op is nil")
	}
}

func TestDoSendsNothingOnceTheContextHasEnded(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	op := testkit.NewScript(nil)
	err := new(throttle.Throttle).Do(ctx, op.Call)
	assert.ErrorIs(t, err, context.Canceled)
	assert.False(t, classify.Of(err).Ambiguous)
	assert.Empty(t, op.At)
}

func TestANilThrottleNeverWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		assert.Zero(t, testkit.WaitFor(t, testkit.Pause(t, nil, time.Minute)))
	})
}

func TestTheQueueIsServedOldestFirstButForAProbe(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var order []int
		enqueue(t.Context(), paused(t), 6, func(call int) error {
			order = append(order, call)
			return nil
		})()
		assert.Equal(t, []int{5, 0, 1, 2, 3, 4}, order)
	})
}

func TestRunningOutOfTimeInTheQueueSendsNothing(t *testing.T) {
	for name, timeout := range map[string]time.Duration{"before the turn": time.Second, "just as the turn comes": time.Minute} {
		testkit.Bubble(t, name, func(t *testing.T) {
			th := paused(t)
			ctx, cancel := context.WithTimeoutCause(t.Context(), timeout, testkit.ErrNotFound)
			defer cancel()
			op := testkit.NewScript(nil)
			err := th.Do(ctx, op.Call)
			assert.ErrorIs(t, err, context.DeadlineExceeded)
			assert.ErrorIs(t, err, testkit.ErrNotFound, "the cause")
			testkit.AssertVerdict(t, classify.Verdict{Kind: classify.Throttled}, err)
			assert.Empty(t, op.At)
		})
	}
}

func TestACancelledCallLeavesAtOnceAndUsesNoTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		th, began := paused(t), time.Now()
		enqueue(testkit.CancelAfter(t, time.Second, io.EOF), th, 100, func(int) error { return nil })()
		assert.Equal(t, time.Second, time.Since(began))
		assert.Equal(t, 59*time.Second, testkit.WaitFor(t, th))
	})
}

func TestACrashLeavesTheQueueWorking(t *testing.T) {
	for how, crash := range testkit.Crashes {
		testkit.Bubble(t, "in op: "+how, func(t *testing.T) {
			th := paused(t)
			assert.Equal(t, how, testkit.Ending(func() {
				_ = th.Do(t.Context(), func(context.Context) error { crash(); return nil })
			}))
			assert.Equal(t, gap, testkit.WaitFor(t, th))
		})
		testkit.Bubble(t, "in an observer: "+how, func(t *testing.T) {
			th := paused(t)
			older := testkit.Go(func() time.Duration { return testkit.WaitFor(t, th) })
			ctx := progress.WithObserver(t.Context(), func(context.Context, progress.Event) { crash() })
			assert.Equal(t, how, testkit.Ending(func() { _ = th.Do(ctx, succeed) }))
			assert.Equal(t, time.Minute, older())
		})
	}
}

func TestAProbeThatHangsBlocksNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		th := paused(t)
		hung := testkit.Go(func() error { return th.Do(t.Context(), testkit.Hang) })
		assert.NoError(t, testkit.Sleep(t.Context(), time.Minute+100*time.Millisecond))
		assert.Equal(t, gap-100*time.Millisecond, testkit.WaitFor(t, th))
		assert.ErrorIs(t, hung(), context.DeadlineExceeded)
	})
}

func TestOneTurnServesOneRequestHoweverDeepItIsNested(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		th, other := paused(t), new(throttle.Throttle)
		request := testkit.NewScript(nil)
		require.NoError(t, th.Do(t.Context(), func(ctx context.Context) error {
			return other.Do(ctx, func(ctx context.Context) error {
				return th.Do(ctx, func(ctx context.Context) error {
					return errors.Join(th.Do(ctx, request.Call), th.Do(ctx, request.Call))
				})
			})
		}))
		assert.Equal(t, []time.Duration{time.Minute, time.Minute + gap}, request.At)
	})
}

func TestATurnIsNotPassedOn(t *testing.T) {
	for name, use := range map[string]func(*throttle.Throttle, func(context.Context) error) error{
		"to shared work": func(th *throttle.Throttle, op func(context.Context) error) error {
			return th.Do(context.Background(), func(ctx context.Context) error { return th.Do(clock.Detach(ctx), op) })
		},
		"after its call has ended": func(th *throttle.Throttle, op func(context.Context) error) error {
			var kept context.Context
			_ = th.Do(context.Background(), func(ctx context.Context) error { kept = context.WithoutCancel(ctx); return nil })
			return th.Do(kept, op)
		},
	} {
		testkit.Bubble(t, name, func(t *testing.T) {
			th := paused(t)
			request := testkit.NewScript(nil)
			require.NoError(t, use(th, request.Call))
			assert.Equal(t, []time.Duration{time.Minute + gap}, request.At)
		})
	}
}

func TestUnderSkipDelaysAThrottleNeitherWaitsNorLearns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, open, closed := cloudmut.SkipDelays(t.Context()), new(throttle.Throttle), paused(t)
		rejected := testkit.NewScript(testkit.ErrThrottled)
		for range 20 {
			_, _ = open.Do(ctx, rejected.Call), closed.Do(ctx, rejected.Call)
		}
		assert.Equal(t, make([]time.Duration, 40), rejected.At)
		assert.Zero(t, testkit.WaitFor(t, open))
	})
}

func TestProgressSaysWhyACallWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		th := testkit.Pause(t, new(throttle.Set).For("ec2/RunInstances"), 45*time.Second)
		ctx, events := testkit.Observe(t.Context())
		require.NoError(t, errors.Join(th.Do(ctx, succeed), th.Do(ctx, succeed)))
		const limit = `the rate limit of "ec2/RunInstances" `
		assert.Equal(t, []progress.Event{
			{Kind: progress.Waiting, State: limit + "(every call is being rejected, 1 waiting)"},
			{Kind: progress.Waiting, State: limit + "(every call is being rejected, 1 waiting)", Elapsed: 30 * time.Second},
			{Kind: progress.Waiting, State: limit + "(5.00 calls a second, 1 waiting)"},
		}, events())
	})
}

func TestASetHasOneThrottleForEachKey(t *testing.T) {
	set := throttle.Set{Rules: classify.Rules{{Code: "Slow", Kind: classify.Throttled}}}
	got := make([]*throttle.Throttle, 8)
	var wg sync.WaitGroup
	for i := range got {
		wg.Go(func() { got[i] = set.For("a") })
	}
	wg.Wait()
	for _, th := range got {
		assert.Same(t, set.For("a"), th)
	}
	assert.NotSame(t, set.For("a"), set.For("b"))
	assert.Equal(t, set.Rules, set.For("b").Rules)
	assert.Nil(t, (*throttle.Set)(nil).For("a"))
}

func TestCallsThatNestFanOutAndGiveUpAreSentOnceOrNotAtAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			th           throttle.Throttle
			mu           sync.Mutex // guards b
			b            = bucket{size: 10, refill: 20}
			sent, unsent atomic.Int64
			callers      sync.WaitGroup
		)
		request := func(ctx context.Context) error {
			calls := 0
			err := th.Do(ctx, func(ctx context.Context) error {
				mu.Lock()
				defer mu.Unlock()
				calls++
				return b.call(ctx)
			})
			if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
				unsent.Add(1)
				assert.Zero(t, calls)
				assert.False(t, classify.Of(err).Ambiguous)
			} else {
				sent.Add(1)
				assert.Equal(t, 1, calls)
			}
			return err
		}
		for i := range 300 {
			callers.Go(func() {
				p := retryable.Policy{Throttle: []*throttle.Throttle{&th, nil}[i%2], Timeout: time.Duration(i+1) * 100 * time.Millisecond}
				_ = retryable.Do(t.Context(), p, func(ctx context.Context) error {
					other := make(chan error)
					go func() { other <- request(ctx) }()
					return errors.Join(request(ctx), <-other)
				})
			})
		}
		callers.Wait()
		assert.Positive(t, unsent.Load())
		assert.EqualValues(t, b.served+b.rejected, sent.Load())
		assert.Less(t, testkit.WaitFor(t, &th), 5*time.Second, "nobody is left in the queue")
	})
}

func TestWorkThatIsUnderWayGoesBeforeNewerWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		th := paused(t)
		job, cancel := context.WithTimeout(t.Context(), 4*time.Minute)
		defer cancel()
		var order []int
		followUp := testkit.Go(func() error {
			time.Sleep(time.Second)
			return th.Do(job, func(context.Context) error { order = append(order, -1); return nil })
		})
		newer := enqueue(t.Context(), th, 2, func(call int) error { order = append(order, call); return nil })
		time.Sleep(2 * time.Second)
		probe := enqueue(t.Context(), th, 1, func(int) error { return nil })
		newer()
		probe()
		require.NoError(t, followUp())
		assert.Equal(t, []int{-1, 0, 1}, order)
	})
}
