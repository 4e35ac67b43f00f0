package storelock_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/batch"
	"github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/backendtest"
	"github.com/cloudmut/cloudmut/keyedmutex/storelock"
	"github.com/cloudmut/cloudmut/progress"
)

func TestALostHolderKeepsOthersOutUntilItsRelease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		p := s.process()
		held, next := p.take(exclusive), s.process().ask(exclusive)
		p.die()
		time.Sleep(23 * second)
		p.heal()
		time.Sleep(3 * ttl)
		assert.True(t, isLost(held))
		released := time.Now()
		release(t, held, 0)
		assert.True(t, next().at.After(released))
	})
}

func TestADocumentThatIsDeletedDuringAShortChangeIsErrLost(t *testing.T) {
	for name, change := range map[string]func(*keyedmutex.Mutex, func(context.Context) error) error{
		"Run": func(m *keyedmutex.Mutex, apply func(context.Context) error) error {
			return cloudmut.Run(context.Background(), cloudmut.Mutation{Locks: m, Keys: []string{key}, Apply: apply})
		},
		"a batch": func(m *keyedmutex.Mutex, apply func(context.Context) error) error {
			b := batch.Batcher[int, int]{Locks: m, Apply: func(ctx context.Context, _ string, _ []int) ([]batch.Result[int], error) {
				return nil, apply(ctx)
			}}
			_, err := b.Do(context.Background(), key, 1)
			return err
		},
	} {
		testkit.Bubble(t, name, func(t *testing.T) {
			s := newServer(t)
			err := change(&keyedmutex.Mutex{Backend: s.process()}, func(context.Context) error {
				s.remove(nameOf(key))
				s.process().take(try)
				return nil
			})
			assert.ErrorIs(t, err, keyedmutex.ErrLost)
			assert.ErrorContains(t, err, "[cloudmut: unknown, ambiguous, final]")
		})
	}
}

func TestATryInAnOutageFailsSoonAsTransient(t *testing.T) {
	for name, c := range map[string]struct {
		cut  func(process)
		most time.Duration
	}{
		"refused":             {process.die, 1200 * time.Millisecond},
		"only writes refused": {func(p process) { p.onPuts(1000, fault{err: errDown}) }, 2500 * time.Millisecond},
		"silent":              {func(p process) { p.always(fault{hang: true}) }, 13 * second},
	} {
		testkit.Bubble(t, name, func(t *testing.T) {
			p, began := newServer(t).process(), time.Now()
			c.cut(p)
			_, err := (&keyedmutex.Mutex{Backend: p}).Acquire(t.Context(), keyedmutex.Request{Keys: []string{key}, Try: true})
			backendtest.RequireOutage(t, err, "the store has failed for")
			assertBetween(t, second, c.most, time.Since(began))
		})
	}
	testkit.Bubble(t, "but not for one failure", func(t *testing.T) {
		p := newServer(t).process()
		p.onPuts(1, fault{err: errDown})
		p.take(try)
	})
}

func TestTheNextClaimFinishesARelease(t *testing.T) {
	for name, c := range map[string]struct{ cooldown, want time.Duration }{
		"with no cool-down": {0, 0}, "with one that is over": {2 * second, 0}, "with the rest of one": {20 * second, 16 * second},
	} {
		for _, next := range []keyedmutex.Claim{exclusive, try} {
			testkit.Bubble(t, fmt.Sprint(name, ", Try ", next.Try), func(t *testing.T) {
				s := newServer(t)
				p := s.process()
				ctx, cancel := context.WithCancel(t.Context())
				held, err := (&keyedmutex.Mutex{Backend: p}).Acquire(ctx, keyedmutex.Request{Keys: []string{key}, Cooldown: time.Minute})
				require.NoError(t, err)
				cancel()
				p.die()
				held.UnlockAfter(c.cooldown)
				time.Sleep(second)
				p.heal()
				if next.Try && c.want > 0 {
					assert.ErrorContains(t, p.ask(next)().err, "cooling down")
					p, next = s.process(), exclusive // for whom that Try has finished it
				}
				assertBetween(t, c.want-second/2, c.want+second, p.waitFor(next))
			})
		}
	}
}

func TestAHolderIsWarnedOfALossAndToldItsCause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newServer(t).process()
		ctx, events := testkit.Observe(t.Context())
		held, err := (&keyedmutex.Mutex{Backend: p}).Lock(ctx, key)
		require.NoError(t, err)
		defer held.Unlock()
		p.always(fault{err: errDenied})
		time.Sleep(ttl / 2)
		require.NoError(t, held.Err())
		require.Len(t, events(progress.Failed), 1)
		assert.ErrorIs(t, events(progress.Failed)[0].Err, errDenied)
		assert.Equal(t, key, events(progress.Failed)[0].Key)

		<-held.Context().Done()
		assert.Equal(t, keyedmutex.ErrLost, context.Cause(held.Context()))
		assert.ErrorIs(t, held.Err(), keyedmutex.ErrLost)
		assert.ErrorIs(t, held.Err(), errDenied)
		assert.ErrorContains(t, held.Err(), "[cloudmut: unknown]")
	})
}

// slowLogin is a store whose token takes 6 s to fetch, is not kept if that is cancelled, and lasts a minute.
type slowLogin struct {
	storelock.Store
	expires atomic.Int64
}

func (s *slowLogin) Get(ctx context.Context, name string) (storelock.Document, error) {
	if time.Now().UnixNano() > s.expires.Load() {
		if err := testkit.Sleep(ctx, 6*second); err != nil {
			return storelock.Document{}, err
		}
		s.expires.Store(time.Now().Add(time.Minute).UnixNano())
	}
	return s.Store.Get(ctx, name)
}

func TestACredentialThatIsSlowToFetchWorks(t *testing.T) {
	for _, c := range []keyedmutex.Claim{exclusive, try} {
		testkit.Bubble(t, fmt.Sprint("Try ", c.Try), func(t *testing.T) {
			b, err := storelock.New(&slowLogin{Store: &link{server: newServer(t)}}, storelock.Options{CheckStore: true})
			require.NoError(t, err)
			held := backendtest.Take(t, b, c)
			time.Sleep(10 * time.Minute)
			assert.False(t, isLost(held))
		})
	}
}

func TestALongWaitAndItsErrorNameTheHolder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		time.Sleep(time.Hour)
		s.process().take(keyedmutex.Claim{Key: key, Holder: "them"})
		ctx, events := testkit.Observe(t.Context())
		_, err := (&keyedmutex.Mutex{Backend: s.process()}).Acquire(ctx, keyedmutex.Request{Keys: []string{key}, QueueTimeout: 5 * time.Minute})
		assert.ErrorContains(t, err, "has held it since 2000-01-01T01:00:00Z")
		assert.Len(t, events(progress.Queued), 11)
		for _, e := range events(progress.Queued) {
			assert.Contains(t, e.State, `held by "them" in process`)
		}
	})
}

func TestAHundredFreeKeysTakeASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := keyedmutex.Request{QueueTimeout: 5 * second}
		for i := range 100 {
			r.Keys = append(r.Keys, fmt.Sprint(i))
		}
		began := time.Now()
		held, err := (&keyedmutex.Mutex{Backend: newServer(t).processAt(40 * time.Millisecond)}).Acquire(t.Context(), r)
		require.NoError(t, err)
		atMost(t, 1, time.Since(began).Seconds(), "s")
		held.Unlock()
	})
}
