package etcdlock_test

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/internal/testserver"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/etcdlock"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/backendtest"
	"github.com/cloudmut/cloudmut/progress"
)

var k = keyedmutex.Claim{Key: "k"}

func TestCutOffHolderSeesErrLostBeforeTheNextGetsIn(t *testing.T) {
	t.Parallel()
	etcd, options := startEtcd(t), etcdlock.Options{TTL: shortTTL}
	var c partition
	cutOff := keyedmutex.Mutex{Backend: open(t, connect(t, etcd.Addrs[0], c.option()), options)}
	other := keyedmutex.Mutex{Backend: open(t, connect(t, etcd.Addrs[0]), options)}
	ctx, events := kit.Observe(t.Context())
	held, err := cutOff.Lock(ctx, "k")
	require.NoError(t, err)

	c.sever()
	next, err := other.Acquire(t.Context(), keyedmutex.Request{Keys: []string{"k"}, QueueTimeout: patience})
	require.NoError(t, err)
	assert.ErrorIs(t, context.Cause(held.Context()), keyedmutex.ErrLost)

	c.heal()
	held.UnlockAfter(time.Hour)
	failures := events(progress.Failed)
	require.NotEmpty(t, failures)
	assert.ErrorIs(t, failures[len(failures)-1].Err, keyedmutex.ErrLost, "the release must have reached etcd")
	assert.NoError(t, next.Err(), "the old holder's Unlock must not touch the new one")
	next.Unlock()
	assert.Empty(t, stored(t, connect(t, etcd.Addrs[0]), "/"), "a lost lease must not come back as a cool-down")
}

func TestHoldsQueuesAndCooldownsRideOutAnOutage(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		size   int
		outage func(*testing.T, []*testserver.Server)
	}{
		"etcd is killed and restarted": {1, func(_ *testing.T, cluster []*testserver.Server) { cluster[0].Restart() }},
		"the leader of three is killed": {3, func(t *testing.T, cluster []*testserver.Server) {
			clients := make([]*clientv3.Client, len(cluster))
			for i, s := range cluster {
				clients[i] = connect(t, s.Addrs[0])
			}
			leader := -1
			await(t, "a leader", func() bool {
				leader = slices.IndexFunc(clients, func(c *clientv3.Client) bool {
					state, err := c.Status(t.Context(), c.Endpoints()[0])
					return err == nil && state.Leader == state.Header.MemberId
				})
				return leader >= 0
			})
			cluster[leader].Kill()
		}},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := testserver.StartCluster(t, testserver.Etcd(), tc.size)
			seen := newTraffic()
			client := connect(t, endpoints(cluster), seen.option())
			b := open(t, client, etcdlock.Options{RequestTimeout: patience})
			cooling := keyedmutex.Claim{Key: "cooling", Try: true}
			require.NoError(t, take(t, b, cooling).Release(t.Context(), keyedmutex.ReleaseOptions{Cooldown: time.Hour}))
			held := take(t, b, k)
			first := ask(t, b, k)
			awaitTickets(t, client, "/", 3)
			second := ask(t, b, k)
			awaitTickets(t, client, "/", 4)

			tc.outage(t, cluster)
			renewals := seen.answers("LeaseKeepAlive")
			await(t, "renewals", func() bool { return seen.answers("LeaseKeepAlive") >= renewals+3 })

			assert.ErrorIs(t, (<-ask(t, b, cooling)).Err, keyedmutex.ErrLocked)
			for _, next := range []<-chan backendtest.Answer{first, second} {
				assert.Empty(t, next, "granted while the key was held")
				assert.False(t, closed(held.Lost()))
				require.NoError(t, held.Release(t.Context(), keyedmutex.ReleaseOptions{}))
				held = (<-next).Granted(t)
			}
		})
	}
}

// The client sends to its endpoints in turn, and keeps one whose connection is open but silent.
func TestOneSilentMemberOfThreeStopsNothing(t *testing.T) {
	t.Parallel()
	cluster := testserver.StartCluster(t, testserver.Etcd(), 3)
	c := partition{only: cluster[0].Addrs[0]}
	client := connect(t, endpoints(cluster), c.option())
	for members, start := map[uint64]bool{}, time.Now(); len(members) < len(cluster); {
		require.Less(t, time.Since(start), patience, "waiting for the client to use every member")
		if found, err := client.Get(t.Context(), "ready"); err == nil {
			members[found.Header.MemberId] = true
		}
	}
	c.sever()

	b := open(t, client, etcdlock.Options{TTL: longTTL, RequestTimeout: patience})
	held := take(t, b, keyedmutex.Claim{Key: "k", Cooldown: time.Minute})
	require.NoError(t, held.Release(t.Context(), keyedmutex.ReleaseOptions{Cooldown: time.Hour}))
	assert.ErrorContains(t, (<-ask(t, b, keyedmutex.Claim{Key: "k", Try: true})).Err, "cooling down for another")
	assert.True(t, c.dropped.Load(), "no request went to the silent member")
}

