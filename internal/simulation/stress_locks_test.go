package simulation_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/progress"
)

var stressKeys = []string{"a", "b", "c", "d"}

// A cell is data that only its key guards, so the race detector sees any overlap.
type cell struct{ value int }

type lockStress struct {
	t      *testing.T
	cells  map[string]*cell
	writes []map[string]int // by worker, so that counting orders no two of them
	nested atomic.Int64
}

func TestKeysExcludeOnRealThreads(t *testing.T) {
	// With a grain of an hour, the lock service has no latency.
	service := newLeases(&env{history: &history{began: time.Now()}, grain: time.Hour})
	for name, tables := range map[string][]*keyedmutex.Mutex{
		"one process":   {{}},
		"two processes": {{Backend: service}, {Backend: service}},
	} {
		t.Run(name, func(t *testing.T) {
			s := &lockStress{t: t, cells: map[string]*cell{}}
			for _, key := range stressKeys {
				s.cells[key] = new(cell)
			}
			for range stressWorkers {
				s.writes = append(s.writes, map[string]int{})
			}
			runInParallel(t, 150, func(d random, worker int) {
				ctx, cancel := randomContext(d)
				defer cancel()
				if d.chance(0.2) {
					ctx = progress.WithObserver(ctx, func(context.Context, progress.Event) { runtime.Gosched() })
				}
				s.visit(ctx, d, tables[worker%len(tables)], worker, false)
			})

			assert.Positive(t, s.nested.Load(), "nested requests")
			for _, m := range tables {
				held, err := m.Lock(t.Context(), stressKeys...)
				require.NoError(t, err)
				held.Unlock()
			}
			for key, c := range s.cells {
				want := 0
				for _, writes := range s.writes {
					want += writes[key]
				}
				assert.Positive(t, want)
				assert.Equal(t, want, c.value, "the writes to %s", key)
			}
		})
	}
	assert.Zero(t, service.outstanding(), "leases that were never released")
}

// visit takes some keys, uses their cells, and may ask for more while it has them.
func (s *lockStress) visit(ctx context.Context, d random, m *keyedmutex.Mutex, worker int, nested bool) {
	r := keyedmutex.Request{Try: d.chance(0.1), QueueTimeout: d.maybe(0.1, 5*stressTick), Cooldown: d.maybe(0.03, stressTick)}
	if nested && m.Backend != nil {
		r.QueueTimeout = 5 * stressTick // a cycle through another process is not seen
	}
	for range 1 + d.IntN(2) {
		list := pick(d, &r.Keys, &r.SharedKeys)
		*list = append(*list, pick(d, stressKeys...))
	}
	held, err := m.Acquire(ctx, r)
	if err != nil {
		// In a cycle, any request that holds one key and waits for another may be the one to close it.
		excused := endedBy(ctx, err) || errors.Is(err, keyedmutex.ErrDeadlock) || errors.Is(err, keyedmutex.ErrLocked) && (r.Try || r.QueueTimeout > 0)
		excused = excused || r.QueueTimeout > 0 && classify.Is(err, classify.Transient) // the key was free, and the back end too slow
		assert.True(s.t, excused, "%+v failed with %v", r, err)
		return
	}
	defer func() {
		held.Unlock()
		runtime.Gosched()
		held.Unlock() // stale by now, even if the grant is in use again
	}()

	before := map[string]int{}
	for _, key := range slices.Concat(r.Keys, r.SharedKeys) {
		before[key] = s.cells[key].value
	}
	if runtime.Gosched(); !nested && d.chance(0.2) {
		s.nested.Add(1)
		s.visit(held.Context(), d, m, worker, true)
	}
	for key, value := range before {
		if now := s.cells[key].value; now != value {
			s.t.Errorf("%s went from %d to %d while it was held", key, value, now)
		}
		if slices.Contains(r.Keys, key) {
			s.cells[key].value = value + 1
			s.writes[worker][key]++
		}
	}
}
