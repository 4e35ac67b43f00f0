package etcdlock_test

import (
	"fmt"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/etcdlock"
)

// The literals in this file are what released programs read and write. They must never change.
const queueOfK = "/cloudmut/locks/8254c329a92850f6d539dd376f4816ee2764517da5e0235514af433164480d7a/"

func TestVersion1IsWritten(t *testing.T) {
	t.Parallel()
	client := connect(t, startEtcd(t).Addrs[0])
	host, err := os.Hostname()
	require.NoError(t, err)
	who := fmt.Sprintf(`"holder":"script a","host":%q,"pid":%d,"key":"k"`, host, os.Getpid())
	expect := func(n int, value string, ttl int64) int64 {
		t.Helper()
		awaitTickets(t, client, "/", n)
		ticket := stored(t, client, "/")[n-1]
		assert.Regexp(t, "^"+queueOfK+"[A-Z2-7]{26,}$", string(ticket.Key))
		assert.Equal(t, value, regexp.MustCompile(`\d{19}`).ReplaceAllString(string(ticket.Value), "TIME"))
		lease, err := client.TimeToLive(t.Context(), clientv3.LeaseID(ticket.Lease))
		require.NoError(t, err)
		assert.Equal(t, ttl, lease.GrantedTTL)
		return ticket.CreateRevision
	}
	b := open(t, client, etcdlock.Options{})

	held := take(t, b, keyedmutex.Claim{Key: "k", Holder: "script a", Cooldown: time.Minute})
	expect(1, `{"version":1,`+who+`,"held":true,"since_unix_ns":TIME,"cooldown_ns":60000000000}`, 30+60)
	next := ask(t, b, keyedmutex.Claim{Key: "k", Holder: "script a", Shared: true, Cooldown: time.Minute})
	place := expect(2, `{"version":1,"shared":true,`+who+`,"since_unix_ns":TIME}`, 30)
	require.NoError(t, held.Release(t.Context(), keyedmutex.ReleaseOptions{}))
	require.NoError(t, (<-next).Granted(t).Release(t.Context(), keyedmutex.ReleaseOptions{Cooldown: 90500 * time.Millisecond}))
	assert.Equal(t, place, expect(1, `{"version":1,"shared":true,"cooling_ns":90500000000,`+who+`,"since_unix_ns":TIME}`, 91))

	leases, err := client.Leases(t.Context())
	require.NoError(t, err)
	assert.Len(t, leases.Leases, 1, "only the cool-down's lease is left")
}

func TestVersion1IsReadAndOthersAreRefused(t *testing.T) {
	t.Parallel()
	client := connect(t, startEtcd(t).Addrs[0])
	b := open(t, client, etcdlock.Options{TTL: longTTL})
	const (
		exclusive = `{"version":1,"holder":"old","host":"ci-7","pid":42,"key":"k"}`
		shared    = `{"version":1,"shared":true,"holder":"old","host":"ci-7","pid":42}`
		cooling   = `{"version":1,"shared":true,"cooling_ns":60000000000}`
		byOld     = `held by "old"`
	)
	for name, tc := range map[string]struct {
		queue  []string
		shared bool
		locked string
		fault  string
	}{
		"exclusive":                  {queue: []string{exclusive}, shared: true, locked: `process 42 on "ci-7"`},
		"shared, to exclusive":       {queue: []string{shared}, locked: byOld},
		"shared, to shared":          {queue: []string{shared, cooling}, shared: true},
		"cooling":                    {queue: []string{cooling}, locked: "cooling down for another"},
		"cooling beside a holder":    {queue: []string{cooling, shared}, locked: byOld},
		"cooling before a waiter":    {queue: []string{cooling, exclusive}, shared: true, locked: "cooling down for another"},
		"a field that is not known":  {queue: []string{`{"version":1,"shared":true,"colour":"red"}`}, shared: true},
		"a later version":            {queue: []string{`{"version":2,"shared":true}`}, shared: true, fault: "unknown format"},
		"a later version further on": {queue: []string{shared, `{"version":2}`}, shared: true, fault: "unknown format"},
		"no version":                 {queue: []string{`{}`}, fault: "unknown format"},
		"another program's":          {queue: []string{""}, fault: "unknown format"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := client.Delete(t.Context(), "/", clientv3.WithPrefix())
			require.NoError(t, err)
			for i, value := range tc.queue {
				_, err := client.Put(t.Context(), fmt.Sprint(queueOfK, 9-i), value) // names do not give the order
				require.NoError(t, err)
			}
			a := <-ask(t, b, keyedmutex.Claim{Key: "k", Shared: tc.shared, Try: tc.fault == ""})
			switch {
			case tc.fault != "":
				requireFault(t, a.Err, tc.fault)
				awaitTickets(t, client, "/", len(tc.queue))
			case tc.locked != "":
				assert.ErrorIs(t, a.Err, keyedmutex.ErrLocked)
				assert.ErrorContains(t, a.Err, tc.locked)
			default:
				a.Granted(t)
			}
		})
	}

	t.Run("a waiter times a cool-down itself", func(t *testing.T) {
		_, err := client.Delete(t.Context(), "/", clientv3.WithPrefix())
		require.NoError(t, err)
		_, err = client.Put(t.Context(), queueOfK+"OLD", `{"version":1,"cooling_ns":300000000}`) // no lease would end it
		require.NoError(t, err)
		start := time.Now()
		take(t, b, k)
		assert.GreaterOrEqual(t, time.Since(start), 300*time.Millisecond)
	})
}
