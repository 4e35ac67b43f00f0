package storelock_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/backendtest"
	"github.com/cloudmut/cloudmut/keyedmutex/storelock"
	"github.com/cloudmut/cloudmut/progress"
)

func (s *server) tickets() []keyedmutex.Ticket {
	tickets, err := s.process().Tickets(s.t.Context())
	require.NoError(s.t, err)
	return tickets
}

func instantServer(t testing.TB) *server {
	s := newServer(t)
	s.instant = true
	return s
}

func TestTicketsListsWhatCountsAndChangesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, began := instantServer(t), time.Now()
		dead := s.process()
		dead.take(keyedmutex.Claim{Key: "died", Cooldown: time.Hour})
		dead.take(keyedmutex.Claim{Key: "died and is over"})
		dead.die()
		first, cooled := s.process().take(exclusive), s.process().take(keyedmutex.Claim{Key: "cooled"})
		s.process().ask(keyedmutex.Claim{Key: key, Holder: "holds", Shared: true})
		time.Sleep(10 * second)
		s.process().ask(keyedmutex.Claim{Key: key, Holder: "waits"})
		release(t, cooled, time.Hour)
		release(t, first, 0)
		time.Sleep(time.Minute)

		operator := s.process()
		operator.set(func(change bool) fault {
			assert.False(t, change)
			return fault{}
		})
		tickets, err := operator.Tickets(t.Context())
		require.NoError(t, err)
		var got []string
		host, _ := os.Hostname()
		for _, k := range tickets {
			since := "never"
			if !k.Since.IsZero() {
				since = k.Since.Sub(began).Truncate(2 * second).String()
			}
			got = append(got, fmt.Sprint(k.Key, ",", k.State, ",", k.Shared, ",", k.Holder, ",", since))
			assert.Equal(t, fmt.Sprint(host, os.Getpid()), fmt.Sprint(k.Host, k.PID))
		}
		assert.Equal(t, []string{"cooled,cooling,false,,10s", "died,cooling,false,,never", "k,held,true,holds,10s", "k,waiting,false,waits,10s"}, got)
	})
}

func TestSinceComesBackAfterAWriterHasDroppedIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := instantServer(t)
		first := s.process().take(exclusive)
		s.process().ask(exclusive)
		s.process().ask(exclusive)
		time.Sleep(10 * second)
		release(t, first, 0)
		time.Sleep(10 * second)
		want := s.tickets()
		s.plant(regexp.MustCompile(`,"since_unix_ns":\d+`).ReplaceAllString(string(s.read(nameOf(key)).Data), ""))
		assert.Zero(t, s.tickets()[0].Since)
		time.Sleep(ttl / 2)
		assert.Equal(t, want, s.tickets())
	})
}

func TestABrokenHolderIsToldBeforeTheNextGetsIn(t *testing.T) {
	for name, c := range map[string]struct {
		next   keyedmutex.Claim
		breaks int
		fault  fault
		want   time.Duration
	}{
		"once":              {exclusive, 1, fault{}, ttl + time.Minute},
		"twice":             {exclusive, 2, fault{}, ttl + time.Minute},
		"under SkipDelays":  {keyedmutex.Claim{Key: key, SkipCooldown: true}, 1, fault{}, ttl},
		"the answer lost":   {exclusive, 1, fault{loseReply: true}, ttl + time.Minute},
		"the write doubled": {exclusive, 1, fault{twice: true}, ttl + time.Minute},
	} {
		testkit.Bubble(t, name, func(t *testing.T) {
			s, began := instantServer(t), time.Now()
			held, err := (&keyedmutex.Mutex{Backend: s.process()}).Acquire(t.Context(), keyedmutex.Request{Keys: []string{key}, Cooldown: time.Minute})
			require.NoError(t, err)
			next, id, operator := s.process().ask(c.next), s.tickets()[0].ID, s.process()
			operator.onPuts(1, c.fault)
			ctx, events := testkit.Observe(t.Context())
			for range c.breaks {
				require.NoError(t, operator.Break(ctx, " "+id+"\n"))
			}
			require.Len(t, events(progress.Waiting), c.breaks)
			assertBetween(t, ttl+time.Minute-5*second, ttl+time.Minute, events(progress.Waiting)[0].Next)
			<-held.Context().Done()
			assert.Equal(t, ttl/5, time.Since(began))
			assert.ErrorContains(t, held.Err(), "an operator has broken it")
			held.Unlock()
			assertBetween(t, c.want, c.want+second, next().at.Sub(began))
		})
	}
}

func TestBreakEndsACooldownAndAPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := instantServer(t)
		release(t, s.process().take(exclusive), time.Hour)
		first, second := s.process().ask(exclusive), s.process().ask(keyedmutex.Claim{Key: key, Holder: "second"})
		tickets, operator := s.tickets(), s.process()
		operator.onPuts(1, fault{loseReply: true})
		require.NoError(t, operator.Break(t.Context(), tickets[0].ID))
		time.Sleep(ttl)
		require.NoError(t, first().err)

		third := s.process().ask(exclusive)
		require.NoError(t, operator.Break(t.Context(), tickets[2].ID))
		time.Sleep(ttl)
		release(t, first().lease, 0)
		release(t, third().lease, 0)
		assert.NoError(t, second().err)

		for _, id := range []string{"", "x", "check/x", "../x", tickets[0].ID, tickets[0].ID[:49]} {
			backendtest.RequireFault(t, operator.Break(t.Context(), id), "no claim has the ID")
		}
	})
}

func TestBreakFromFarAwayReachesABusyKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		held := s.process().take(shared)
		id := s.tickets()[0].ID
		defer load{1, 1, shared, 0}.start(s)()
		require.NoError(t, s.processAt(far).Break(t.Context(), id))
		<-held.Lost()
	})
}

func TestPruneRemovesOnlyIdleKeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := instantServer(t)
		p, dead := s.processWith(storelock.Options{CheckStore: true}), s.process()
		for i := range 250 {
			release(t, p.take(keyedmutex.Claim{Key: fmt.Sprint(i)}), second*time.Duration(i%2))
		}
		dead.take(keyedmutex.Claim{Key: "dead"})
		dead.take(keyedmutex.Claim{Key: "owed", Cooldown: time.Hour})
		dead.die()
		p.take(exclusive)
		release(t, p.take(keyedmutex.Claim{Key: "cooling"}), time.Hour)
		kept := []string{"cloudmut-check", nameOf(key), nameOf("owed"), nameOf("cooling")}
		for name, text := range map[string]string{"other": `{"version":1}`, nameOf("newer"): `{"version":2}`, nameOf("damaged"): "{"} {
			_, err := s.write(name, []byte(text), "")
			require.NoError(t, err)
			kept = append(kept, name)
		}
		time.Sleep(time.Minute)

		ctx, events := testkit.Observe(t.Context())
		removed, err := s.process().Prune(ctx)
		require.NoError(t, err)
		assert.Equal(t, 251, removed)
		assert.ElementsMatch(t, kept, s.names())
		require.Len(t, events(progress.Polled), 3)
		assert.Equal(t, "checked 256 of 256 keys, removed 251", events(progress.Polled)[2].State)
		assert.Len(t, events(progress.Failed), 2)

		ctx, events = testkit.Observe(t.Context())
		tickets, err := p.Tickets(ctx)
		require.NoError(t, err)
		assert.Len(t, tickets, 3)
		assert.Contains(t, fmt.Sprint(events(progress.Failed)), "format version 2")
	})
}

// taking is a store in which the key is taken just before each delete of its document.
type taking struct{ *link }

func (s taking) Delete(ctx context.Context, name, version string) error {
	if name == nameOf(key) {
		s.process().take(try)
	}
	return s.link.Delete(ctx, name, version)
}

