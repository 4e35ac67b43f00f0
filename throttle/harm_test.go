package throttle_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/retryable"
	"github.com/cloudmut/cloudmut/throttle"
)

// This file has the cases in which a Throttle could be worse than none.

func taking(d time.Duration) func(context.Context) error {
	return func(ctx context.Context) error { return testkit.Sleep(ctx, d) }
}

// pausedAfter is paused, at a Throttle that has seen calls take those times.
func pausedAfter(t *testing.T, took ...time.Duration) *throttle.Throttle {
	th := new(throttle.Throttle)
	for _, d := range took {
		require.NoError(t, th.Do(t.Context(), taking(d)))
	}
	return testkit.Pause(t, th, time.Minute)
}

// sendWithin starts a call that has that much time. The result is when its request was sent, if it was.
func sendWithin(t *testing.T, th *throttle.Throttle, timeout time.Duration) func() []time.Duration {
	return testkit.Go(func() []time.Duration {
		ctx, cancel := context.WithTimeout(t.Context(), timeout)
		defer cancel()
		op := testkit.NewScript(nil)
		if err := th.Do(ctx, op.Call); err != nil {
			assert.ErrorIs(t, err, context.DeadlineExceeded)
		}
		return op.At
	})
}

func TestACallWithNoTimeForItsRequestIsNotSent(t *testing.T) {
	for name, c := range map[string]struct {
		took, timeout time.Duration
		sent          bool
	}{
		"half as long again as a request is left": {2 * time.Second, 63 * time.Second, true},
		"less is left":                 {2 * time.Second, 62 * time.Second, false},
		"half of its own time is left": {10 * time.Minute, 2 * time.Minute, true},
	} {
		testkit.Bubble(t, name, func(t *testing.T) {
			assert.Equal(t, c.sent, len(sendWithin(t, pausedAfter(t, c.took), c.timeout)()) > 0)
		})
	}
}

func TestACallWithTimeOnlyForAQuickRequestGoesAfterTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		th := pausedAfter(t, time.Second, 20*time.Second)
		hurried, second, probe := sendWithin(t, th, 65*time.Second), sendWithin(t, th, time.Hour), sendWithin(t, th, time.Hour)
		require.Len(t, hurried(), 1, "a turn that nobody else wants is not wasted")
		assert.IsIncreasing(t, []time.Duration{probe()[0], second()[0], hurried()[0]})
	})
}

func TestARetryThatHasNoTimeLeftIsNotSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		th := new(throttle.Throttle)
		p := retryable.Policy{Throttle: th, Timeout: 64 * time.Second, MinDelay: 59 * time.Second, MaxDelay: 59 * time.Second}
		op := testkit.NewScript(testkit.ErrBusy, nil)
		result := testkit.Go(func() error {
			return retryable.Do(t.Context(), p, func(ctx context.Context) error { return errors.Join(taking(2*time.Second)(ctx), op.Call(ctx)) })
		})
		time.Sleep(2 * time.Second)
		synctest.Wait()
		testkit.Pause(t, th, time.Minute)
		assert.ErrorIs(t, result(), testkit.ErrBusy)
		assert.Len(t, op.At, 1)
	})
}

// A service answers in 100 ms, and rejects a request if rejects says so half-way through.
type service struct {
	rejects func(now time.Duration) bool

	mu               sync.Mutex // guards calls of rejects, and the counts
	served, rejected int
}

// work has callers make calls in all, each retried as p says, and returns how long that took.
func (s *service) work(t *testing.T, p retryable.Policy, callers, calls int) time.Duration {
	var (
		began = time.Now()
		taken atomic.Int64
		wg    sync.WaitGroup
	)
	request := func(context.Context) error {
		time.Sleep(50 * time.Millisecond)
		defer time.Sleep(50 * time.Millisecond)
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.rejects(time.Since(began)) {
			s.rejected++
			return testkit.ErrThrottled
		}
		s.served++
		return nil
	}
	for i := range callers {
		wg.Go(func() {
			time.Sleep(time.Duration(i) * time.Microsecond) // so that they come in one order
			for taken.Add(1) <= int64(calls) {
				assert.NoError(t, retryable.Do(t.Context(), p, request))
			}
		})
	}
	wg.Wait()
	return time.Since(began)
}

// perMinute has a quota for each minute, of which the first began offset ago.
func perMinute(quota int, offset time.Duration) *service {
	used := map[time.Duration]int{}
	return &service{rejects: func(now time.Duration) bool {
		minute := (now + offset).Truncate(time.Minute)
		used[minute]++
		return used[minute] > quota
	}}
}

func TestALargeQuotaIsUsedSoonAfterItComesBack(t *testing.T) {
	for name, c := range map[string]struct {
		callers, calls int
		offset, least  time.Duration
	}{
		"a crowd":                       {300, 1800, 0, 2 * time.Minute},
		"a crowd, 10 s into the minute": {300, 700, 10 * time.Second, 50 * time.Second},
		"so few that each sends probes": {2, 610, 0, time.Minute},
	} {
		testkit.Bubble(t, name, func(t *testing.T) {
			s := perMinute(600, c.offset)
			assert.Less(t, s.work(t, retryable.Policy{Throttle: new(throttle.Throttle)}, c.callers, c.calls), c.least+6*time.Second)
			assert.Less(t, s.rejected, c.callers+100, "besides the first burst")
		})
	}
}

func TestACallIsAwakeForEachProbeOfAPausedThrottle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		op := testkit.NewScript(append(slices.Repeat([]error{testkit.ErrThrottled}, 11), nil)...)
		p := retryable.Policy{Throttle: new(throttle.Throttle), MinDelay: time.Second / 2, MaxDelay: time.Hour}
		require.NoError(t, retryable.Do(t.Context(), p, op.Call))
		assert.LessOrEqual(t, op.At[11]-op.At[10], time.Minute, "its own pauses stop doubling")
	})
}

func TestAPausedThrottleDoesNotHurryACallThatHasFewAttempts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		op := testkit.NewScript(testkit.ErrThrottled)
		p := retryable.Policy{Throttle: new(throttle.Throttle), MaxAttempts: 12, MinDelay: time.Second / 2, MaxDelay: time.Hour}
		require.Error(t, retryable.Do(t.Context(), p, op.Call))
		assert.Greater(t, op.At[11]-op.At[10], 2*time.Minute, "its own pauses go on doubling")
	})
}

// steadily has no jitter, so that a run is the same each time.
func steadily(th *throttle.Throttle) retryable.Policy {
	return retryable.Policy{Throttle: th, MinDelay: time.Second / 2, MaxDelay: time.Second / 2}
}

func TestABlipCostsLittleMoreThanWithoutAThrottle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := service{rejects: func(now time.Duration) bool { return now > time.Second && now < 1300*time.Millisecond }}
		alone := s.work(t, steadily(nil), 60, 2000)
		assert.Less(t, s.work(t, steadily(new(throttle.Throttle)), 60, 2000), alone*6/5)
	})
}

func TestRandomRejectionsAreNotTakenForALimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var with, alone time.Duration
		for seed := range uint64(3) {
			random := rand.New(rand.NewPCG(seed, 0))
			s := service{rejects: func(time.Duration) bool { return random.Float64() < 0.2 }}
			with += s.work(t, steadily(new(throttle.Throttle)), 6, 1000)
			alone += s.work(t, steadily(nil), 6, 1000)
		}
		assert.Less(t, with.Seconds()/alone.Seconds(), 1.25)
	})
}
