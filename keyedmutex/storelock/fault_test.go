package storelock_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/backendtest"
	"github.com/cloudmut/cloudmut/keyedmutex/storelock"
)

var (
	outages   = map[string]fault{"refused": {err: errDown}, "silent": {hang: true}, "answers lost": {loseReply: true}}
	errDenied = fmt.Errorf("%w: 403 AccessDenied", storelock.ErrUnusable)
)

func TestWritesThatAreNeverAcknowledgedStillWork(t *testing.T) {
	for name, f := range map[string]fault{
		"answers lost":           {loseReply: true},
		"a conflict with itself": {twice: true},
		"each lands late":        {late: second},
	} {
		testkit.Bubble(t, name, func(t *testing.T) {
			s := newServer(t)
			p := s.process()
			p.onPuts(1000, f)
			held := p.take(try)
			time.Sleep(3 * ttl)
			assert.False(t, isLost(held))
			assert.Equal(t, []string{"held"}, s.states())
			release(t, held, time.Minute)
			assert.Equal(t, []string{"cooling"}, s.states())
		})
	}
}

func TestAClaimThatGivesUpLeavesNoTicket(t *testing.T) {
	for _, late := range []time.Duration{second / 2, 3 * second / 2, time.Minute} {
		for name, before := range map[string]func(*server){
			"a new key":  func(*server) {},
			"a free key": func(s *server) { release(s.t, s.process().take(exclusive), 0) },
			"a held key": func(s *server) { s.processWith(storelock.Options{TTL: time.Hour}).take(exclusive) },
		} {
			testkit.Bubble(t, fmt.Sprint(name, ", its write lands after ", late), func(t *testing.T) {
				s := newServer(t)
				before(s)
				want, p, began := s.states(), s.process(), time.Now()
				p.onPuts(1, fault{late: late})
				err := p.acquire(testkit.CancelAfter(t, second/4, nil), keyedmutex.Claim{Key: key, Cooldown: time.Hour}).err
				assert.ErrorIs(t, err, context.Canceled)
				assert.Less(t, time.Since(began), 3*second)
				time.Sleep(late)
				assert.Equal(t, want, s.states())
			})
		}
	}
}

func TestAnOutageOfAQuarterOfTheTTLLosesNothing(t *testing.T) {
	for name, f := range outages {
		testkit.Bubble(t, name, func(t *testing.T) {
			s := newServer(t)
			holder, waiter := s.process(), s.process()
			held, first := holder.take(exclusive), waiter.ask(exclusive)
			time.Sleep(second)
			s.process().ask(exclusive) // would pass a waiter whose ticket ran out
			for i := range 30 {        // so that some begin just before a renewal
				time.Sleep(ttl/4 + time.Duration(i)*410*time.Millisecond)
				holder.always(f)
				waiter.always(f)
				time.Sleep(ttl / 4)
				holder.heal()
				waiter.heal()
			}
			assert.False(t, isLost(held))
			released := time.Now()
			release(t, held, 0)
			require.NoError(t, first().err)
			assert.Less(t, first().at.Sub(released), ttl/2)
		})
	}
}

func TestAnUnreachableStoreFailsAClaimWithinTwoTTLs(t *testing.T) {
	for name, f := range outages {
		for _, ttl := range []time.Duration{2 * second, ttl, 10 * time.Minute} {
			testkit.Bubble(t, fmt.Sprint(name, " ", ttl), func(t *testing.T) {
				s := newServer(t)
				s.process().take(exclusive)
				p := s.processWith(storelock.Options{TTL: ttl})
				queued := p.ask(exclusive)
				time.Sleep(ttl)
				p.always(f)
				began := time.Now()
				for _, asked := range []func() answer{queued, p.ask(exclusive), p.ask(keyedmutex.Claim{Key: "free"})} {
					backendtest.RequireOutage(t, asked().err, "the store has failed for")
					assertBetween(t, ttl*3/4, 2*ttl, asked().at.Sub(began))
				}
			})
		}
	}
}

