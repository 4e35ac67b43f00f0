package etcdlock_test

import (
	"context"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cloudmut/cloudmut"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/etcdlock"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/backendtest"
	"github.com/cloudmut/cloudmut/progress"
)

// refusing fails the requests whose method starts with prefix, while on is set.
func refusing(on *atomic.Bool, prefix string, err error) grpc.DialOption {
	return grpc.WithChainUnaryInterceptor(func(ctx context.Context, method string, req, reply any, cc *grpc.ClientConn, send grpc.UnaryInvoker, o ...grpc.CallOption) error {
		if on.Load() && strings.HasPrefix(path.Base(method), prefix) {
			return err
		}
		return send(ctx, method, req, reply, cc, o...)
	})
}

func TestAClaimThatIsDeletedDuringAShortRunIsErrLost(t *testing.T) {
	t.Parallel()
	client := connect(t, startEtcd(t).Addrs[0])
	for _, cooldown := range []time.Duration{0, time.Nanosecond, time.Minute} {
		assert.ErrorIs(t, cloudmut.Run(t.Context(), cloudmut.Mutation{
			Locks: &keyedmutex.Mutex{Backend: open(t, client, etcdlock.Options{TTL: longTTL})}, Keys: []string{"k"}, Cooldown: cooldown,
			Apply: func(ctx context.Context) error {
				_, err := client.Delete(ctx, "/", clientv3.WithPrefix())
				return err
			},
		}), keyedmutex.ErrLost, "with a cool-down of %v", cooldown)
	}
}

func TestALostHolderIsWarnedToldWhyAndRenewedUntilItsUnlock(t *testing.T) {
	t.Parallel()
	var denied atomic.Bool
	seen := newTraffic()
	// A renewal ends with a read. While only that fails, the lease counts as lost and does not run out.
	client := connect(t, startEtcd(t).Addrs[0], seen.option(), refusing(&denied, "Range", status.Error(codes.PermissionDenied, "the password has changed")))
	ctx, events := kit.Observe(t.Context())
	held, err := (&keyedmutex.Mutex{Backend: open(t, client, etcdlock.Options{TTL: shortTTL})}).Lock(ctx, "k")
	require.NoError(t, err)
	defer held.Unlock()
	denied.Store(true)
	awaitClosed(t, held.Context().Done())
	assert.ErrorIs(t, held.Err(), keyedmutex.ErrLost)
	assert.ErrorContains(t, held.Err(), "the password has changed")
	require.Len(t, events(progress.Failed), 1)
	assert.ErrorContains(t, events(progress.Failed)[0].Err, "the password has changed")

	denied.Store(false)
	renewals := seen.answers("LeaseKeepAlive")
	await(t, "renewals", func() bool { return seen.answers("LeaseKeepAlive") >= renewals+2 })
	assert.ErrorIs(t, held.Err(), keyedmutex.ErrLost)
}

func TestTheNextClaimFinishesARelease(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	b := open(t, connect(t, startEtcd(t).Addrs[0], refusing(&down, "", status.Error(codes.Unavailable, "no leader"))), etcdlock.Options{TTL: longTTL})
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for _, cooldown := range []time.Duration{0, time.Second, time.Hour} {
		held := take(t, b, keyedmutex.Claim{Key: "k", Try: true})
		down.Store(true)
		backendtest.RequireOutage(t, held.Release(ended, keyedmutex.ReleaseOptions{Cooldown: cooldown}), "stays closed")
		down.Store(false)
	}
	assert.ErrorContains(t, (<-ask(t, b, keyedmutex.Claim{Key: "k", Try: true})).Err, "cooling down")
}

func TestATryDoesNotWaitForTheRequestTimeoutWhileEtcdIsDown(t *testing.T) {
	t.Parallel()
	etcd := startEtcd(t)
	m := keyedmutex.Mutex{Backend: open(t, connect(t, etcd.Addrs[0]), etcdlock.Options{})}
	etcd.Kill()
	began := time.Now()
	_, err := m.Acquire(t.Context(), keyedmutex.Request{Keys: []string{"k"}, Try: true})
	backendtest.RequireOutage(t, err, "did not answer")
	assert.Less(t, time.Since(began), 15*time.Second)
}
