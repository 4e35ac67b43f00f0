// Package vpcendpoint replays ten subnets being added to one VPC endpoint at once, and then removed.
package vpcendpoint

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cloudmut/cloudmut/examples/incidents/internal/replay"
	"github.com/cloudmut/cloudmut/examples/incidents/vpcendpoint/cure"
	"github.com/cloudmut/cloudmut/examples/internal/fakeaws"
	"github.com/cloudmut/cloudmut/examples/internal/fakeec2"
	"github.com/cloudmut/cloudmut/keyedmutex"
)

const subnets = 10

// Incident lists the ways, and what each must show.
func Incident() replay.Incident {
	const bad = "subnet-3"
	return replay.Incident{
		Title: "VPC endpoint: 10 subnets added at once, then removed",
		Ways: []replay.Way{
			replay.Without("unguarded", Scenario{Way: Unguarded}, Result.collided),
			replay.Without("unguarded, SDK retries off", Scenario{Way: NoRetries}, Result.collided),
			replay.Without("mutex, wait for the state", Scenario{Way: Locked(0)}, Result.collided),
			replay.Without("+ a sleep, lost answers", Scenario{Way: Locked(time.Minute), LoseEveryNthAnswer: 4},
				func(r Result) bool { return r.collided() && r.Repeats > 0 }),
			replay.With("unguarded, one rule in the config", Scenario{Way: ByRule},
				func(r Result) bool { return r.healthy() && r.Modifies == 2*subnets }),
			replay.With("cloudmut.Run, one at a time", Scenario{Way: OneAtATime},
				func(r Result) bool { return r.healthy() && r.Modifies == 2*subnets }),
			replay.With("+ lost answers", Scenario{Way: OneAtATime, LoseEveryNthAnswer: 4},
				func(r Result) bool { return r.healthy() && r.LostAnswers > 0 }),
			replay.With("batch", Scenario{Way: Batched},
				func(r Result) bool { return r.healthy() && r.Modifies == 2 }),
			replay.With("+ one bad subnet", Scenario{Way: Batched, Missing: bad},
				func(r Result) bool { return r.healthy(bad) }),
		},
	}
}

// Modify is one way to make a change. It is called from many goroutines.
type Modify func(context.Context, cure.Change) error

// ByRule is the calls that fail, untouched, on a client whose configuration has one rule.
func ByRule(cfg aws.Config) Modify { return Unguarded(cure.WithRule(cfg)) }

// OneAtATime is the fix with a call for each change.
func OneAtATime(cfg aws.Config) Modify {
	client := cure.NewClient(cfg)
	return func(ctx context.Context, c cure.Change) error { return cure.Modify(ctx, client, fakeec2.EndpointID, c) }
}

// Batched is the fix with one call for all that has queued.
func Batched(cfg aws.Config) Modify {
	batcher := cure.NewBatcher(cure.NewClient(cfg))
	return func(ctx context.Context, c cure.Change) error {
		_, err := batcher.Do(ctx, fakeec2.EndpointID, c)
		return err
	}
}

// A Scenario is a way to change subnets, and what else goes on.
type Scenario struct {
	Way                func(aws.Config) Modify
	LoseEveryNthAnswer int
	Missing            string // of subnet-0 to subnet-9, one that does not exist
}

// Play adds every subnet, and then removes those whose callers were told of success.
func (s Scenario) Play(ctx context.Context) (Result, error) {
	keyedmutex.SetDefault(new(keyedmutex.Mutex)) // like a new process, with no cool-down left from the last replay

	var wanted, existing []string
	for i := range subnets {
		subnet := fmt.Sprint("subnet-", i)
		wanted = append(wanted, subnet)
		if subnet != s.Missing {
			existing = append(existing, subnet)
		}
	}
	server := fakeec2.New(fakeec2.Options{Subnets: existing, LoseEveryNthAnswer: s.LoseEveryNthAnswer})
	modify := s.Way(fakeaws.Config("us-east-1", server))

	failed := replay.AtOnce(wanted, func(subnet string) error { return modify(ctx, cure.Change{Subnet: subnet}) })
	added := slices.DeleteFunc(wanted, func(subnet string) bool { return failed[subnet] != nil })
	maps.Copy(failed, replay.AtOnce(added, func(subnet string) error { return modify(ctx, cure.Change{Subnet: subnet, Remove: true}) }))
	return Result{Stats: server.Stats(), Failed: failed}, nil
}

// A Result is the fake's counts, and what the callers were told.
type Result struct {
	fakeec2.Stats
	Failed map[string]error // by subnet
}

// Calls implements [replay.Result].
func (r Result) Calls() int { return r.Requests }

func (r Result) String() string {
	s := fmt.Sprintf("%d added, %d removed", r.Added, r.Removed)
	if len(r.Collisions) > 0 {
		s += fmt.Sprintf("; %d", r.Collisions[0])
		if later := slices.IndexFunc(r.Collisions, func(status int) bool { return status != r.Collisions[0] }); later > 0 {
			s += fmt.Sprintf(", then %d", r.Collisions[later])
		}
		return s + fmt.Sprintf("; %d orphaned interfaces", len(r.Orphans))
	}
	s += fmt.Sprintf(" in %d writes; %d orphaned interfaces", r.Modifies, len(r.Orphans))
	if r.LostAnswers > 0 {
		s += fmt.Sprintf(", %d repeats", r.Repeats)
	}
	if len(r.Failed) > 0 {
		s += fmt.Sprintf("; failed: %s", slices.Sorted(maps.Keys(r.Failed)))
	}
	return s
}

func (r Result) collided() bool {
	return len(r.Orphans) > 0 && r.Collisions[0] == http.StatusServiceUnavailable &&
		slices.Contains(r.Collisions, http.StatusInternalServerError)
}

// healthy says that every subnet but the bad ones came and went once, and that only those failed.
func (r Result) healthy(bad ...string) bool {
	good := subnets - len(bad)
	return r.Added == good && r.Removed == good && len(r.Orphans) == 0 && r.Repeats == 0 &&
		slices.Equal(slices.Sorted(maps.Keys(r.Failed)), bad)
}
