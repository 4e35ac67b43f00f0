package keyedmutex_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/classify"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/progress"
)

func twoProcesses() (server *kit.Backend, here, there *keyedmutex.Mutex) {
	server = new(kit.Backend)
	return server, &keyedmutex.Mutex{Backend: server}, &keyedmutex.Mutex{Backend: server}
}

type backendFunc func(context.Context, keyedmutex.Claim) (keyedmutex.Lease, error)

func (f backendFunc) Acquire(ctx context.Context, c keyedmutex.Claim) (keyedmutex.Lease, error) {
	return f(ctx, c)
}

func TestBackendCarriesTheHoldAndItsCooldown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, here, there := twoProcesses()
		ctx, cancel := context.WithCancel(progress.WithName(t.Context(), "me"))
		held := hold(ctx, t, here, keyedmutex.Request{Keys: []string{"b"}, SharedKeys: []string{"a"}, Cooldown: time.Minute})
		assert.Equal(t, []keyedmutex.Claim{
			{Key: "a", Holder: "me", Shared: true, Cooldown: time.Minute},
			{Key: "b", Holder: "me", Cooldown: time.Minute},
		}, server.Granted())

		_, err := there.Acquire(t.Context(), keyedmutex.Request{Keys: []string{"b"}, Try: true})
		assert.EqualError(t, err, `lock "b", held by "me": the key is locked [cloudmut: busy]`)
		cancel()
		held.Unlock()
		assert.Equal(t, time.Minute, timeToGet(t, there, alone("b")))
	})
}

func TestOnlyTheGoroutineInFrontAsksTheBackend(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, _, there := twoProcesses()
		asked := 0
		here := &keyedmutex.Mutex{Backend: backendFunc(func(ctx context.Context, c keyedmutex.Claim) (keyedmutex.Lease, error) {
			asked++
			return server.Acquire(ctx, c)
		})}
		held := hold(t.Context(), t, there, alone("k"))
		first := kit.Go(func() error { return visit(t.Context(), here, alone("k")) })
		second := kit.Go(func() error { return visit(t.Context(), here, alone("k")) })
		assert.Equal(t, 1, asked)
		held.Unlock()
		assert.NoError(t, errors.Join(first(), second()))
	})
}

func TestWaitForALeaseHoldsNoLaterKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, here, there := twoProcesses()
		held := hold(t.Context(), t, there, alone("a"))
		both := kit.Go(func() error { return visit(t.Context(), here, alone("a", "b")) })
		assert.True(t, isOpen(here, alone("b")))
		held.Unlock()
		assert.NoError(t, both())
	})
}

func TestFailedWaitGivesItsLeasesBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, here, there := twoProcesses()
		defer hold(progress.WithName(t.Context(), "them"), t, there, alone("b")).Unlock()
		cause := errors.New("shutting down")
		ctx, events := kit.Observe(kit.CancelAfter(t, 40*time.Second, cause))
		err := visit(ctx, here, keyedmutex.Request{Keys: []string{"a", "b"}, Cooldown: time.Hour})
		assert.ErrorIs(t, err, context.Canceled)
		assert.ErrorIs(t, err, cause)
		assert.ErrorContains(t, err, `lock "b", held by "them", after waiting 40s`)
		assert.Equal(t, kit.Seconds(0), server.Released())
		assert.Len(t, events(progress.Queued), 2)
		assert.True(t, isOpen(here, alone("a")))
	})
}

func TestBrokenBackendIsAnErrorAndNeverALocalLock(t *testing.T) {
	down := errors.New("no route to the lock server")
	for want, backend := range map[string]backendFunc{
		down.Error():      (&kit.Backend{Down: down}).Acquire,
		"neither a lease": func(context.Context, keyedmutex.Claim) (keyedmutex.Lease, error) { return nil, nil },
		"dialling: context deadline": func(ctx context.Context, _ keyedmutex.Claim) (keyedmutex.Lease, error) {
			return nil, fmt.Errorf("dialling: %w", kit.Hang(ctx))
		},
		"boom": func(context.Context, keyedmutex.Claim) (keyedmutex.Lease, error) { panic("boom") },
	} {
		kit.Bubble(t, want, func(t *testing.T) {
			m := &keyedmutex.Mutex{Backend: backend}
			for range 2 { // the first leaves nothing for the second to wait for
				assert.Contains(t, kit.Ending(func() {
					panic(visit(t.Context(), m, keyedmutex.Request{Keys: []string{"k"}, QueueTimeout: time.Second}))
				}), want)
			}
		})
	}
}

func TestLostLeaseEndsTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, here, _ := twoProcesses()
		observed, events := kit.Observe(t.Context())
		held := hold(observed, t, here, alone("a", "b"))
		ctx := held.Context()
		assert.NoError(t, held.Err())
		server.Expire("b")
		<-ctx.Done()
		assert.Equal(t, keyedmutex.ErrLost, context.Cause(ctx))
		assert.ErrorIs(t, held.Err(), keyedmutex.ErrLost)
		kit.AssertVerdict(t, classify.Verdict{}, held.Err())
		assert.False(t, isOpen(here, alone("b")), "only Unlock releases")
		held.Unlock()
		assert.Equal(t, []progress.Event{{Kind: progress.Lost, Key: "b", Err: keyedmutex.ErrLost}}, events(progress.Lost))
		assert.Len(t, server.Released(), 2)
	})
}

func TestLeaseLostWhileWaitingForTheNextFailsTheRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, here, there := twoProcesses()
		held := hold(t.Context(), t, there, alone("b"))
		both := kit.Go(func() error { return visit(t.Context(), here, alone("a", "b")) })
		server.Expire("a")
		held.Unlock()
		assert.ErrorIs(t, both(), keyedmutex.ErrLost)
	})
	for name, inThisProcess := range map[string]bool{"at once, in the back end's queue": false, "at once, in this process's": true} {
		kit.Bubble(t, name, func(t *testing.T) {
			server, here, holder := twoProcesses()
			if inThisProcess {
				holder = here
			}
			defer hold(t.Context(), t, holder, alone("b")).Unlock()
			time.AfterFunc(time.Minute, func() { server.Expire("a") })
			err := visit(t.Context(), here, keyedmutex.Request{Keys: []string{"a", "b"}, QueueTimeout: time.Hour})
			assert.EqualError(t, err, `lock "a", after waiting 1m0s: the lock's lease was lost [cloudmut: unknown]`)
			assert.True(t, isOpen(here, alone("a")))
		})
	}
}

func TestSharedOverSharedKeepsTheOuterLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, here, there := twoProcesses()
		outer := hold(t.Context(), t, here, shared("k"))
		writer := kit.Go(func() time.Duration { return timeToGet(t, there, alone("k")) })
		inner := hold(outer.Context(), t, here, shared("k"))
		outer.UnlockAfter(time.Minute)
		time.Sleep(time.Second)
		assert.Empty(t, server.Released())
		inner.Unlock()
		assert.Equal(t, time.Minute, writer())
	})
}

func TestWaiterBehindAnotherIsToldTheRealHolder(t *testing.T) {
	for name, r := range map[string]keyedmutex.Request{
		"Try":          {Keys: []string{"k"}, Try: true},
		"QueueTimeout": {Keys: []string{"k"}, QueueTimeout: time.Minute},
	} {
		kit.Bubble(t, name, func(t *testing.T) {
			_, here, there := twoProcesses()
			held := hold(progress.WithName(t.Context(), "holder"), t, there, alone("k"))
			first := kit.Go(func() error { return visit(progress.WithName(t.Context(), "first waiter"), here, alone("k")) })
			ctx, events := kit.Observe(t.Context())
			err := visit(ctx, here, r)
			assert.ErrorIs(t, err, keyedmutex.ErrLocked)
			assert.ErrorContains(t, err, `held by "holder"`)
			assert.NotContains(t, fmt.Sprint(events()), "first waiter")
			held.Unlock()
			assert.NoError(t, first())
		})
	}
}

func TestOfTwoTriesAtOnceOneWins(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			server kit.Backend
			asked  atomic.Int32
		)
		m := &keyedmutex.Mutex{Backend: backendFunc(func(ctx context.Context, c keyedmutex.Claim) (keyedmutex.Lease, error) {
			if asked.Add(1) == 1 {
				time.Sleep(time.Second)
			}
			return server.Acquire(ctx, c)
		})}
		first := kit.Go(func() bool { return isOpen(m, alone("k")) })
		assert.False(t, isOpen(m, alone("k")))
		assert.True(t, first())
		assert.EqualValues(t, 1, asked.Load())
	})
}

