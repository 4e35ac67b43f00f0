package migrating

import (
	"context"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/retryable"
)

// Functions is the part of an SDK that creates a function.
type Functions interface {
	Create(ctx context.Context, name string) (arn string, err error)
	Find(ctx context.Context, name string) (arn string, found bool, err error)
}

// CreateFunction was a RetryContext that returned RetryableError while a new role was not yet visible.
func CreateFunction(ctx context.Context, client Functions, name string) (string, error) {
	policy := retryable.Policy{
		Timeout: 10 * time.Minute,
		For:     retryable.Windows{Propagating: 5 * time.Minute},
		Rules: classify.Rules{
			{Code: "InvalidParameterValueException", Message: "cannot be assumed", Kind: classify.Propagating},
		},
	}
	return retryable.DoVerified(ctx, policy,
		func(ctx context.Context) (string, error) { return client.Create(ctx, name) },
		func(ctx context.Context) (string, bool, error) { return client.Find(ctx, name) })
}
