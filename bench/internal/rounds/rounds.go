// Package rounds measures in real time. Contenders take turns, so that a busy
// moment of the machine falls on them all, and each is given its median round.
package rounds

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"testing"
	"time"
)

// A Contender is one way to do an operation.
type Contender struct {
	Name string
	Loop func(n int) error // does it n times. The loop is the contender's own, so that no indirect call is timed
}

// A Cost is that of one operation.
type Cost struct{ Nanoseconds, Allocs float64 }

// Compare returns each contender's median of 21 rounds, which last about 50 ms each.
func Compare(t *testing.T, contenders []Contender) []Cost {
	const trial, round = 10 * time.Millisecond, 50 * time.Millisecond
	sizes := make([]int, len(contenders))
	for i, c := range contenders {
		for n := 64; sizes[i] == 0; n *= 4 {
			if cost := once(t, c, n); cost.Nanoseconds*float64(n) >= float64(trial) {
				sizes[i] = max(64, int(float64(round)/cost.Nanoseconds))
			}
		}
	}
	return Interleave(t, 21, contenders, sizes)
}

// Interleave returns each contender's median round, where a round is as many operations as sizes gives it.
func Interleave(t *testing.T, rounds int, contenders []Contender, sizes []int) []Cost {
	all := make([][]Cost, len(contenders))
	for round := range rounds {
		for turn := range contenders {
			i := (round + turn) % len(contenders) // nobody always goes first
			all[i] = append(all[i], once(t, contenders[i], sizes[i]))
		}
	}
	medians := make([]Cost, len(all))
	for i, costs := range all {
		medians[i] = Median(costs, func(a, b Cost) int { return cmp.Compare(a.Nanoseconds, b.Nanoseconds) })
	}
	return medians
}

func once(t *testing.T, c Contender, n int) Cost {
	var before, after runtime.MemStats
	runtime.GC() // nobody pays for another's garbage
	runtime.ReadMemStats(&before)
	began := time.Now()
	err := c.Loop(n)
	took := time.Since(began)
	runtime.ReadMemStats(&after)
	if err != nil {
		t.Fatalf("%s: %v", c.Name, err)
	}
	return Cost{Nanoseconds: float64(took) / float64(n), Allocs: float64(after.Mallocs-before.Mallocs) / float64(n)}
}

// Median returns the middle one of some values.
func Median[T any](values []T, compare func(a, b T) int) T {
	return slices.SortedFunc(slices.Values(values), compare)[len(values)/2]
}

// Benchmark runs the contenders under go test -bench, where they can be profiled.
func Benchmark(b *testing.B, contenders []Contender) {
	for _, c := range contenders {
		b.Run(c.Name, func(b *testing.B) {
			b.ReportAllocs()
			if err := c.Loop(b.N); err != nil {
				b.Fatal(err)
			}
		})
	}
}

// ProviderContext is like the context that a provider's Create is given: it has
// a deadline, and ten values. It costs more to search and to wait on than context.Background.
func ProviderContext(tb testing.TB) context.Context {
	type key int
	ctx := context.Background()
	for i := range 10 {
		ctx = context.WithValue(ctx, key(i), i)
	}
	ctx, cancel := context.WithTimeout(ctx, time.Hour)
	tb.Cleanup(cancel)
	return ctx
}
