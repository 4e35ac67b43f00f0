package storelock_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/storelock"
)

// A seed fixes the processes, their claims, their outages and the rate of faults. It does
// not fix the delays or the Backend's jitter, so repeat one with -run and -count.
var seeds = flag.Int("seeds", 30, "how many simulations to run")

func TestNoOverlapUnderRandomFaults(t *testing.T) {
	var holds, lost, failed, pruned, broken int
	for seed := range uint64(*seeds) {
		testkit.Bubble(t, fmt.Sprint("seed=", seed), func(t *testing.T) {
			w := simulate(t, seed)
			w.judge()
			holds, failed = holds+len(w.holds), failed+w.failed
			pruned, broken = pruned+w.pruned, broken+len(w.broken)
			for _, h := range w.holds {
				if h.lost {
					lost++
				}
			}
		})
	}
	t.Logf("%d holds, of which %d were lost; %d claims failed by the store's fault; %d broken; %d documents pruned", holds, lost, failed, broken, pruned)
	if holds > 300 { // not if -run chose one seed
		assert.Positive(t, lost)
		assert.Positive(t, failed)
		assert.Positive(t, broken)
		assert.Positive(t, pruned)
	}
}

type simulation struct {
	*server
	mu     sync.Mutex // guards the fields below
	holds  []hold
	failed int
	pruned int
	broken map[string]bool // by Holder. Their cool-downs may have been ended
}

// A hold is what one caller saw.
type hold struct {
	claim      keyedmutex.Claim
	start, end time.Time // until it was lost or Release was called
	quiet      time.Time // the end of the cool-down that it was promised
	lost       bool
}

const (
	longestTTL      = ttl
	longestCooldown = 20 * second
)

