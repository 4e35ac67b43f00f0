package etcdlock_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/etcdlock"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/backendtest"
	"github.com/cloudmut/cloudmut/progress"
)

func tickets(t testing.TB, b *etcdlock.Backend) []keyedmutex.Ticket {
	t.Helper()
	all, err := b.Tickets(t.Context())
	require.NoError(t, err)
	return all
}

func TestTicketsSaysSinceWhen(t *testing.T) {
	t.Parallel()
	client := connect(t, startEtcd(t).Addrs[0])
	b, began := open(t, client, etcdlock.Options{TTL: longTTL}), time.Now()
	first := take(t, b, k)
	assert.ErrorContains(t, (<-ask(t, b, keyedmutex.Claim{Key: "k", Try: true})).Err, "has held it since")
	second := ask(t, b, k)
	awaitTickets(t, client, "/", 2)
	for _, ticket := range tickets(t, b) {
		assert.WithinRange(t, ticket.Since, began, time.Now())
	}
	released := time.Now()
	require.NoError(t, first.Release(t.Context(), keyedmutex.ReleaseOptions{}))
	(<-second).Granted(t)
	granted := time.Now()
	await(t, "the holder to record its grant", func() bool { return !tickets(t, b)[0].Since.IsZero() })
	assert.WithinRange(t, tickets(t, b)[0].Since, released, granted)
}

func TestTicketsReadsEveryPageAndOnlyItsOwn(t *testing.T) {
	t.Parallel()
	client := connect(t, startEtcd(t).Addrs[0])
	var puts []clientv3.Op
	for i := range 2100 {
		puts = append(puts, clientv3.OpPut(fmt.Sprintf("/cloudmut/locks/%064x/%d", i/3, i), fmt.Sprintf(`{"version":1,"key":"%04d"}`, 700-i/3)))
		if len(puts) == 100 {
			_, err := client.Txn(t.Context()).Then(puts...).Commit()
			require.NoError(t, err)
			puts = nil
		}
	}
	for name, value := range map[string]string{"/cloudmut/locks/other": "x", queueOfK + "NEWER": `{"version":2}`} {
		_, err := client.Put(t.Context(), name, value)
		require.NoError(t, err)
	}
	take(t, open(t, client, etcdlock.Options{Prefix: "/cloudmut/locks/team", TTL: longTTL}), k)

	b := open(t, client, etcdlock.Options{})
	removed, err := b.Prune(t.Context())
	require.NoError(t, err)
	assert.Zero(t, removed)
	ctx, events := kit.Observe(t.Context())
	all, err := b.Tickets(ctx)
	require.NoError(t, err)
	require.Len(t, all, 2100)
	for i, ticket := range all {
		require.Equal(t, fmt.Sprintf("%04d %v", 1+i/3, i%3 == 0), fmt.Sprint(ticket.Key, " ", ticket.State == "held"))
	}
	require.Len(t, events(progress.Failed), 1)
	assert.ErrorContains(t, events(progress.Failed)[0].Err, "NEWER has the unknown format")
}

func TestADeadHolderIsListedAsCoolingAndThatCanBeEnded(t *testing.T) {
	t.Parallel()
	etcd := startEtcd(t)
	dying := connect(t, etcd.Addrs[0])
	take(t, backendtest.Patient(open(t, dying, etcdlock.Options{TTL: 3 * time.Second}), "did not renew"), keyedmutex.Claim{Key: "k", Cooldown: time.Hour})
	require.NoError(t, dying.Close())
	b := open(t, connect(t, etcd.Addrs[0]), etcdlock.Options{TTL: longTTL})
	await(t, "the holder's TTL to run out", func() bool { return tickets(t, b)[0].State == "cooling" })
	assert.Zero(t, tickets(t, b)[0].Since)
	require.NoError(t, b.Break(t.Context(), tickets(t, b)[0].ID))
	take(t, b, keyedmutex.Claim{Key: "k", Try: true})
}

func TestAnInterruptedBreakKeepsTheKeyClosedUntilItIsRepeated(t *testing.T) {
	t.Parallel()
	etcd := startEtcd(t)
	client := connect(t, etcd.Addrs[0])
	for _, step := range []string{"Txn", "LeaseRevoke", "LeaseGrant"} {
		t.Run(step, func(t *testing.T) {
			options := etcdlock.Options{Prefix: step, TTL: longTTL}
			b := open(t, client, options)
			held := take(t, b, k)
			id := tickets(t, b)[0].ID
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			err := open(t, connect(t, etcd.Addrs[0], afterAnswer(func(method string, _ int) error {
				if method == step {
					cancel()
				}
				return nil
			})), options).Break(ctx, id)
			require.ErrorIs(t, err, context.Canceled)
			assert.Zero(t, stored(t, client, step)[0].Lease, "it must not run out beside a holder who has not been told")

			observed, events := kit.Observe(t.Context())
			require.NoError(t, b.Break(observed, id))
			assert.InDelta(t, longTTL, events(progress.Waiting)[0].Next, float64(patience))
			assert.ErrorIs(t, held.Release(t.Context(), keyedmutex.ReleaseOptions{}), keyedmutex.ErrLost)
			assert.NotZero(t, stored(t, client, step)[0].Lease)
		})
	}
}

func TestAWaiterThatIsGrantedDuringItsBreakRunsOutAsAHolder(t *testing.T) {
	t.Parallel()
	etcd := startEtcd(t)
	client := connect(t, etcd.Addrs[0])
	b := open(t, client, etcdlock.Options{TTL: longTTL})
	first, second := take(t, b, k), ask(t, b, k)
	awaitTickets(t, client, "/", 2)
	var once atomic.Bool
	operator := open(t, connect(t, etcd.Addrs[0], afterAnswer(func(string, int) error {
		if !once.Swap(true) {
			require.NoError(t, first.Release(t.Context(), keyedmutex.ReleaseOptions{}))
			(<-second).Granted(t)
		}
		return nil
	})), etcdlock.Options{})
	require.NoError(t, operator.Break(t.Context(), tickets(t, b)[1].ID))
	assert.ErrorIs(t, (<-ask(t, b, keyedmutex.Claim{Key: "k", Try: true})).Err, keyedmutex.ErrLocked)
}

func TestThePermissionsOfLocksAreEnoughToBreakOne(t *testing.T) {
	t.Parallel()
	b := open(t, connectAs(t, "app", password, startEtcdWithUsers(t)), etcdlock.Options{TTL: longTTL})
	held := take(t, b, keyedmutex.Claim{Key: "k", Cooldown: time.Minute})
	require.NoError(t, b.Break(t.Context(), tickets(t, b)[0].ID))
	assert.ErrorIs(t, held.Release(t.Context(), keyedmutex.ReleaseOptions{}), keyedmutex.ErrLost)
}

func BenchmarkInspect(b *testing.B) {
	backendtest.Inspect(b, func(b *testing.B) keyedmutex.Backend {
		return open(b, connect(b, startEtcd(b).Addrs[0]), etcdlock.Options{})
	})
}
