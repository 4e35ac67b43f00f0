package serial

import (
	"context"
	"errors"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/cenkalti/backoff/v4"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/azure"
	"github.com/cloudmut/cloudmut/bench/internal/fakecluster"
	"github.com/cloudmut/cloudmut/bench/internal/virtual"
	"github.com/cloudmut/cloudmut/keyedmutex"
)

// Create makes the script id, and waits until that is done.
type Create func(ctx context.Context, id string) error

// A Way makes the function that all callers share.
type Way func(fakecluster.Client) Create

// Ours is azure.Run, with no settings.
func Ours(client fakecluster.Client) Create {
	m := cloudmut.Mutation{Locks: new(keyedmutex.Mutex)}
	return func(ctx context.Context, id string) error {
		_, err := azure.Run(ctx, id, m, func(ctx context.Context) (*runtime.Poller[fakecluster.Script], error) {
			return client.BeginCreate(ctx, id)
		})
		return err
	}
}

// Locked polls at the given frequency, with the cluster locked. 0 is azcore's default.
func Locked(frequency time.Duration) Way {
	return func(client fakecluster.Client) Create {
		mu := virtual.NewMutex()
		return func(ctx context.Context, id string) error {
			mu.Lock()
			defer mu.Unlock()
			return client.Create(ctx, id, frequency)
		}
	}
}

// Retried takes no lock. It submits again after each conflict, at backoff's default intervals, for as long as it takes.
func Retried(client fakecluster.Client) Create {
	return func(ctx context.Context, id string) error {
		return backoff.Retry(func() error {
			err := client.Create(ctx, id, time.Second)
			if failure, ok := errors.AsType[*azcore.ResponseError](err); ok && failure.ErrorCode == fakecluster.Conflict {
				return err
			}
			return backoff.Permanent(err)
		}, backoff.WithContext(backoff.NewExponentialBackOff(backoff.WithMaxElapsedTime(0)), ctx))
	}
}