func TestQueueTimeoutOnASilentBackendIsNotErrLocked(t *testing.T) {
	for want, backend := range map[string]backendFunc{
		"the back end does not answer": func(ctx context.Context, _ keyedmutex.Claim) (keyedmutex.Lease, error) {
			return nil, kit.Hang(ctx)
		},
		"the store is down": func(ctx context.Context, _ keyedmutex.Claim) (keyedmutex.Lease, error) {
			<-ctx.Done()
			return nil, errors.New("the store is down")
		},
	} {
		kit.Bubble(t, want, func(t *testing.T) {
			m := &keyedmutex.Mutex{Backend: backend}
			var results []func() error
			for _, timeout := range kit.Seconds(60, 10) { // the second is behind the first
				results = append(results, kit.Go(func() error {
					return visit(t.Context(), m, keyedmutex.Request{Keys: []string{"k"}, QueueTimeout: timeout})
				}))
			}
			for _, result := range results {
				assert.ErrorContains(t, result(), want)
				assert.NotErrorIs(t, result(), keyedmutex.ErrLocked)
				kit.AssertVerdict(t, map[string]classify.Verdict{"the back end does not answer": {Kind: classify.Transient}}[want], result())
			}
		})
	}
}

func TestQueueTimeoutOnABusyKeyIsErrLockedFromAnyBackend(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &keyedmutex.Mutex{Backend: backendFunc(func(ctx context.Context, c keyedmutex.Claim) (keyedmutex.Lease, error) {
			if c.Try {
				return nil, &keyedmutex.Error{Key: c.Key, Holder: "them", Err: keyedmutex.ErrLocked}
			}
			return nil, kit.Hang(ctx)
		})}
		err := visit(t.Context(), m, keyedmutex.Request{Keys: []string{"k"}, QueueTimeout: time.Minute})
		assert.ErrorIs(t, err, keyedmutex.ErrLocked)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.ErrorContains(t, err, `held by "them", after waiting 1m0s`)
	})
}

// A leaseFunc is a lease that is never lost, and is released by calling it.
type leaseFunc func(context.Context) error

func (leaseFunc) Lost() <-chan struct{} { return nil }

func (f leaseFunc) Release(ctx context.Context, _ keyedmutex.ReleaseOptions) error { return f(ctx) }

func TestOneBoundCoversTheReleaseOfAllKeys(t *testing.T) {
	for name, c := range map[string]struct {
		keys              []string
		cancelAfter, want time.Duration
	}{
		"Unlock":                   {[]string{"a", "b", "c"}, time.Hour, 10 * time.Second},
		"Unlock, then a cancel":    {[]string{"a", "b", "c"}, time.Second, 4 * time.Second},
		"a cancel during the wait": {[]string{"a", "b", "slow"}, time.Second, 4 * time.Second},
	} {
		kit.Bubble(t, name, func(t *testing.T) {
			m := &keyedmutex.Mutex{Backend: backendFunc(func(ctx context.Context, c keyedmutex.Claim) (keyedmutex.Lease, error) {
				if c.Key == "slow" {
					defer time.Sleep(2 * time.Second) // to give up its place
					return nil, kit.Hang(ctx)
				}
				return leaseFunc(kit.Hang), nil
			})}
			began := time.Now()
			_ = visit(kit.CancelAfter(t, c.cancelAfter, nil), m, alone(c.keys...))
			assert.Equal(t, c.want, time.Since(began))
		})
	}
}

func TestPanicInOneReleaseReachesTheCallerAndSparesTheOthers(t *testing.T) {
	for _, broken := range []string{"a", "c"} {
		var released atomic.Int32
		m := &keyedmutex.Mutex{Backend: backendFunc(func(_ context.Context, c keyedmutex.Claim) (keyedmutex.Lease, error) {
			return leaseFunc(func(context.Context) error {
				if c.Key == broken {
					panic("boom")
				}
				released.Add(1)
				return nil
			}), nil
		})}
		assert.Contains(t, kit.Ending(hold(t.Context(), t, m, alone("a", "b", "c")).Unlock), "boom")
		assert.EqualValues(t, 2, released.Load())
	}
}

func TestSkipDelaysReachesTheBackend(t *testing.T) {
	server, here, _ := twoProcesses()
	require.NoError(t, visit(cloudmut.SkipDelays(t.Context()), here, keyedmutex.Request{Keys: []string{"k"}, Cooldown: time.Hour}))
	assert.Equal(t, []keyedmutex.Claim{{Key: "k", SkipCooldown: true}}, server.Granted())
	assert.Equal(t, kit.Seconds(0), server.Released())
}

func TestProcessesTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, here, there := twoProcesses()
		held := hold(t.Context(), t, here, alone("k"))
		began := time.Now()
		var entered []func() time.Duration
		for _, m := range []*keyedmutex.Mutex{here, here, there} {
			entered = append(entered, kit.Go(func() time.Duration {
				defer hold(t.Context(), t, m, alone("k")).Unlock()
				defer time.Sleep(time.Second)
				return time.Since(began)
			}))
		}
		held.Unlock()
		assert.Equal(t, kit.Seconds(1, 2, 0), []time.Duration{entered[0](), entered[1](), entered[2]()})
	})
}

func TestFailedReleaseIsReported(t *testing.T) {
	m := &keyedmutex.Mutex{Backend: &kit.Backend{ReleaseErr: kit.ErrUnknown}}
	ctx, events := kit.Observe(t.Context())
	require.NoError(t, visit(ctx, m, alone("k")))
	require.Len(t, events(progress.Failed), 1)
	assert.ErrorIs(t, events(progress.Failed)[0].Err, kit.ErrUnknown)
	assert.True(t, isOpen(m, alone("k")))
}

func TestALossThatOnlyTheReleaseFindsIsErrLost(t *testing.T) {
	m := &keyedmutex.Mutex{Backend: &kit.Backend{ReleaseErr: fmt.Errorf("%w: it was deleted", keyedmutex.ErrLost)}}
	ctx, events := kit.Observe(t.Context())
	held := hold(ctx, t, m, alone("k"))
	require.NoError(t, held.Err())
	held.Unlock()
	assert.ErrorIs(t, held.Err(), keyedmutex.ErrLost)
	assert.ErrorContains(t, held.Err(), "it was deleted")
	assert.Len(t, events(progress.Lost), 1)

	m = &keyedmutex.Mutex{Backend: &kit.Backend{ReleaseErr: kit.ErrUnknown}}
	held = hold(ctx, t, m, alone("k"))
	held.Unlock()
	assert.NoError(t, held.Err(), "a release that fails is no loss")
}

func TestASecondUnlockWaitsForTheFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &keyedmutex.Mutex{Backend: backendFunc(func(context.Context, keyedmutex.Claim) (keyedmutex.Lease, error) {
			return leaseFunc(func(ctx context.Context) error { return errors.Join(kit.Sleep(ctx, time.Second), kit.ErrUnknown) }), nil
		})}
		var (
			held  keyedmutex.Held
			again atomic.Bool
		)
		held = hold(progress.WithObserver(t.Context(), func(_ context.Context, e progress.Event) {
			if e.Kind == progress.Failed && !again.Swap(true) {
				held.Unlock() // which must not wait for the Unlock that reports
			}
		}), t, m, alone("k"))
		began := time.Now()
		go held.Unlock()
		synctest.Wait()
		held.Unlock()
		assert.Equal(t, time.Second, time.Since(began))
	})
}

func TestEveryEventOfALongWaitNamesTheHolder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, here, there := twoProcesses()
		first := hold(progress.WithName(t.Context(), "first"), t, there, shared("k"))
		second := hold(progress.WithName(t.Context(), "second"), t, there, shared("k"))
		time.AfterFunc(10*time.Minute+15*time.Second, first.Unlock)
		time.AfterFunc(30*time.Minute+15*time.Second, second.Unlock)
		ctx, events := kit.Observe(t.Context())
		front := kit.Go(func() error { return visit(ctx, here, alone("k")) })
		require.NoError(t, errors.Join(visit(ctx, here, alone("k")), front()))
		states := map[string]int{}
		for _, e := range events(progress.Queued) {
			states[e.State]++
		}
		assert.Equal(t, map[string]int{`held by "first"`: 2 * 21, `held by "second"`: 2 * 40}, states)
	})
}

func TestAWaiterBehindAnotherThatTimesOutNamesTheHolder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, here, there := twoProcesses()
		held := hold(progress.WithName(t.Context(), "holder"), t, there, alone("k"))
		first := kit.Go(func() error { return visit(t.Context(), here, alone("k")) })
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		assert.ErrorContains(t, visit(ctx, here, alone("k")), `held by "holder", after waiting 1m0s`)
		assert.ErrorContains(t, visit(t.Context(), there, keyedmutex.Request{Keys: []string{"k"}, QueueTimeout: time.Second}),
			"has held it since 2000-01-01T00:00:00Z", "a holder in the same process")
		held.Unlock()
		assert.NoError(t, first())
	})
}