func TestAStoreThatOnlyReadsFailsAClaim(t *testing.T) {
	for _, err := range []error{errDown, storelock.ErrConflict} {
		testkit.Bubble(t, err.Error(), func(t *testing.T) {
			p, began := newServer(t).process(), time.Now()
			p.onPuts(1000, fault{err: err})
			assertFault(t, p.ask(exclusive)().err, err.Error())
			assert.Less(t, time.Since(began), 2*ttl)
		})
	}
}

func TestATimeoutDuringAnOutageIsTheStoresFault(t *testing.T) {
	for name, f := range outages {
		for _, queued := range []bool{false, true} {
			testkit.Bubble(t, fmt.Sprint(name, ", queued ", queued), func(t *testing.T) {
				s := newServer(t)
				p := s.process()
				if queued {
					s.process().take(exclusive)
					time.AfterFunc(second, func() { p.always(f) })
				} else {
					p.always(f)
				}
				ctx, cancel := context.WithTimeout(t.Context(), 10*second)
				defer cancel()
				err := p.acquire(ctx, exclusive).err
				assert.ErrorIs(t, err, context.DeadlineExceeded)
				assert.ErrorContains(t, err, nameOf(key))
				assert.NotErrorAs(t, err, new(*keyedmutex.Error))
			})
		}
	}
}

func TestErrUnusableFailsOnlyClaimsWithNoTicket(t *testing.T) {
	testkit.Bubble(t, "no ticket", func(t *testing.T) {
		for _, deny := range []func(process){
			func(p process) { p.always(fault{err: errDenied}) },
			func(p process) { p.onPuts(1000, fault{err: errDenied}) },
			func(p process) { p.onPuts(1, fault{err: errDenied, late: time.Millisecond}) }, // its client sent it twice
		} {
			p, began := newServer(t).process(), time.Now()
			deny(p)
			err := p.ask(exclusive)().err
			assertFault(t, err, "AccessDenied")
			assert.ErrorIs(t, err, storelock.ErrUnusable)
			assert.Equal(t, classify.Unknown, classify.Of(err).Kind, "it is not the cloud that denied")
			assert.Less(t, time.Since(began), second/2)
			assert.Empty(t, p.states())
		}
	})
	testkit.Bubble(t, "a holder and a waiter outlast the renewal of a token", func(t *testing.T) {
		p := newServer(t).process()
		held, waiter := p.take(exclusive), p.ask(exclusive)
		time.Sleep(5 * second)
		p.always(fault{err: errDenied})
		time.Sleep(ttl / 4)
		p.heal()
		time.Sleep(ttl)
		assert.False(t, isLost(held))
		release(t, held, 0)
		assert.NoError(t, waiter().err)
	})
}

func TestReleaseIsBoundedByItsContext(t *testing.T) {
	for name, f := range outages {
		testkit.Bubble(t, name, func(t *testing.T) {
			s := newServer(t)
			p := s.process()
			leases := []keyedmutex.Lease{p.take(exclusive), p.take(keyedmutex.Claim{Key: "b"}), p.take(keyedmutex.Claim{Key: "c"})}
			endless := p.take(keyedmutex.Claim{Key: "d"})
			p.always(f)
			began, ctx := time.Now(), testkit.CancelAfter(t, 10*second, nil)
			for _, l := range leases {
				assert.ErrorIs(t, l.Release(ctx, keyedmutex.ReleaseOptions{}), context.Canceled)
			}
			assert.Equal(t, 10*second, time.Since(began), "for all of them together")
			assertFault(t, endless.Release(t.Context(), keyedmutex.ReleaseOptions{}), "until its lease runs out")
			assert.Equal(t, 10*second+ttl, time.Since(began))
			p.heal()
			assert.Less(t, s.process().waitFor(exclusive), second)
		})
	}
}