func simulate(t *testing.T, seed uint64) *simulation {
	dice := rand.New(rand.NewPCG(seed, 0))
	w := &simulation{server: newServer(t), broken: map[string]bool{}}
	w.noAge = dice.IntN(2) == 0
	rate := []float64{0, 0.03, 0.1, 0.4}[dice.IntN(4)]
	var wg sync.WaitGroup
	for range 2 + dice.IntN(4) {
		p := w.processWith(storelock.Options{TTL: []time.Duration{3 * second, 10 * second, longestTTL}[dice.IntN(3)]})
		p.latency = []time.Duration{0, near, far}[dice.IntN(3)]
		p.set(randomFaults(rand.New(rand.NewPCG(seed, dice.Uint64())), rate))
		for range 1 + dice.IntN(3) {
			dice := rand.New(rand.NewPCG(seed, dice.Uint64()))
			wg.Go(func() {
				for range 5 {
					w.claim(p, dice)
				}
			})
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	operator := w.processAt([]time.Duration{near, far}[dice.IntN(2)])
	operator.set(randomFaults(rand.New(rand.NewPCG(seed, dice.Uint64())), rate))
	operated := testkit.Go(func() bool { return seed%2 == 0 || w.operate(ctx, operator, dice) })
	wg.Wait()
	cancel()
	operated()

	// Whatever was left behind runs out.
	time.Sleep(2 * longestTTL) // for late writes and paused calls
	for _, key := range []string{"a", "b"} {
		assert.Less(t, w.process().waitFor(keyedmutex.Claim{Key: key}), longestTTL+longestCooldown+2*second)
	}
	return w
}

// randomFaults is the life of a process: single faults at the given rate, one outage, perhaps a pause, perhaps death.
func randomFaults(dice *rand.Rand, rate float64) func(bool) fault {
	var mu sync.Mutex
	upTo := func(d time.Duration) time.Duration { return 1 + time.Duration(dice.Int64N(int64(d))) }
	outage, pause, death := time.Now().Add(upTo(2*time.Minute)), time.Now().Add(upTo(4*time.Minute)), time.Now().Add(upTo(10*time.Minute))
	outageEnd, pauseEnd := outage.Add(upTo(longestTTL)), pause.Add(upTo(2*longestTTL))
	return func(bool) fault {
		mu.Lock()
		defer mu.Unlock()
		switch now := time.Now(); {
		case now.After(death):
			return fault{err: errDown}
		case now.After(pause) && now.Before(pauseEnd):
			return fault{freeze: time.Until(pauseEnd)}
		case dice.Float64() < rate, now.After(outage) && now.Before(outageEnd):
			return []fault{
				{err: errDown}, {err: storelock.ErrConflict}, {hang: true}, {loseReply: true}, {twice: true},
				{late: upTo(2 * longestTTL)}, {late: upTo(second), err: errDown}, {freeze: upTo(2 * second)},
			}[dice.IntN(8)]
		}
		return fault{}
	}
}

func (w *simulation) claim(p process, dice *rand.Rand) {
	upTo := func(d time.Duration) time.Duration { return 1 + time.Duration(dice.Int64N(int64(d))) }
	cooldown := func() time.Duration { return upTo(longestCooldown) * time.Duration(dice.IntN(4)/3) }
	c := keyedmutex.Claim{
		Key: []string{"a", "a", "b"}[dice.IntN(3)], Cooldown: cooldown(), Holder: fmt.Sprint(dice.Uint64()),
		Shared: dice.IntN(3) == 0, Try: dice.IntN(6) == 0, SkipCooldown: dice.IntN(8) == 0,
	}
	work, after := upTo([]time.Duration{second, second, longestTTL}[dice.IntN(3)]), cooldown()
	time.Sleep(upTo(5 * second))
	ctx, cancel := context.WithTimeout(w.t.Context(), upTo([]time.Duration{second / 4, 10 * second, 5 * time.Minute, 5 * time.Minute}[dice.IntN(4)]))
	defer cancel()
	lease, err := p.Acquire(ctx, c)
	if err != nil {
		if timedOut := ctx.Err() != nil && errors.Is(err, ctx.Err()); !timedOut && (!c.Try || !errors.Is(err, keyedmutex.ErrLocked)) {
			assertFault(w.t, err, "[cloudmut: transient]")
			w.mu.Lock()
			defer w.mu.Unlock()
			w.failed++
		}
		return
	}
	h := hold{claim: c, start: time.Now()}
	select {
	case <-time.After(work):
	case <-lease.Lost():
		h.lost = true
	}
	h.end = time.Now()
	ctx, cancel = context.WithTimeout(w.t.Context(), 10*second)
	defer cancel()
	if lease.Release(ctx, keyedmutex.ReleaseOptions{Cooldown: after}) != nil {
		after = min(after, c.Cooldown) // one or the other is left
	}
	h.quiet = h.end.Add(after)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.holds = append(w.holds, h)
}

// operate prunes, and breaks holders and waiters, until ctx ends. The store's faults make many of its calls fail.
func (w *simulation) operate(ctx context.Context, p process, dice *rand.Rand) bool {
	for testkit.Sleep(ctx, 1+time.Duration(dice.Int64N(int64(10*second)))) == nil {
		removed, _ := p.Prune(ctx)
		w.mu.Lock()
		w.pruned += removed
		w.mu.Unlock()
		if tickets, _ := p.Tickets(ctx); len(tickets) > 0 && dice.IntN(3) == 0 {
			t := tickets[dice.IntN(len(tickets))]
			w.mu.Lock()
			w.broken[t.Holder] = true
			w.mu.Unlock()
			_ = p.Break(ctx, t.ID)
		}
	}
	return true
}

func (w *simulation) judge() {
	for i, a := range w.holds {
		for j, b := range w.holds {
			if i == j || a.claim.Key != b.claim.Key || a.claim.Shared && b.claim.Shared || b.start.Before(a.start) {
				continue
			}
			if b.start.Before(a.end) || !b.claim.SkipCooldown && !w.cooldownBroken(a) && b.start.Before(a.quiet) {
				w.t.Errorf("this hold began too soon:\n%+v\nafter this one:\n%+v", b, a)
			}
		}
	}
}

// cooldownBroken reports whether the operator may have ended h's cool-down. Shared ones are merged, so one stands for many.
func (w *simulation) cooldownBroken(h hold) bool {
	return w.broken[h.claim.Holder] || h.claim.Shared && len(w.broken) > 0
}
