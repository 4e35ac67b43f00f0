package filelock_test

import (
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/keyedmutex"
)

// A locker blocks until it has the one key, and returns the way to give it back.
type locker func() (unlock func() error, err error)

var lockers = []struct {
	name string
	open func(b *testing.B, dir string) locker
}{
	{"filelock", func(b *testing.B, dir string) locker {
		backend := open(b, dir)
		return func() (func() error, error) {
			l, err := backend.Acquire(b.Context(), k)
			return func() error { return l.Release(b.Context(), keyedmutex.ReleaseOptions{}) }, err
		}
	}},
	{"flock.Lock", func(_ *testing.B, dir string) locker {
		f := flock.New(filepath.Join(dir, "lock"))
		return func() (func() error, error) { return f.Unlock, f.Lock() }
	}},
}

func BenchmarkUncontended(b *testing.B) {
	for _, l := range lockers {
		b.Run(l.name, func(b *testing.B) {
			lock := l.open(b, b.TempDir())
			for b.Loop() {
				unlock, err := lock()
				if err == nil {
					err = unlock()
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkHandOver reports the time from the start of a release to the grant
// of another locker, which has waited long enough to poll at its slowest.
func BenchmarkHandOver(b *testing.B) {
	for _, l := range lockers {
		b.Run(l.name, func(b *testing.B) {
			dir := b.TempDir()
			sides := []locker{l.open(b, dir), l.open(b, dir)}
			unlock, err := sides[0]()
			require.NoError(b, err)
			var took []time.Duration
			for b.Loop() {
				var released time.Time
				var holder sync.WaitGroup
				holder.Go(func() {
					time.Sleep(time.Duration(200+len(took)%20) * time.Millisecond) // at every phase of the poll
					released = time.Now()
					assert.NoError(b, unlock())
				})
				next, err := sides[(len(took)+1)%2]()
				granted := time.Now()
				holder.Wait()
				require.NoError(b, err)
				unlock, took = next, append(took, granted.Sub(released))
			}
			require.NoError(b, unlock())
			slices.Sort(took)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(took[len(took)/2].Seconds()*1e3, "median-ms")
			b.ReportMetric(took[len(took)*95/100].Seconds()*1e3, "p95-ms")
		})
	}
}
