package fakeconsul_test

import (
	"testing"
	"time"

	"github.com/hashicorp/consul/api"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/cloudmut/cloudmut/examples/internal/bubble"
	"github.com/cloudmut/cloudmut/examples/internal/fakeconsul"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// connect returns a server with one key under a/b/, at index 2.
func connect(t *testing.T) (*fakeconsul.Server, *api.KV) {
	server := fakeconsul.New()
	kv, err := fakeconsul.Connect(server)
	require.NoError(t, err)
	_, err = kv.Put(&api.KVPair{Key: "a/b/one", Value: []byte("1")}, nil)
	require.NoError(t, err)
	return server, kv
}

func TestOnlyAConsistentReadIsHonestInAnElection(t *testing.T) {
	tests := []struct {
		name           string
		options        api.QueryOptions
		election, took time.Duration
		keys, lies     int
		index          uint64
		err            string
	}{
		{name: "no election", options: api.QueryOptions{AllowStale: true}, keys: 1, index: 2},
		{name: "stale", options: api.QueryOptions{AllowStale: true}, election: time.Minute, lies: 1, index: 3},
		{name: "default", election: time.Minute, lies: 1, index: 3},
		{name: "consistent, short election", options: api.QueryOptions{RequireConsistent: true}, election: time.Second, took: time.Second, keys: 1, index: 2},
		{name: "consistent, long election", options: api.QueryOptions{RequireConsistent: true}, election: time.Minute, took: fakeconsul.LeaderTimeout, err: "500 (No cluster leader)"},
	}
	for _, tt := range tests {
		bubble.Run(t, tt.name, func(t *testing.T) {
			server, kv := connect(t)
			server.Elect(tt.election)
			start := time.Now()
			pairs, meta, err := kv.List("a/b/", &tt.options)
			assert.Equal(t, tt.took, time.Since(start))
			assert.Len(t, pairs, tt.keys)
			assert.Equal(t, tt.lies, server.Stats().FalseEmpties)
			if tt.err != "" {
				assert.ErrorContains(t, err, tt.err)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, tt.index, meta.LastIndex)
			assert.True(t, meta.KnownLeader)
			assert.Less(t, meta.LastContact, 200*time.Millisecond)
		})
	}
}

func TestBlockingQueryWakesForItsOwnPrefixOnly(t *testing.T) {
	tests := []struct {
		deleted string
		took    time.Duration
		keys    int
		index   uint64
	}{
		{"a/b/", time.Second, 0, 3},
		{"a/c/", time.Minute, 1, 2},
		{"a/", time.Minute, 0, 1}, // the keys are gone, and the index falls
	}
	for _, tt := range tests {
		bubble.Run(t, tt.deleted, func(t *testing.T) {
			_, kv := connect(t)
			start := time.Now()
			time.AfterFunc(time.Second, func() {
				_, err := kv.DeleteTree(tt.deleted, nil)
				assert.NoError(t, err)
			})
			pairs, meta, err := kv.List("a/b/", &api.QueryOptions{WaitIndex: 2, WaitTime: time.Minute})
			require.NoError(t, err)
			assert.Equal(t, tt.took, time.Since(start))
			assert.Len(t, pairs, tt.keys)
			assert.Equal(t, tt.index, meta.LastIndex)
		})
	}
}
