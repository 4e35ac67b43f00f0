package fakelimit_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/cloudmut/cloudmut/bench/internal/fakelimit"
	"github.com/cloudmut/cloudmut/classify"
)

func TestTheLeastTimeIsWhatArithmeticGives(t *testing.T) {
	for name, c := range map[string]struct {
		limit   fakelimit.Limit
		seconds float64 // until the last of 100 calls is sent
	}{
		"ten callers, no limit": {fakelimit.None{}, 0.9},
		"bucket":                {&fakelimit.Bucket{Size: 20, Refill: 4}, 20},
		"bucket that halves":    {&fakelimit.Bucket{Size: 20, Refill: 4, Changes: []fakelimit.Change{{At: 10 * time.Second, Refill: 2}}}, 30},
		"fixed window":          {&fakelimit.FixedWindow{Calls: 45, Period: time.Minute, Offset: 20 * time.Second}, 100},
		"sliding window":        {&fakelimit.SlidingWindow{Calls: 10, Period: time.Minute}, 540},
		"one resource":          {fakelimit.OneResource{Shared: fakelimit.None{}, Own: &fakelimit.Bucket{Size: 1, Refill: 0.5}}, 18},
	} {
		s := fakelimit.Service{Limit: c.limit, Latency: 100 * time.Millisecond}
		assert.InDelta(t, c.seconds+0.1, s.LeastTime(10, 100, 0).Seconds(), 0.001, name)
	}
}

func TestRejectionsDelayTheNextSuccessOnlyWhereTheyAreCharged(t *testing.T) {
	for charges, want := range map[bool]time.Duration{false: 2 * time.Second, true: 8 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			s := fakelimit.Service{Limit: &fakelimit.Bucket{Size: 4, Refill: 0.7, Charges: charges}, RetryAfter: true}
			s.Start(1)
			var err error
			for range 20 {
				err = s.Call(t.Context(), fakelimit.Request{})
			}
			assert.Equal(t, want, classify.Of(err).RetryAfter)
			assert.Equal(t, fakelimit.Stats{Served: 4, Rejected: 16, OpeningWave: 1}, s.Stats())
		})
	}
}

func TestAnOpeningWaveAddsToTheLeastTimeOnlyWhereItIsCharged(t *testing.T) {
	for charges, seconds := range map[bool]float64{false: 20, true: 22} {
		s := fakelimit.Service{Limit: &fakelimit.Bucket{Size: 20, Refill: 4, Charges: charges}}
		assert.InDelta(t, seconds, s.LeastTime(28, 100, 8).Seconds(), 0.001)
	}
}

func TestARequestIsCarriedOutThoughItsCallerRunsOutOfTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := fakelimit.Service{Limit: fakelimit.None{}, Slow: time.Minute}
		s.Start(1)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		assert.NoError(t, s.Call(ctx, fakelimit.Request{Resource: 1}))
		assert.ErrorIs(t, s.Call(ctx, fakelimit.Request{Resource: 0}), context.DeadlineExceeded)
		assert.Equal(t, fakelimit.Stats{Served: 2}, s.Stats())
	})
}

func TestABlipRejectsEveryRequestForItsTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := fakelimit.Service{Limit: fakelimit.None{}, Blip: fakelimit.Blip{From: 2, For: 2 * time.Second}}
		s.Start(1)
		var got []bool
		for range 5 {
			got = append(got, s.Call(t.Context(), fakelimit.Request{}) == nil)
			time.Sleep(time.Second)
		}
		assert.Equal(t, []bool{true, false, false, true, true}, got)
	})
}
