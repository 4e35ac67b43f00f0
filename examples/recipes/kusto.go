package recipes

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/azure/armid"
	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/waiter"
)

// ScriptsClient is shaped like a go-azure-sdk client. Its errors are text.
type ScriptsClient interface {
	CreateOrUpdate(ctx context.Context, id string, script Script) (Poller, error)
	Get(ctx context.Context, id string) (Script, error)
}

// A Poller follows one long-running operation.
type Poller interface {
	PollUntilDone(ctx context.Context) error
}

// A Script is run by the cluster each time that it is sent.
type Script struct{ Content, ForceUpdateTag, ProvisioningState string }

// CreateScript sends in Apply and polls in Await. With CreateOrUpdateThenPoll as
// Apply, a throttled poll would look like a throttled PUT, and be sent again.
func CreateScript(ctx context.Context, client ScriptsClient, id, content string) error {
	cluster, err := armid.LockKey(id)
	if err != nil {
		return err
	}
	script := Script{Content: content, ForceUpdateTag: rand.Text()}
	var poller Poller
	return cloudmut.Run(ctx, cloudmut.Mutation{
		Name:    "create " + id,
		Keys:    []string{cluster},
		Timeout: 30 * time.Minute,
		Apply: func(ctx context.Context) (err error) {
			poller, err = client.CreateOrUpdate(ctx, id, script)
			return err
		},
		Await: func(ctx context.Context) error { return poller.PollUntilDone(ctx) },
		// This poller's "busy" may be the operation's or only the poll's, so Run
		// looks before it sends again. A script that is still running counts as sent...
		Verify: func(ctx context.Context) (bool, error) {
			found, err := client.Get(ctx, id)
			if classify.Is(err, classify.NotFound) {
				return false, nil
			}
			return found.ForceUpdateTag == script.ForceUpdateTag, err
		},
		// ...and since Await is then skipped, Settle has to see it end.
		Settle: func(ctx context.Context) error {
			states := waiter.States[string]{Target: []string{"Succeeded"}, Failed: []string{"Failed", "Canceled"}}
			_, err := waiter.ForState(ctx, waiter.Options{}, states, func(ctx context.Context) (Script, string, error) {
				found, err := client.Get(ctx, id)
				return found, found.ProvisioningState, err
			})
			return err
		},
	})
}
