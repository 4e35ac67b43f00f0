package azure

import (
	"context"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/cloudmut/cloudmut/internal/intercept"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/waiter"
)

// Wait drives p to its end and returns its result, in place of PollUntilDone.
//
// An error that matches waiter.ErrFailed is the operation's own failure, and
// only then can it be safe to submit again. A poll that fails is repeated, as
// waiter.Until would, and so is the read of the result after a success. Any other
// error is Ambiguous and Final. docs/reference/azure.md says how long polls may fail.
//
// Polls keep the client's retry options, unless o.DeniedFor is set. The first
// comes after o.Delay, and later ones honour Retry-After. o.CalmFor, o.StableFor
// and o.Confirmations are ignored: an operation ends once.
//
// Prefer [Run] where you can, since Wait does not see the first answer. If that
// showed an old Succeeded, azcore never polls the operation, and Wait can only
// follow the resource's provisioningState, which may lag.
func Wait[T any](ctx context.Context, o waiter.Options, p *runtime.Poller[T]) (T, error) {
	if p == nil {
		var none T
		return none, tag.Misuse("azure: the poller is nil")
	}
	return wait(ctx, o, &operation[T]{poller: p, ownRetries: o.DeniedFor > 0}, 0)
}

// wait is Wait, where a Location URL may answer 5xx for outageLimit.
func wait[T any](ctx context.Context, o waiter.Options, op *operation[T], outageLimit time.Duration) (T, error) {
	if op.poller.Done() {
		o.Delay = 0
	}
	var last step[T]
	err := intercept.Follow(ctx, o, outageLimit, func(ctx context.Context) intercept.Poll {
		last = op.step(ctx)
		return last.Poll
	})
	return last.result, err
}