func TestAReleaseThatWasTooSlowForItsCooldownSaysSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		p := s.process()
		held := p.take(exclusive)
		s.process().ask(exclusive)
		time.Sleep(5 * second)
		p.onPuts(1000, fault{err: errDown})
		assert.ErrorIs(t, held.Release(t.Context(), keyedmutex.ReleaseOptions{Cooldown: time.Hour}), keyedmutex.ErrLost)
	})
}

func TestAHolderLearnsThatItsDocumentWasDeleted(t *testing.T) {
	for _, createsGone := range []bool{false, true} {
		testkit.Bubble(t, fmt.Sprint("a stale version creates it: ", createsGone), func(t *testing.T) {
			s := newServer(t)
			s.createsGone = createsGone
			held, began := s.process().take(exclusive), time.Now()
			s.remove(nameOf(key))
			<-held.Lost()
			assert.Less(t, time.Since(began), ttl/4, "at its next renewal")
			assert.ErrorIs(t, held.Release(t.Context(), keyedmutex.ReleaseOptions{}), keyedmutex.ErrLost)

			held = s.process().take(exclusive)
			s.remove(nameOf(key))
			assert.ErrorIs(t, held.Release(t.Context(), keyedmutex.ReleaseOptions{}), keyedmutex.ErrLost, "or at its release")
		})
	}
}

func TestAHolderLearnsThatAnOldDocumentCameBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		first, second := s.process().take(exclusive), s.process().ask(exclusive)
		time.Sleep(time.Second)
		old := string(s.read(nameOf(key)).Data)
		release(t, first, 0)
		require.NoError(t, second().err)
		s.remove(nameOf(key))
		s.plant(old)
		time.Sleep(ttl / 4)
		assert.True(t, isLost(second().lease))
	})
}

// versionless is a driver that forgets to pass on versions.
type versionless struct{ storelock.Store }

func (s versionless) Put(ctx context.Context, name string, data []byte, version string) (string, error) {
	_, err := s.Store.Put(ctx, name, data, version)
	return "", err
}

func TestAStoreWithoutVersionsIsUnusable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, err := storelock.New(versionless{&link{server: newServer(t)}}, storelock.Options{})
		require.NoError(t, err)
		_, err = b.Acquire(t.Context(), exclusive)
		assert.ErrorIs(t, err, storelock.ErrUnusable)
	})
}

// crashing is a driver that panics once, in the first Get after it is armed.
type crashing struct {
	storelock.Store
	armed atomic.Bool
}

func (s *crashing) Get(ctx context.Context, name string) (storelock.Document, error) {
	if s.armed.Swap(false) {
		panic("a bug in the driver")
	}
	return s.Store.Get(ctx, name)
}

func TestAStoresPanicReachesTheCallerAndLeavesNoTicket(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		store := &crashing{Store: &link{server: s}}
		b, err := storelock.New(store, storelock.Options{CheckStore: true})
		require.NoError(t, err)
		acquire := func() { _, _ = b.Acquire(t.Context(), exclusive) }

		store.armed.Store(true)
		assert.Contains(t, testkit.Ending(acquire), "a bug in the driver", "in the check of the store")

		held := s.process().take(exclusive)
		time.AfterFunc(5*second, func() { store.armed.Store(true) })
		assert.Contains(t, testkit.Ending(acquire), "a bug in the driver", "in a waiter's poll")
		assert.Equal(t, []string{"held"}, s.states())
		release(t, held, 0)

		held, err = b.Acquire(t.Context(), exclusive)
		require.NoError(t, err)
		store.armed.Store(true)
		time.Sleep(ttl)
		assert.False(t, isLost(held))
		assert.Contains(t, testkit.Ending(func() { release(t, held, 0) }), "a bug in the driver", "in a holder's renewal")
		assert.Empty(t, s.states())
	})
}
