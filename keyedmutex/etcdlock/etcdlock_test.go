package etcdlock_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/etcdlock"
)

func TestBadInputIsNamed(t *testing.T) {
	client := clientv3.NewCtxClient(t.Context()) // connected to nothing
	newErr := func(_ *etcdlock.Backend, err error) error { return err }
	for want, err := range map[string]error{
		"client is nil":              newErr(etcdlock.New(nil, etcdlock.Options{})),
		"TTL is negative":            newErr(etcdlock.New(client, etcdlock.Options{TTL: -1})),
		"RequestTimeout is negative": newErr(etcdlock.New(client, etcdlock.Options{RequestTimeout: -1})),
		"not made by New":            (<-ask(t, &etcdlock.Backend{}, k)).err,
		"Key is empty":               (<-ask(t, open(t, client, etcdlock.Options{}), keyedmutex.Claim{})).err,
	} {
		assert.ErrorContains(t, err, want)
	}
}

func TestOnlyTheSamePrefixExcludes(t *testing.T) {
	t.Parallel()
	client := connect(t, startEtcd(t).endpoint)
	take(t, open(t, client, etcdlock.Options{Prefix: "/team"}), k)
	for prefix, want := range map[string]error{
		"/team": keyedmutex.ErrLocked, "/team/": keyedmutex.ErrLocked, "/team/a": nil, "/tea": nil, "": nil,
	} {
		a := <-ask(t, open(t, client, etcdlock.Options{Prefix: prefix}), keyedmutex.Claim{Key: "k", Try: true})
		if assert.ErrorIs(t, a.err, want, "prefix %q", prefix); a.err == nil {
			a.granted(t)
		}
	}
}

func TestLongestDurationsDoNotOverflow(t *testing.T) {
	t.Parallel()
	const longest = time.Duration(math.MaxInt64)
	b := open(t, connect(t, startEtcd(t).endpoint), etcdlock.Options{TTL: longest, RequestTimeout: longest})
	held := take(t, b, keyedmutex.Claim{Key: "k", Cooldown: longest})
	require.NoError(t, held.Release(t.Context(), keyedmutex.ReleaseOptions{Cooldown: longest}))
	assert.ErrorIs(t, (<-ask(t, b, keyedmutex.Claim{Key: "k", Try: true})).err, keyedmutex.ErrLocked)
}