func TestPruneLeavesAKeyThatIsTakenMeanwhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := instantServer(t)
		release(t, s.process().take(exclusive), 0)
		b, err := storelock.New(taking{&link{server: s}}, storelock.Options{})
		require.NoError(t, err)
		removed, err := b.Prune(t.Context())
		assert.NoError(t, err)
		assert.Zero(t, removed)
		assert.Equal(t, []string{"held"}, s.states())
	})
}

func TestPruneRefusesAStoreThatIgnoresTheConditionOfADelete(t *testing.T) {
	for name, f := range map[string]fault{"at once": {}, "though the first delete is doubled": {twice: true}, "or its answer lost": {loseReply: true}} {
		testkit.Bubble(t, name, func(t *testing.T) {
			s := newServer(t)
			s.ignoresOnDelete = true
			release(t, s.process().take(exclusive), 0)
			p, changes := s.process(), 0
			p.set(func(change bool) fault {
				if change {
					if changes++; changes == 3 {
						return f
					}
				}
				return fault{}
			})
			_, err := p.Prune(t.Context())
			assert.ErrorIs(t, err, errors.ErrUnsupported)
			assert.Equal(t, []string{nameOf(key)}, s.names())
		})
	}
}

func TestAnInspectorNamesWhatStopsIt(t *testing.T) {
	id := nameOf(key)[len("cloudmut-"):] + "/x"
	calls := map[string]func(context.Context, *storelock.Backend) error{
		"Tickets": func(ctx context.Context, b *storelock.Backend) error { _, err := b.Tickets(ctx); return err },
		"Prune":   func(ctx context.Context, b *storelock.Backend) error { _, err := b.Prune(ctx); return err },
		"Break":   func(ctx context.Context, b *storelock.Backend) error { return b.Break(ctx, id) },
	}
	for name, call := range calls {
		testkit.Bubble(t, name, func(t *testing.T) {
			assert.ErrorContains(t, call(t.Context(), new(storelock.Backend)), "not made by New")
			p := newServer(t).process()
			plain, err := storelock.New(struct{ storelock.Store }{p.link}, storelock.Options{})
			require.NoError(t, err)
			assert.Equal(t, name != "Break", errors.Is(call(t.Context(), plain), errors.ErrUnsupported))

			p.always(fault{err: errDenied})
			assert.ErrorIs(t, call(t.Context(), p.Backend), storelock.ErrUnusable)
			p.die()
			began := time.Now()
			backendtest.RequireOutage(t, call(t.Context(), p.Backend), "connection refused")
			assertBetween(t, 5*second, 7*second, time.Since(began))
			p.always(fault{hang: true})
			assert.ErrorIs(t, call(testkit.CancelAfter(t, second, nil), p.Backend), context.Canceled)
		})
	}
}

func TestAPruneThatFailsCountsWhatItRemoved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		p := s.process()
		for i := range 300 {
			release(t, p.take(keyedmutex.Claim{Key: fmt.Sprint(i)}), 0)
		}
		removed, err := p.Prune(progress.WithObserver(t.Context(), func(context.Context, progress.Event) { p.always(fault{err: errDenied}) }))
		assert.ErrorIs(t, err, errDenied)
		assert.InDelta(t, 300-len(s.names()), removed, 10, "those under way may be gone too")
		assert.GreaterOrEqual(t, removed, 100)
	})
}

func TestARunThatIsBrokenSaysSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		err := cloudmut.Run(t.Context(), cloudmut.Mutation{
			Locks: &keyedmutex.Mutex{Backend: s.process()}, Keys: []string{key},
			Apply: func(ctx context.Context) error {
				require.NoError(t, s.process().Break(t.Context(), s.tickets()[0].ID))
				return testkit.Hang(ctx)
			},
		})
		assert.ErrorIs(t, err, keyedmutex.ErrLost)
		assert.ErrorContains(t, err, "an operator has broken it")
	})
}
