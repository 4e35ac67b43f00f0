package etcdlock_test

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/goleak"

	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/etcdlock"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/backendtest"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/compat"
	"github.com/cloudmut/cloudmut/keyedmutex/locktest"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "4") // most tests only wait for a lease; the command line overrides this
	goleak.VerifyTestMain(m)
}

const (
	// shortTTL is for tests that wait for a lease to run out. Any shorter, and a busy machine loses good ones.
	shortTTL = 10 * time.Second
	// longTTL is for the rest: no lease runs out, so none can hide a ticket that was left behind.
	longTTL = time.Hour
)

func TestConformance(t *testing.T) {
	t.Parallel()
	// Only those whose leases must run out get the short TTL: the child processes, and the one that is cut off.
	openShort := func(t testing.TB, client *clientv3.Client) keyedmutex.Backend {
		return backendtest.Patient(open(t, client, etcdlock.Options{TTL: shortTTL}), "did not renew", "did not answer")
	}
	locktest.Run(t, locktest.Config{
		Store: func(t testing.TB) string { return startEtcd(t).Addrs[0] },
		Open: func(t testing.TB, endpoint string) keyedmutex.Backend {
			if flag.NArg() > 0 { // one of locktest's child processes
				return openShort(t, connect(t, endpoint))
			}
			return open(t, connect(t, endpoint), etcdlock.Options{TTL: time.Minute, RequestTimeout: patience})
		},
		OpenSeverable: func(t testing.TB, endpoint string) (keyedmutex.Backend, func()) {
			var c partition
			return openShort(t, connect(t, endpoint, c.option())), c.sever
		},
		Patience: patience,
	})
}

func TestReleasedAndCurrentProcessesExcludeEachOther(t *testing.T) {
	t.Parallel()
	endpoint := startEtcd(t).Addrs[0]
	compat.Run(t, "etcdlock", endpoint, shortTTL, open(t, connect(t, endpoint), etcdlock.Options{}))
}

var (
	ask           = backendtest.Ask
	take          = backendtest.Take
	requireFault  = backendtest.RequireFault
	requireOutage = backendtest.RequireOutage
)

func open(t testing.TB, client *clientv3.Client, o etcdlock.Options) *etcdlock.Backend {
	t.Helper()
	b, err := etcdlock.New(client, o)
	require.NoError(t, err)
	return b
}

// stored returns all that etcd has below prefix, oldest first.
func stored(t testing.TB, client *clientv3.Client, prefix string) []*mvccpb.KeyValue {
	t.Helper()
	found, err := client.Get(t.Context(), prefix, clientv3.WithPrefix(), clientv3.WithSort(clientv3.SortByCreateRevision, clientv3.SortAscend))
	require.NoError(t, err)
	return found.Kvs
}

func awaitTickets(t testing.TB, client *clientv3.Client, prefix string, n int) {
	t.Helper()
	await(t, fmt.Sprint(n, " tickets"), func() bool { return len(stored(t, client, prefix)) == n })
}

func await(t testing.TB, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(10 * time.Millisecond) {
		require.Less(t, time.Since(start), patience, "waiting for %s", what)
	}
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func awaitClosed(t testing.TB, c <-chan struct{}) {
	t.Helper()
	select {
	case <-c:
	case <-time.After(patience):
		require.Fail(t, "the channel stayed open")
	}
}
