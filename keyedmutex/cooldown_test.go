package keyedmutex_test

import (
	"runtime"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/keyedmutex"
)

func TestCooldownIsAHoldThatNobodyOwns(t *testing.T) {
	for name, c := range map[string]struct {
		first, second keyedmutex.Request
		wait          time.Duration
	}{
		"alone, then alone":   {alone("k"), alone("k"), time.Minute},
		"alone, then shared":  {alone("k"), shared("k"), time.Minute},
		"shared, then alone":  {shared("k"), alone("k"), time.Minute},
		"shared, then shared": {shared("k"), shared("k"), 0},
		"each of its keys":    {alone("j", "k"), alone("k"), time.Minute},
		"no other key":        {alone("j"), alone("k"), 0},
	} {
		kit.Bubble(t, name, func(t *testing.T) {
			var m keyedmutex.Mutex
			c.first.Cooldown = time.Minute
			assert.Zero(t, timeToGet(t, &m, c.first), "the holder does not wait it out")
			assert.Equal(t, c.wait == 0, isOpen(&m, c.second))
			assert.Equal(t, c.wait, timeToGet(t, &m, c.second))
		})
	}
}

func TestUnlockAfterReplacesTheCooldown(t *testing.T) {
	for _, d := range []time.Duration{-time.Second, 0, time.Second, time.Hour} {
		kit.Bubble(t, d.String(), func(t *testing.T) {
			var m keyedmutex.Mutex
			held := hold(t.Context(), t, &m, keyedmutex.Request{Keys: []string{"k"}, Cooldown: time.Minute})
			waited := kit.Go(func() time.Duration { return timeToGet(t, &m, alone("k")) })
			held.UnlockAfter(d)
			assert.Equal(t, max(d, 0), waited())
		})
	}
}

func TestLongestSharedCooldownWins(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m keyedmutex.Mutex
		a, b := hold(t.Context(), t, &m, shared("k")), hold(t.Context(), t, &m, shared("k"))
		a.UnlockAfter(time.Minute)
		b.UnlockAfter(time.Second)
		assert.Equal(t, time.Minute, timeToGet(t, &m, alone("k")))
	})
}

func TestNextWaiterTimesTheCooldownWhenTheFirstLeaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m keyedmutex.Mutex
		hold(t.Context(), t, &m, alone("k")).UnlockAfter(time.Minute)
		first := kit.Go(func() error { return visit(kit.CancelAfter(t, time.Second, nil), &m, alone("k")) })
		assert.Equal(t, time.Minute, timeToGet(t, &m, alone("k")))
		assert.ErrorContains(t, first(), "cooling down")
	})
}

func TestCooldownLeftByAnotherBubbleEnds(t *testing.T) {
	var m keyedmutex.Mutex
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(100 * time.Hour)
		hold(t.Context(), t, &m, alone("k")).UnlockAfter(time.Minute)
	})
	synctest.Test(t, func(t *testing.T) { assert.Equal(t, time.Minute, timeToGet(t, &m, alone("k"))) })
}

func TestSkipDelaysNeitherLeavesNorKeepsACooldown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m keyedmutex.Mutex
		skipping, began := cloudmut.SkipDelays(t.Context()), time.Now()
		hold(skipping, t, &m, alone("k")).UnlockAfter(time.Minute)
		hold(t.Context(), t, &m, alone("k")).UnlockAfter(time.Minute)
		assert.NoError(t, visit(skipping, &m, alone("k")))
		assert.Zero(t, time.Since(began))
	})
}

func TestCallOnAnotherClockLeavesAWaiterAlone(t *testing.T) {
	var m keyedmutex.Mutex
	waiting, swept := make(chan struct{}), make(chan struct{}) // made outside, so the bubble's clock stops for them
	go func() {
		<-waiting
		assert.True(t, isOpen(&m, alone("unrelated")))
		close(swept)
	}()
	synctest.Test(t, func(t *testing.T) {
		hold(t.Context(), t, &m, alone("k")).UnlockAfter(time.Minute)
		waited := kit.Go(func() time.Duration { return timeToGet(t, &m, alone("k")) })
		close(waiting)
		<-swept
		assert.Equal(t, time.Minute, waited())
	})
}

func TestCooldownThatASweepPassedOverIsSweptLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m keyedmutex.Mutex
		assert.Less(t, kit.Retained(func() {
			for i := range 5000 {
				key := strconv.Itoa(i)
				reader := hold(t.Context(), t, &m, shared(key))
				hold(t.Context(), t, &m, shared(key)).UnlockAfter(time.Second)
				writer := kit.Go(func() error { return visit(t.Context(), &m, alone(key)) })
				time.Sleep(time.Second)
				require.True(t, isOpen(&m, alone("sweeps")))
				reader.Unlock()
				require.NoError(t, writer())
			}
		}), int64(256<<10))
		runtime.KeepAlive(&m)
	})
}
