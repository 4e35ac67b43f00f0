package keyedmutex_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/classify"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/keyedmutex"
)

// distant is a process whose claims and releases take effect half way through a trip to server.
func distant(server keyedmutex.Backend, trip time.Duration) *keyedmutex.Mutex {
	return &keyedmutex.Mutex{Backend: backendFunc(func(ctx context.Context, c keyedmutex.Claim) (keyedmutex.Lease, error) {
		if err := kit.Sleep(ctx, trip/2); err != nil {
			return nil, err
		}
		defer time.Sleep(trip / 2)
		l, err := server.Acquire(ctx, c)
		if err != nil {
			return nil, err
		}
		return leaseFunc(func(ctx context.Context) error {
			time.Sleep(trip / 2)
			defer time.Sleep(trip / 2)
			return l.Release(ctx, keyedmutex.ReleaseOptions{})
		}), nil
	})}
}

func numbered(from, to int) (keys []string) {
	for i := from; i < to; i++ {
		keys = append(keys, fmt.Sprintf("k%04d", i))
	}
	return keys
}

const trip = 80 * time.Millisecond

func TestManyFreeKeysTakeFewRoundTrips(t *testing.T) {
	for n, want := range map[int]time.Duration{2: 2 * trip, 3: 2 * trip, 100: 7 * trip, 1000: 21 * trip} {
		for _, try := range []bool{false, true} {
			kit.Bubble(t, fmt.Sprint(n, " keys, Try ", try), func(t *testing.T) {
				server, _, there := twoProcesses()
				began := time.Now()
				held := hold(t.Context(), t, distant(server, trip), keyedmutex.Request{Keys: numbered(0, n), Try: try})
				assert.Equal(t, want, time.Since(began))
				assert.Len(t, server.Granted(), n)
				held.Unlock()
				assert.True(t, isOpen(there, alone(numbered(0, n)...)))
			})
		}
	}
}

func TestAWaitAmongManyKeysHoldsTheEarlierAndNoLater(t *testing.T) {
	for name, inThisProcess := range map[string]bool{"for another process": false, "for this one": true} {
		kit.Bubble(t, name, func(t *testing.T) {
			server, holder, there := twoProcesses()
			here, keys := distant(server, trip), numbered(0, 100)
			if inThisProcess {
				holder = here
			}
			held := hold(t.Context(), t, holder, alone(keys[40]))
			all := kit.Go(func() error { return visit(t.Context(), here, alone(keys...)) })
			time.Sleep(time.Minute)
			for i, key := range keys {
				assert.Equal(t, i > 40, isOpen(there, alone(key)), key)
				assert.Equal(t, i > 40, isOpen(here, alone(key)), key)
			}
			held.Unlock()
			assert.NoError(t, all())
		})
	}
}

// The second has a first key of its own, after which it tries several of the other's at once.
func TestOfTwoTriesOfManyKeysOneWins(t *testing.T) {
	for _, c := range []struct {
		keys       int
		secondTrip time.Duration
	}{{2, trip / 3}, {2, 3 * trip}, {20, trip / 3}, {20, 3 * trip}} {
		for lead := -5 * trip; lead < 5*trip; lead += trip / 8 {
			synctest.Test(t, func(t *testing.T) {
				server := new(kit.Backend)
				try := func(after, trip time.Duration, keys []string) bool {
					require.NoError(t, kit.Sleep(t.Context(), after))
					held, err := distant(server, trip).Acquire(t.Context(), keyedmutex.Request{Keys: keys, Try: true})
					time.Sleep(time.Minute)
					held.Unlock()
					return err == nil
				}
				first := kit.Go(func() bool { return try(-lead, trip, numbered(0, c.keys)) })
				second := try(lead, c.secondTrip, append(numbered(0, c.keys), "a"))
				assert.NotEqual(t, first(), second, "%+v, with a lead of %v", c, lead)
			})
		}
	}
}

func TestAFreeKeyIsNeverLocked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, _, there := twoProcesses()
		err := visit(t.Context(), distant(server, 10*trip), keyedmutex.Request{Keys: numbered(0, 100), QueueTimeout: 22 * trip})
		assert.NotErrorIs(t, err, keyedmutex.ErrLocked)
		assert.ErrorContains(t, err, "the key is free")
		kit.AssertVerdict(t, classify.Verdict{Kind: classify.Transient}, err)
		assert.True(t, isOpen(there, alone(numbered(0, 100)...)))
	})
}

func TestAPanicAmongManyKeysGivesTheOthersBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, _, there := twoProcesses()
		m := distant(backendFunc(func(ctx context.Context, c keyedmutex.Claim) (keyedmutex.Lease, error) {
			if c.Key == "k0005" {
				panic("boom")
			}
			return server.Acquire(ctx, c)
		}), trip)
		assert.Contains(t, kit.Ending(func() { _ = visit(t.Context(), m, alone(numbered(0, 10)...)) }), "boom")
		assert.True(t, isOpen(there, alone(numbered(0, 10)...)))
	})
}
