package backendtest

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/keyedmutex"
)

// A Locker blocks until it has the one key, and returns the way to give it back.
type Locker func() (unlock func() error, err error)

// LockerOf returns a Locker on backend.
func LockerOf(b *testing.B, backend keyedmutex.Backend) Locker {
	return func() (func() error, error) {
		l, err := backend.Acquire(b.Context(), keyedmutex.Claim{Key: "k"})
		return func() error { return l.Release(b.Context(), keyedmutex.ReleaseOptions{}) }, err
	}
}

// Uncontended times a lock and an unlock.
func Uncontended(b *testing.B, lock Locker) {
	for b.Loop() {
		unlock, err := lock()
		require.NoError(b, err)
		require.NoError(b, unlock())
	}
}

// HandOver reports the time from the start of a release to the grant of the
// other Locker, which has waited for 200 ms or so.
func HandOver(b *testing.B, first, second Locker) {
	unlock, err := first()
	require.NoError(b, err)
	var took []time.Duration
	for b.Loop() {
		var released time.Time
		var holder sync.WaitGroup
		holder.Go(func() {
			time.Sleep(time.Duration(200+len(took)%20) * time.Millisecond) // at every phase of a poll
			released = time.Now()
			assert.NoError(b, unlock())
		})
		next, err := second()
		granted := time.Now()
		holder.Wait()
		require.NoError(b, err)
		first, second, unlock, took = second, first, next, append(took, granted.Sub(released))
	}
	require.NoError(b, unlock())
	slices.Sort(took)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(took[len(took)/2].Seconds()*1e3, "median-ms")
	b.ReportMetric(took[len(took)*95/100].Seconds()*1e3, "p95-ms")
}

// Inspect times Tickets and Prune on a new store with 1,000 keys, and on one with
// 10,000. Half of them are cooling down, and half are idle. Run it with -benchtime 1x.
func Inspect(b *testing.B, open func(*testing.B) keyedmutex.Backend) {
	for _, n := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			backend := open(b)
			inspector := backend.(keyedmutex.Inspector)
			measure := func(name string, fn func()) {
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				began := time.Now()
				fn()
				b.ReportMetric(time.Since(began).Seconds(), name+"-s")
				runtime.ReadMemStats(&after)
				b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/1e6, name+"-MB-allocated")
			}
			for b.Loop() {
				fill(b, backend, n)
				measure("list", func() {
					tickets, err := inspector.Tickets(b.Context())
					require.NoError(b, err)
					require.Len(b, tickets, n/2)
				})
				measure("prune", func() {
					removed, err := inspector.Prune(b.Context())
					if !errors.Is(err, errors.ErrUnsupported) {
						require.NoError(b, err)
					}
					b.ReportMetric(float64(removed), "removed")
				})
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

func fill(b *testing.B, backend keyedmutex.Backend, n int) {
	const workers = 8
	var wg sync.WaitGroup
	for first := range workers {
		wg.Go(func() {
			for i := first; i < n; i += workers {
				l, err := backend.Acquire(b.Context(), keyedmutex.Claim{Key: fmt.Sprint(i), SkipCooldown: true})
				if assert.NoError(b, err) {
					assert.NoError(b, l.Release(b.Context(), keyedmutex.ReleaseOptions{Cooldown: time.Duration(i%2) * time.Hour}))
				}
			}
		})
	}
	wg.Wait()
}