func TestRenewalsKeepAHoldAndAPlaceBeyondTheTTL(t *testing.T) {
	t.Parallel()
	client := connect(t, startEtcd(t).Addrs[0])
	b := open(t, client, etcdlock.Options{TTL: shortTTL})
	held := take(t, b, keyedmutex.Claim{Key: "k", Cooldown: time.Second})
	next := ask(t, b, k)
	time.Sleep(shortTTL + 3*time.Second)
	assert.False(t, closed(held.Lost()))
	assert.Empty(t, next)
	require.NoError(t, held.Release(t.Context(), keyedmutex.ReleaseOptions{}))
	(<-next).Granted(t)
}

func TestLongOutageLosesTheHoldAndFailsTheWaiter(t *testing.T) {
	t.Parallel()
	etcd := startEtcd(t)
	client := connect(t, etcd.Addrs[0])
	b := open(t, client, etcdlock.Options{TTL: shortTTL})
	held := take(t, b, k)
	next := ask(t, b, k)
	awaitTickets(t, client, "/", 2)

	etcd.Kill()
	awaitClosed(t, held.Lost())
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	requireOutage(t, held.Release(ended, keyedmutex.ReleaseOptions{}), "the key stays closed until its lease runs out")
	requireOutage(t, (<-next).Err, "etcd at "+etcd.Addrs[0]+" did not")

	etcd.Restart()
	take(t, b, k)
}

func TestUnreachableEtcdIsAClearError(t *testing.T) {
	t.Parallel()
	etcd := startEtcd(t)
	var c partition
	c.sever()
	silent := connect(t, etcd.Addrs[0], c.option())
	shut := connect(t, etcd.Addrs[0])
	require.NoError(t, shut.Close())
	unanswered := "etcd at " + etcd.Addrs[0] + " did not answer"

	for name, tc := range map[string]struct {
		client  *clientv3.Client
		try     bool
		want    string
		require func(testing.TB, error, string)
	}{
		"silent":           {silent, false, unanswered, requireOutage},
		"silent, to a Try": {silent, true, unanswered, requireOutage},
		"a closed client":  {shut, false, "the etcd client is closed", requireFault},
	} {
		t.Run(name, func(t *testing.T) {
			m := keyedmutex.Mutex{Backend: open(t, tc.client, etcdlock.Options{RequestTimeout: 200 * time.Millisecond})}
			_, err := m.Acquire(t.Context(), keyedmutex.Request{Keys: []string{"k"}, Try: tc.try})
			tc.require(t, err, tc.want)
		})
	}

	t.Run("when QueueTimeout ends first", func(t *testing.T) {
		m := keyedmutex.Mutex{Backend: open(t, silent, etcdlock.Options{})}
		_, err := m.Acquire(t.Context(), keyedmutex.Request{Keys: []string{"k"}, QueueTimeout: 200 * time.Millisecond})
		requireOutage(t, err, unanswered)
	})

	t.Run("when the context ends first", func(t *testing.T) {
		cause := errors.New("the apply timed out")
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Second, cause)
		defer cancel()
		_, err := open(t, silent, etcdlock.Options{}).Acquire(ctx, k)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.ErrorIs(t, err, cause)
		assert.ErrorContains(t, err, unanswered)
	})
}

func TestCancelledHolderReleasesItsKeysTogetherInAnOutage(t *testing.T) {
	t.Parallel()
	var (
		mu      sync.Mutex // guards the counts
		pending int
		most    int
	)
	stall := grpc.WithChainUnaryInterceptor(func(ctx context.Context, method string, req, reply any, cc *grpc.ClientConn, send grpc.UnaryInvoker, o ...grpc.CallOption) error {
		if path.Base(method) != "LeaseRevoke" {
			return send(ctx, method, req, reply, cc, o...)
		}
		count := func(n int) {
			mu.Lock()
			defer mu.Unlock()
			pending += n
			most = max(most, pending)
		}
		count(1)
		defer count(-1)
		<-ctx.Done()
		return status.FromContextError(ctx.Err()).Err()
	})
	m := keyedmutex.Mutex{Backend: open(t, connect(t, startEtcd(t).Addrs[0], stall), etcdlock.Options{TTL: longTTL, RequestTimeout: longTTL})}
	ctx, cancel := context.WithCancel(t.Context())
	held, err := m.Lock(ctx, "a", "b", "c")
	cancel()
	require.NoError(t, err)
	held.Unlock()
	assert.Equal(t, 3, most)
}

