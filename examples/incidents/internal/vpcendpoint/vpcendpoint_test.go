package vpcendpoint_test

import (
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/examples/incidents/internal/replay"
	"github.com/cloudmut/cloudmut/examples/incidents/internal/vpcendpoint"
	"github.com/cloudmut/cloudmut/examples/incidents/vpcendpoint/cure"
	"github.com/cloudmut/cloudmut/examples/internal/bubble"
	"github.com/cloudmut/cloudmut/examples/internal/fakeaws"
	"github.com/cloudmut/cloudmut/examples/internal/fakeec2"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type way = func(aws.Config) vpcendpoint.Modify

var fixes = map[string]way{"one at a time": vpcendpoint.OneAtATime, "batch": vpcendpoint.Batched}

func play(t *testing.T, s vpcendpoint.Scenario) vpcendpoint.Result {
	r, err := s.Play(t.Context())
	require.NoError(t, err)
	return r
}

func TestCommandPasses(t *testing.T) {
	assert.NoError(t, replay.Run(t, io.Discard, true, vpcendpoint.Incident()))
}

func TestOverlappingCallsGet503Then500AndLeaveOrphans(t *testing.T) {
	tests := []struct {
		name       string
		way        way
		collisions int // nine additions and one removal, times the SDK's attempts
	}{
		{"SDK retries on", vpcendpoint.Unguarded, 30},
		{"SDK retries off", vpcendpoint.NoRetries, 10},
	}
	for _, tt := range tests {
		bubble.Run(t, tt.name, func(t *testing.T) {
			r := play(t, vpcendpoint.Scenario{Way: tt.way})
			require.Len(t, r.Collisions, tt.collisions)
			assert.Equal(t, []int{503, 500}, r.Collisions[:2])
			assert.Equal(t, 1, r.Added)
			assert.Len(t, r.Orphans, 10)
		})
	}
}

func TestMutexAloneLeavesOrphans(t *testing.T) {
	tests := map[string]vpcendpoint.Scenario{
		"with a wait for the state":             {Way: vpcendpoint.Locked(0)},
		"with a sleep too, if answers are lost": {Way: vpcendpoint.Locked(time.Minute), LoseEveryNthAnswer: 4},
	}
	for name, s := range tests {
		bubble.Run(t, name, func(t *testing.T) {
			r := play(t, s)
			require.NotEmpty(t, r.Orphans)
			assert.Equal(t, []int{503, 500}, r.Collisions[:2])
			assert.Equal(t, s.LoseEveryNthAnswer > 0, r.Repeats > 0)
		})
	}
	bubble.Run(t, "but not with a sleep and no lost answer", func(t *testing.T) {
		r := play(t, vpcendpoint.Scenario{Way: vpcendpoint.Locked(time.Minute)})
		assert.Equal(t, 10, r.Removed)
		assert.Empty(t, r.Orphans)
	})
}

func TestFixMakesEachChangeOnceAndLeavesNoOrphan(t *testing.T) {
	tests := []struct {
		way             string
		loseEvery, lost int
		calls           int
	}{
		{"one at a time", 0, 0, 20},
		{"one at a time", 4, 5, 20},
		{"one at a time", 1, 20, 20},
		{"batch", 0, 0, 2},
		{"batch", 1, 2, 2},
	}
	for _, tt := range tests {
		bubble.Run(t, fmt.Sprintf("%s, %d answers lost", tt.way, tt.lost), func(t *testing.T) {
			r := play(t, vpcendpoint.Scenario{Way: fixes[tt.way], LoseEveryNthAnswer: tt.loseEvery})
			assert.Empty(t, r.Failed)
			assert.Equal(t, fakeec2.Stats{
				Requests: r.Requests, Modifies: tt.calls, Accepted: tt.calls, LostAnswers: tt.lost, Added: 10, Removed: 10,
			}, r.Stats)
		})
	}
}

func TestBatchIsNineTimesSoonerInCloudTime(t *testing.T) {
	took := map[string]time.Duration{}
	for name, way := range fixes {
		bubble.Run(t, name, func(t *testing.T) {
			start := time.Now()
			require.Empty(t, play(t, vpcendpoint.Scenario{Way: way}).Failed)
			took[name] = time.Since(start)
		})
	}
	assert.Greater(t, took["one at a time"], 9*took["batch"])
}

func TestBadSubnetFailsOnlyItsOwnCaller(t *testing.T) {
	for name, way := range fixes {
		for _, bad := range []string{"subnet-0", "subnet-4", "subnet-9"} {
			bubble.Run(t, name+" "+bad, func(t *testing.T) {
				r := play(t, vpcendpoint.Scenario{Way: way, Missing: bad})
				assert.Len(t, r.Failed, 1)
				assert.True(t, classify.HasCode(r.Failed[bad], "InvalidSubnetId.NotFound"), "%v", r.Failed)
				assert.Equal(t, 9, r.Added)
				assert.Equal(t, 9, r.Removed)
				assert.Empty(t, r.Orphans)
			})
		}
	}
}

func connect(h http.Handler) aws.Config { return fakeaws.Config("us-east-1", h) }

func TestFixSendsAgainWhenTheRequestWasLost(t *testing.T) {
	for name, way := range fixes {
		bubble.Run(t, name, func(t *testing.T) {
			server := fakeec2.New(fakeec2.Options{Subnets: []string{"a"}})
			dropped := false
			modify := way(connect(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.FormValue("Action") == "ModifyVpcEndpoint" && !dropped {
					dropped = true
					panic(http.ErrAbortHandler)
				}
				server.ServeHTTP(w, r)
			})))
			require.NoError(t, modify(t.Context(), cure.Change{Subnet: "a"}))
			assert.True(t, dropped)
			assert.Equal(t, []string{"a"}, server.Stats().Subnets)
			assert.Equal(t, 1, server.Stats().Modifies)
		})
	}
}

