package storelock_test

import (
	"fmt"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/storelock"
)

const second = time.Second

func TestADeadHolderLastsItsOwnTTLAndCooldown(t *testing.T) {
	for _, c := range []struct{ holderTTL, waiterTTL, cooldown time.Duration }{
		{ttl, ttl, 0}, {ttl, ttl, time.Minute}, {10 * time.Minute, 3 * second, 0}, {3 * second, 10 * time.Minute, 0},
	} {
		testkit.Bubble(t, fmt.Sprint(c), func(t *testing.T) {
			s := newServer(t)
			s.noAge = true
			p := s.processWith(storelock.Options{TTL: c.holderTTL})
			held := p.take(keyedmutex.Claim{Key: key, Cooldown: c.cooldown})
			p.die()
			want := c.holderTTL + c.cooldown
			assertBetween(t, want, want+second/2, s.processWith(storelock.Options{TTL: c.waiterTTL}).waitFor(exclusive))
			assert.True(t, isLost(held))
			p.heal()
			assert.ErrorIs(t, held.Release(t.Context(), keyedmutex.ReleaseOptions{Cooldown: time.Hour}), keyedmutex.ErrLost)
			assert.Equal(t, []string{"held"}, s.states())
		})
	}
}

func TestADeadWaiterLeavesNoCooldown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		held, p := s.process().take(exclusive), s.process()
		asked := p.ask(keyedmutex.Claim{Key: key, Cooldown: time.Hour})
		time.Sleep(second)
		p.die()
		release(t, held, 0)
		assertBetween(t, ttl-2*second, ttl+second/2, s.process().waitFor(exclusive))
		assertFault(t, asked().err, "connection refused")
	})
}

func TestAPausedWaiterQueuesAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		held, paused := s.process().take(exclusive), s.process()
		paused.onPuts(1, fault{freeze: 2 * ttl})
		first := paused.ask(exclusive)
		time.Sleep(second)
		release(t, held, 0)
		held = s.process().take(exclusive)
		time.Sleep(2 * ttl)
		assert.Equal(t, []string{"held", "waiting"}, s.states())
		release(t, held, 0)
		assert.NoError(t, first().err)
	})
}

func TestAGrantThatIsLearnedTooLateIsNotHandedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		paused := s.process()
		paused.onPuts(1, fault{freeze: 2 * ttl})
		first := paused.ask(exclusive)
		time.Sleep(second)
		held := s.process().take(exclusive)
		time.Sleep(2 * ttl)
		released := time.Now()
		release(t, held, 0)
		require.NoError(t, first().err)
		assert.True(t, first().at.After(released))
		assert.False(t, isLost(first().lease))
	})
}

func TestLostCountsFromWhenTheLastWriteWasSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		s.instant = true
		p, began := s.process(), time.Now()
		p.onPuts(1, fault{freeze: 4 * second})
		held := p.take(exclusive)
		p.die()
		<-held.Lost()
		assert.Equal(t, ttl*3/4, time.Since(began))
	})
}

func TestLostDoesNotWaitForItsTimer(t *testing.T) {
	for range 20 { // timers that are due together fire in any order
		synctest.Test(t, func(t *testing.T) {
			s := newServer(t)
			s.instant = true
			p := s.process()
			held := p.take(exclusive)
			p.die()
			time.Sleep(ttl * 3 / 4)
			assert.True(t, isLost(held))
		})
	}
}

func TestACooldownIsWaitedOut(t *testing.T) {
	for _, c := range []struct {
		name        string
		noAge       bool
		after, want time.Duration
	}{
		{"at once", false, 0, time.Minute},
		{"half way", false, 30 * second, 30 * second},
		{"tomorrow", false, 24 * time.Hour, 0},
		{"tomorrow, with no Age", true, 24 * time.Hour, time.Minute},
	} {
		testkit.Bubble(t, c.name, func(t *testing.T) {
			s := newServer(t)
			s.noAge = c.noAge
			release(t, s.process().take(exclusive), time.Minute)
			time.Sleep(c.after)
			assertBetween(t, c.want-second/10, c.want+2*second, s.process().waitFor(exclusive))
		})
	}
}

