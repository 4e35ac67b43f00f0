package recipes_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/examples/internal/bubble"
	"github.com/cloudmut/cloudmut/examples/recipes"
	"github.com/cloudmut/cloudmut/keyedmutex"
)

// fakeSubnets has one subnet or, with no ID, none. A Put makes it, whatever was there.
type fakeSubnets struct {
	mu     sync.Mutex // guards subnet
	subnet recipes.Subnet
}

func (f *fakeSubnets) Get(_ context.Context, id string) (recipes.Subnet, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.subnet.ID != id {
		return recipes.Subnet{}, azureError(404, "ResourceNotFound")
	}
	return f.subnet, nil
}

func (f *fakeSubnets) Put(_ context.Context, subnet recipes.Subnet) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.subnet = subnet
	return nil
}

func TestDetachingActsOnWhatIsThereUnderTheLocks(t *testing.T) {
	const (
		network = providers + "Microsoft.Network/virtualNetworks/n"
		id      = network + "/subnets/a"
		groupA  = providers + "Microsoft.Network/networkSecurityGroups/a"
		groupB  = providers + "Microsoft.Network/networkSecurityGroups/b"
	)
	for _, tt := range []struct {
		name            string
		meanwhile, want recipes.Subnet
		needs           string // the group that it has to wait for
	}{
		{"a route table is added", recipes.Subnet{ID: id, SecurityGroupID: groupA, RouteTableID: "r"}, recipes.Subnet{ID: id, RouteTableID: "r"}, groupA},
		{"the group is swapped", recipes.Subnet{ID: id, SecurityGroupID: groupB}, recipes.Subnet{ID: id}, groupB},
		{"the group is detached", recipes.Subnet{ID: id}, recipes.Subnet{ID: id}, ""},
		{"the subnet is deleted", recipes.Subnet{}, recipes.Subnet{}, ""},
	} {
		bubble.Run(t, tt.name, func(t *testing.T) {
			client := &fakeSubnets{subnet: recipes.Subnet{ID: id, SecurityGroupID: groupA}}
			hold := func(id string, d time.Duration) {
				held, err := keyedmutex.Default().Lock(t.Context(), strings.ToLower(id))
				require.NoError(t, err)
				held.UnlockAfter(d)
			}
			start, wait := time.Now(), time.Minute
			hold(network, wait)
			if tt.needs != "" {
				wait = 5 * time.Minute
				hold(tt.needs, wait)
			}

			done := make(chan error)
			go func() { done <- recipes.DetachSecurityGroup(t.Context(), client, id) }()
			synctest.Wait()
			require.NoError(t, client.Put(t.Context(), tt.meanwhile))

			require.NoError(t, <-done)
			assert.Equal(t, tt.want, client.subnet)
			assert.WithinDuration(t, start.Add(wait), time.Now(), time.Second)
		})
	}
}