func TestFixWaitsOutAStrangersChange(t *testing.T) {
	for name, way := range fixes {
		bubble.Run(t, name, func(t *testing.T) {
			server := fakeec2.New(fakeec2.Options{Subnets: []string{"a", "b"}})
			_, err := ec2.NewFromConfig(connect(server)).ModifyVpcEndpoint(t.Context(), &ec2.ModifyVpcEndpointInput{VpcEndpointId: new(fakeec2.EndpointID), AddSubnetIds: []string{"a"}})
			require.NoError(t, err)
			require.NoError(t, way(connect(server))(t.Context(), cure.Change{Subnet: "b"}))
			assert.Equal(t, []string{"a", "b"}, server.Stats().Subnets)
			assert.Empty(t, server.Stats().Orphans)
		})
	}
}

func TestBatchSendsAdditionsAndRemovalsTogether(t *testing.T) {
	tests := []struct {
		name     string
		changes  []cure.Change
		accepted int
		want     []string
	}{
		{"of different subnets", []cure.Change{{Subnet: "b"}, {Subnet: "a", Remove: true}}, 1, []string{"b"}},
		{"but in order for one subnet", []cure.Change{{Subnet: "a", Remove: true}, {Subnet: "a"}}, 2, []string{"a"}},
	}
	for _, tt := range tests {
		bubble.Run(t, tt.name, func(t *testing.T) {
			server := fakeec2.New(fakeec2.Options{Subnets: []string{"a", "b"}})
			modify := vpcendpoint.Batched(connect(server))
			require.NoError(t, modify(t.Context(), cure.Change{Subnet: "a"}))
			assert.Empty(t, replay.AtOnce(tt.changes, func(c cure.Change) error { return modify(t.Context(), c) }))
			assert.Equal(t, tt.want, server.Stats().Subnets)
			assert.Equal(t, 1+tt.accepted, server.Stats().Accepted)
			assert.Empty(t, server.Stats().Orphans)
		})
	}
}

func TestOneRuleInTheConfigurationCuresUntouchedCalls(t *testing.T) {
	bubble.Run(t, "", func(t *testing.T) {
		r := play(t, vpcendpoint.Scenario{Way: vpcendpoint.ByRule})
		assert.Equal(t, []int{10, 10}, []int{r.Added, r.Removed})
		assert.Empty(t, r.Collisions)
		assert.Empty(t, r.Failed)
	})
}