func TestRefusalIsReportedAndNotRepeated(t *testing.T) {
	t.Parallel()
	b := open(t, connect(t, startEtcdWithUsers(t)), etcdlock.Options{RequestTimeout: longTTL})
	requireFault(t, (<-ask(t, b, k)).Err, "refused a request: etcdserver: user name is empty")
}

func TestDeletedClaimIsLostAndNeverGranted(t *testing.T) {
	t.Parallel()
	client := connect(t, startEtcd(t).Addrs[0])
	b := open(t, client, etcdlock.Options{TTL: shortTTL})
	held := take(t, b, k)
	next := ask(t, b, k)
	awaitTickets(t, client, "/", 2)

	_, err := client.Delete(t.Context(), "/", clientv3.WithPrefix())
	require.NoError(t, err)
	requireOutage(t, (<-next).Err, "lost the place in the queue")
	awaitClosed(t, held.Lost())
	assert.ErrorIs(t, held.Release(t.Context(), keyedmutex.ReleaseOptions{Cooldown: time.Hour}), keyedmutex.ErrLost)
	assert.Empty(t, stored(t, client, "/"))
}

func TestLostAnswersChangeNothing(t *testing.T) {
	t.Parallel()
	etcd := startEtcd(t)
	direct := connect(t, etcd.Addrs[0])
	lossy := connect(t, etcd.Addrs[0], afterAnswer(func(_ string, n int) error {
		if n%2 == 1 {
			return status.Error(codes.Unavailable, "connection reset")
		}
		return nil
	}))
	b := open(t, lossy, etcdlock.Options{TTL: longTTL})

	held := take(t, b, keyedmutex.Claim{Key: "k", Cooldown: time.Minute})
	assert.Len(t, stored(t, direct, "/"), 1)
	require.NoError(t, held.Release(t.Context(), keyedmutex.ReleaseOptions{Cooldown: 100 * time.Millisecond}))
	require.NoError(t, take(t, b, k).Release(t.Context(), keyedmutex.ReleaseOptions{}))
	assert.Empty(t, stored(t, direct, "/"))
}

func TestLateRequestDoesNotUndoACooldown(t *testing.T) {
	t.Parallel()
	// The Txns are the join, the move to the holder's lease and its repeat, and the move to the cool-down's.
	var delivered atomic.Bool
	b := open(t, connect(t, startEtcd(t).Addrs[0], delayedTxn(2, 4, &delivered)), etcdlock.Options{TTL: longTTL})
	held := take(t, b, keyedmutex.Claim{Key: "k", Cooldown: time.Minute})
	require.NoError(t, held.Release(t.Context(), keyedmutex.ReleaseOptions{Cooldown: time.Hour}))
	require.True(t, delivered.Load())
	assert.ErrorContains(t, (<-ask(t, b, keyedmutex.Claim{Key: "k", Try: true})).Err, "cooling down for another")
}

func TestClaimCancelledAtAnyStepLeavesNoTicket(t *testing.T) {
	t.Parallel()
	etcd := startEtcd(t)
	direct := connect(t, etcd.Addrs[0])
	for _, step := range []struct {
		method   string
		n        int
		answered bool // so that it is the next request that is never sent
	}{
		{"Range", 1, false}, {"LeaseGrant", 1, false}, {"LeaseGrant", 1, true}, {"Txn", 1, false},
		{"LeaseGrant", 2, false}, {"LeaseGrant", 2, true}, {"Txn", 2, false},
	} {
		t.Run(fmt.Sprint(step), func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			client := connect(t, etcd.Addrs[0], afterAnswer(func(method string, n int) error {
				if method == step.method && n == step.n {
					if cancel(); !step.answered {
						return status.FromContextError(ctx.Err()).Err()
					}
				}
				return nil
			}))
			b := open(t, client, etcdlock.Options{TTL: longTTL})
			_, err := b.Acquire(ctx, keyedmutex.Claim{Key: "k", Try: true, Cooldown: time.Hour})
			require.ErrorIs(t, err, context.Canceled)
			awaitTickets(t, direct, "/", 0)
		})
	}
}

func TestCooldownThatEtcdWasTooSlowToStoreIsOver(t *testing.T) {
	t.Parallel()
	etcd := startEtcd(t)
	direct := connect(t, etcd.Addrs[0])
	slow := connect(t, etcd.Addrs[0], afterAnswer(func(method string, n int) error {
		for method == "LeaseGrant" && n == 2 { // hold the answer back until that lease has run out
			if all, err := direct.Leases(t.Context()); err != nil || len(all.Leases) == 1 {
				return err
			}
			time.Sleep(50 * time.Millisecond)
		}
		return nil
	}))
	held := take(t, open(t, slow, etcdlock.Options{TTL: longTTL, RequestTimeout: patience}), k)
	require.NoError(t, held.Release(t.Context(), keyedmutex.ReleaseOptions{Cooldown: time.Second}))
	assert.Empty(t, stored(t, direct, "/"))
}
