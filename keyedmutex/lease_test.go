package keyedmutex_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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

func TestFailedReleaseIsReported(t *testing.T) {
	m := &keyedmutex.Mutex{Backend: &kit.Backend{ReleaseErr: kit.ErrUnknown}}
	ctx, events := kit.Observe(t.Context())
	require.NoError(t, visit(ctx, m, alone("k")))
	require.Len(t, events(progress.Failed), 1)
	assert.ErrorIs(t, events(progress.Failed)[0].Err, kit.ErrUnknown)
	assert.True(t, isOpen(m, alone("k")))
}