func TestTheLongestCooldownDoesNotOverflow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		p := s.process()
		p.take(keyedmutex.Claim{Key: key, Cooldown: math.MaxInt64})
		p.die()
		before := s.calls.Load()
		assert.Error(t, s.process().acquire(testkit.CancelAfter(t, 2*ttl, nil), exclusive).err)
		assert.Equal(t, []string{"cooling"}, s.states())
		assert.Less(t, s.calls.Load()-before, int64(200))
	})
}

func TestWritersCarryForwardWhatTheySaw(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		release(t, s.process().take(shared), time.Minute)
		for range 5 { // each write sets the document's Age back to 0
			time.Sleep(10 * second)
			release(t, s.process().take(shared), 0)
		}
		assertBetween(t, 9*second, 20*second, s.process().waitFor(exclusive))
	})
}

func TestABackendRemembersBetweenTrys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		s.noAge = true
		live, dead, p := s.process(), s.process(), s.process()
		live.take(keyedmutex.Claim{Key: "live"})
		dead.take(exclusive)
		dead.die()
		for _, want := range []error{keyedmutex.ErrLocked, keyedmutex.ErrLocked, nil} {
			assert.ErrorIs(t, p.ask(try)().err, want)
			assert.ErrorIs(t, p.ask(keyedmutex.Claim{Key: "live", Try: true})().err, keyedmutex.ErrLocked)
			time.Sleep(ttl / 2)
		}
	})
}

func TestWhatABackendRemembersIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		s.instant, s.noAge = true, true
		text := `{"version":1,"tickets":[`
		for i := range 500 {
			text += fmt.Sprintf(`{"id":"%d","state":"cooling","cooldown_ns":60000000000},`, i)
		}
		keys := make([]keyedmutex.Claim, 40) // twice what is remembered
		for i := range keys {
			keys[i] = keyedmutex.Claim{Key: fmt.Sprint(i), Try: true}
			s.objects[nameOf(keys[i].Key)] = object{data: []byte(text[:len(text)-1] + "]}"), version: "1"}
		}
		p := s.process()
		for _, c := range keys {
			require.ErrorIs(t, p.ask(c)().err, keyedmutex.ErrLocked)
		}
		time.Sleep(time.Minute)
		granted := 0
		for _, c := range keys {
			if p.ask(c)().err == nil {
				granted++
			}
		}
		assert.True(t, 0 < granted && granted <= 20, "%d keys were remembered", granted)
	})
}

func TestSkipCooldownPassesCooldownsAndLeavesThem(t *testing.T) {
	skip := keyedmutex.Claim{Key: key, SkipCooldown: true}
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		dead := s.process()
		dead.take(keyedmutex.Claim{Key: key, Cooldown: 2 * time.Minute})
		dead.die()
		began := time.Now()
		held := s.process().take(skip)
		assertBetween(t, ttl-second/10, ttl+second, time.Since(began))
		release(t, held, time.Minute)
		release(t, s.process().take(keyedmutex.Claim{Key: key, SkipCooldown: true, Try: true}), 0)
		assert.Equal(t, []string{"cooling", "cooling"}, s.states())
		assertBetween(t, 2*time.Minute-second, 2*time.Minute+2*second, s.process().waitFor(exclusive))
	})
}

func TestSharedCooldownsDoNotPileUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		p := s.process()
		release(t, p.take(shared), 2*time.Minute)
		began := time.Now()
		for range 20 {
			release(t, p.take(shared), time.Minute)
		}
		assert.Equal(t, []string{"cooling", "cooling"}, s.states())
		p.take(exclusive)
		assertBetween(t, 2*time.Minute, 2*time.Minute+second, time.Since(began))
	})
}
