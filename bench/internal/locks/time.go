package locks

import (
	"context"
	"fmt"
	"runtime"
	"testing"

	"github.com/moby/locker"
	"golang.org/x/sync/errgroup"
	"k8s.io/utils/keymutex"

	"github.com/cloudmut/cloudmut/bench/internal/report"
	"github.com/cloudmut/cloudmut/bench/internal/rounds"
	"github.com/cloudmut/cloudmut/keyedmutex"
)

// The places of the contenders that the targets speak of.
const (
	oursPlain = iota
	oursInProvider
	_
	moby
)

// Contenders lock and unlock one key, and call hold in between.
func Contenders(tb testing.TB, hold func()) []rounds.Contender {
	key, provider := Key(0), rounds.ProviderContext(tb)
	ours := func(ctx context.Context, withContext bool) func(int) error {
		var m keyedmutex.Mutex
		return func(n int) error {
			for range n {
				held, err := m.Lock(ctx, key)
				if err != nil {
					return err
				}
				if withContext {
					held.Context()
				}
				hold()
				held.Unlock()
			}
			return nil
		}
	}
	named, hashed, mapped := locker.New(), keymutex.NewHashed(0), newMutexMap()
	return []rounds.Contender{
		oursPlain:      {Name: ourName + ", `context.Background`", Loop: ours(context.Background(), false)},
		oursInProvider: {Name: ourName + ", a provider's context", Loop: ours(provider, false)},
		{Name: ourName + ", that and `Held.Context`", Loop: ours(provider, true)},
		moby: {Name: mobyName, Loop: func(n int) error {
			for range n {
				named.Lock(key)
				hold()
				if err := named.Unlock(key); err != nil {
					return err
				}
			}
			return nil
		}},
		{Name: hashedName, Loop: func(n int) error {
			for range n {
				hashed.LockKey(key)
				hold()
				if err := hashed.UnlockKey(key); err != nil {
					return err
				}
			}
			return nil
		}},
		{Name: mapName, Loop: func(n int) error {
			for range n {
				mapped.of(key).Lock()
				hold()
				mapped.of(key).Unlock()
			}
			return nil
		}},
	}
}

// Contended shares each contender's operations among eight goroutines.
func Contended(contenders []rounds.Contender) []rounds.Contender {
	const goroutines = 8
	var all []rounds.Contender
	for _, c := range contenders {
		all = append(all, rounds.Contender{Name: c.Name, Loop: func(n int) error {
			var g errgroup.Group
			for i := range goroutines {
				g.Go(func() error { return c.Loop((n + i) / goroutines) })
			}
			return g.Wait()
		}})
	}
	return all
}

// MeasureTime times a lock and an unlock, alone and contended.
func MeasureTime(t *testing.T) report.Section {
	contenders := Contenders(t, func() {})
	alone, crowd := rounds.Compare(t, contenders), rounds.Compare(t, Contended(Contenders(t, runtime.Gosched)))

	s := report.Section{Table: report.Table{{"Lock and unlock", "Uncontended", "Allocations", "8 goroutines", "Allocations"}}}
	for i, c := range contenders {
		s.Table.Add(c.Name,
			report.Nanoseconds(alone[i].Nanoseconds), fmt.Sprintf("%.1f", alone[i].Allocs),
			report.Nanoseconds(crowd[i].Nanoseconds), fmt.Sprintf("%.1f", crowd[i].Allocs))
	}
	for i, with := range []string{oursPlain: "`context.Background`", oursInProvider: "a provider's context"} {
		free, fought := alone[i].Nanoseconds/alone[moby].Nanoseconds, crowd[i].Nanoseconds/crowd[moby].Nanoseconds
		s.Targets = append(s.Targets, report.Target{
			Work: "Lock and unlock, with " + with, Goal: "1× moby/locker's time, 0 allocations",
			Reached: fmt.Sprintf("%s, %.0f allocations", report.Times(free), alone[i].Allocs),
			Met:     free <= 1 && alone[i].Allocs < 0.01, // the count is the process's, so the runtime adds a few
		}, report.Target{
			Work: "8 goroutines on one key, with " + with, Goal: "2× moby/locker's time",
			Reached: report.Times(fought), Met: fought <= 2,
		})
	}
	return s
}
