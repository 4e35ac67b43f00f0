package recipes_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/cloudmut/cloudmut/examples/internal/bubble"
	"github.com/cloudmut/cloudmut/examples/recipes"
)

// fakeCluster takes a minute for a change, and refuses one to a resource that
// is, holds or is held by one that is changing.
type fakeCluster struct {
	mu        sync.Mutex           // guards everything below
	busyUntil map[string]time.Time // by lower-case ID
	conflicts int
}

func (c *fakeCluster) ScalePool(_ context.Context, id string, _ int) error { return c.change(id) }
func (c *fakeCluster) Upgrade(_ context.Context, id, _ string) error       { return c.change(id) }

func (c *fakeCluster) change(id string) error {
	id = strings.ToLower(id) + "/"
	c.mu.Lock()
	for other, end := range c.busyUntil {
		if time.Now().Before(end) && (strings.HasPrefix(id, other) || strings.HasPrefix(other, id)) {
			c.conflicts++
			c.mu.Unlock()
			return azureError(409, "AnotherOperationInProgress")
		}
	}
	c.busyUntil[id] = time.Now().Add(time.Minute)
	c.mu.Unlock()
	time.Sleep(time.Minute)
	return nil
}

func TestPoolsShareTheirClusterAndAnUpgradeDoesNot(t *testing.T) {
	const id = providers + "Microsoft.ContainerService/managedClusters/c"
	for _, tt := range []struct {
		name  string
		pools []string // in order of arrival; "" is an upgrade
		took  time.Duration
	}{
		{"three pools", []string{"a", "b", "c"}, time.Minute},
		{"one pool twice", []string{"a", "A"}, 2 * time.Minute},
		{"an upgrade between pools", []string{"a", "b", "", "c", "d"}, 3 * time.Minute},
	} {
		bubble.Run(t, tt.name, func(t *testing.T) {
			cluster, start := &fakeCluster{busyUntil: map[string]time.Time{}}, time.Now()
			together(len(tt.pools), func(i int) {
				time.Sleep(time.Duration(i) * time.Millisecond)
				if pool := tt.pools[i]; pool != "" {
					assert.NoError(t, recipes.ScalePool(t.Context(), cluster, id+"/agentPools/"+pool, 3))
				} else {
					assert.NoError(t, recipes.UpgradeCluster(t.Context(), cluster, id, "1.33"))
				}
			})
			assert.Zero(t, cluster.conflicts)
			assert.WithinDuration(t, start.Add(tt.took), time.Now(), time.Second)
		})
	}
}
