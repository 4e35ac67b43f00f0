package storelock_test

import (
	"context"
	"fmt"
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
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/backendtest"
)

const (
	near = 5 * time.Millisecond
	far  = 100 * time.Millisecond
)

// A load is processes near the store whose goroutines take the key again and again.
type load struct {
	processes, goroutines int
	claim                 keyedmutex.Claim
	work                  time.Duration
}

// start returns what ends the load and counts its turns.
func (l load) start(s *server) (stop func() int64) {
	ctx, cancel := context.WithCancel(s.t.Context())
	var (
		wg    sync.WaitGroup
		turns atomic.Int64
	)
	for i := range l.processes {
		p := s.processAt(near)
		for j := range l.goroutines {
			offset := l.work * time.Duration(i*l.goroutines+j) / time.Duration(l.processes*l.goroutines) // evenly, to leave no gap
			wg.Go(func() {
				for time.Sleep(1 + offset); ctx.Err() == nil; turns.Add(1) {
					lease, err := p.Acquire(ctx, l.claim)
					if err != nil {
						assert.ErrorIs(s.t, err, context.Canceled)
						return
					}
					time.Sleep(l.work)
					assert.NoError(s.t, lease.Release(context.Background(), keyedmutex.ReleaseOptions{}))
				}
			})
		}
	}
	return func() int64 {
		cancel()
		wg.Wait()
		return turns.Load()
	}
}

func TestAFarProcessGetsItsTurnAtABusyKey(t *testing.T) {
	for _, l := range []load{
		{1, 1, exclusive, 0}, {1, 1, exclusive, 50 * time.Millisecond}, {3, 1, exclusive, 0}, {size(10, 40), 1, exclusive, 0},
		{1, 10, shared, second / 2}, {10, 1, shared, second / 2},
	} {
		testkit.Bubble(t, fmt.Sprintf("%d times %d, shared %v, for %v", l.processes, l.goroutines, l.claim.Shared, l.work), func(t *testing.T) {
			s := newServer(t)
			defer l.start(s)()
			p, waits := s.processAt(far), make([]time.Duration, size(3, 50))
			for i := range waits {
				time.Sleep(3*second + rand.N(5*second))
				began := time.Now()
				lease, err := p.Acquire(testkit.CancelAfter(t, 2*ttl, nil), exclusive)
				require.NoError(t, err)
				waits[i] = time.Since(began)
				release(t, lease, 0)
			}
			slices.Sort(waits)
			atMost(t, 20, waits[len(waits)/2].Seconds(), "s at the median")
			atMost(t, 30, waits[len(waits)-1].Seconds(), "s at most")
		})
	}
}

func TestAFarHolderKeepsItsShareOfABusyKey(t *testing.T) {
	for _, l := range []load{{1, 10, shared, second / 2}, {10, 1, shared, second / 2}} {
		testkit.Bubble(t, fmt.Sprint(l.processes, " processes"), func(t *testing.T) {
			s := newServer(t)
			p := s.processAt(far)
			held := p.take(shared)
			defer l.start(s)()
			time.Sleep(time.Duration(size(2, 20))*ttl + second)
			assert.False(t, isLost(held))

			began := time.Now()
			lease, err := p.Acquire(testkit.CancelAfter(t, ttl, nil), keyedmutex.Claim{Key: key, Shared: true, Try: true})
			require.NoError(t, err)
			atMost(t, 10, time.Since(began).Seconds(), "s for a Try")
			release(t, lease, 0)
			release(t, held, 0)
		})
	}
}

func TestFairnessCostsABusyKeyAFifthOfItsTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stop := load{1, 1, exclusive, 0}.start(newServer(t))
		time.Sleep(20 * second)
		assert.InDelta(t, 0.8, float64(stop())*4*near.Seconds()/20, 0.01, "of the turns that four calls each allow")
	})
}

func TestNeitherABurstNorACallerInAHurryWaitsForTheQuietTime(t *testing.T) {
	for name, c := range map[string]struct{ from, timeout time.Duration }{
		"a burst": {3 * second, time.Hour}, "a short deadline": {0, second / 2},
	} {
		testkit.Bubble(t, name, func(t *testing.T) {
			p, end := newServer(t).processAt(near), time.Now().Add(5*second)
			for time.Sleep(c.from); time.Now().Before(end); {
				ctx, cancel := context.WithTimeout(t.Context(), c.timeout)
				began := time.Now()
				lease, err := p.Acquire(ctx, exclusive)
				require.NoError(t, err)
				require.NoError(t, lease.Release(ctx, keyedmutex.ReleaseOptions{}))
				require.Less(t, time.Since(began), 5*near)
				cancel()
			}
		})
	}
}

func TestATryThatIsAlwaysOutrunGivesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		p, began := s.processAt(far), time.Now()
		writes := 0
		p.set(func(put bool) fault { // a writer that never pauses
			if writes++; put {
				s.plant(fmt.Sprintf(`{"version":1,"nonce":"%d"}`, writes))
			}
			return fault{}
		})
		backendtest.RequireOutage(t, p.ask(try)().err, "other processes keep changing")
		assertBetween(t, 10*second, 17*second, time.Since(began))
	})
}
