package merged

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/retry"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/batch"
	"github.com/cloudmut/cloudmut/bench/internal/virtual"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/waiter"
)

// Every way first polls after this long, and no more often. None is told how long a change takes.
const pollGap = 5 * time.Second

const key = "vpce-0123456789abcdef0"

// Add adds a subnet, and waits until that is done.
type Add func(ctx context.Context, subnet int) error

// A Way makes the function that all callers share.
type Way func(*Endpoint) Add

// Provider is what providers do: lock, sleep, call, and wait for the state.
func Provider(e *Endpoint) Add {
	mu := virtual.NewMutex()
	return func(ctx context.Context, subnet int) error {
		mu.Lock()
		defer mu.Unlock()
		time.Sleep(cooldown)
		if err := e.Modify(subnet); err != nil {
			return err
		}
		conf := retry.StateChangeConf{
			Pending: []string{pending}, Target: []string{available},
			Delay: pollGap, MinTimeout: pollGap, Timeout: 10 * time.Minute,
			Refresh: func() (any, string, error) { return e, e.State(), nil },
		}
		_, err := conf.WaitForStateContext(ctx)
		return err
	}
}

// OneAtATime is cloudmut.Run for each change.
func OneAtATime(e *Endpoint) Add {
	locks := new(keyedmutex.Mutex)
	return func(ctx context.Context, subnet int) error {
		m := mutation(e, subnet)
		m.Locks, m.Keys = locks, []string{key}
		return cloudmut.Run(ctx, m)
	}
}

// Batched is a Batcher with the given Linger.
func Batched(linger time.Duration) Way {
	return func(e *Endpoint) Add {
		b := &batch.Batcher[int, struct{}]{
			Locks: new(keyedmutex.Mutex), Linger: linger, Cooldown: cooldown,
			Apply: func(ctx context.Context, _ string, subnets []int) ([]batch.Result[struct{}], error) {
				return nil, cloudmut.Run(ctx, mutation(e, subnets...))
			},
		}
		return func(ctx context.Context, subnet int) error {
			_, err := b.Do(ctx, key, subnet)
			return err
		}
	}
}

func mutation(e *Endpoint, subnets ...int) cloudmut.Mutation {
	wait := func(o waiter.Options) func(context.Context) error {
		return func(ctx context.Context) error {
			return waiter.Until(ctx, o, func(context.Context) (bool, error) { return e.State() == available, nil })
		}
	}
	return cloudmut.Mutation{
		Cooldown: cooldown,
		Ready:    wait(waiter.Options{CalmFor: cooldown}),
		Apply:    func(context.Context) error { return e.Modify(subnets...) },
		Settle:   wait(waiter.Options{Delay: pollGap, MinInterval: pollGap}),
	}
}
