package kusto

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/kusto/armkusto/v2"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/azure"
	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/retryable"
	"github.com/cloudmut/cloudmut/waiter"
)

// changeTimeout does not count time in the queue, however many scripts a cluster has.
const changeTimeout = 30 * time.Minute

type scripts struct{ client *armkusto.ScriptsClient }

// put runs a script, once.
func (s scripts) put(ctx context.Context, id scriptID, content string) error {
	tag := rand.Text() // the service shows it, which tells this change from an earlier one
	script := armkusto.Script{Properties: &armkusto.ScriptProperties{ScriptContent: &content, ForceUpdateTag: &tag}}
	m := cloudmut.Mutation{
		Timeout: changeTimeout,
		// The answer was lost. A script that is still running counts as sent...
		Verify: func(ctx context.Context) (bool, error) {
			found, err := s.get(ctx, id)
			if classify.Is(err, classify.NotFound) {
				return false, nil
			}
			return found.tag == tag, err
		},
		// ...so its end is waited for here.
		Settle: func(ctx context.Context) error {
			states := waiter.States[armkusto.ProvisioningState]{
				Target: []armkusto.ProvisioningState{armkusto.ProvisioningStateSucceeded},
				Failed: []armkusto.ProvisioningState{armkusto.ProvisioningStateFailed, armkusto.ProvisioningStateCanceled},
			}
			_, err := waiter.ForState(ctx, waiter.Options{}, states, func(ctx context.Context) (status, armkusto.ProvisioningState, error) {
				found, err := s.get(ctx, id)
				return found, found.state, err
			})
			return err
		},
	}
	_, err := azure.Run(ctx, id.full, m, func(ctx context.Context) (*runtime.Poller[armkusto.ScriptsClientCreateOrUpdateResponse], error) {
		return s.client.BeginCreateOrUpdate(ctx, id.group, id.cluster, id.database, id.name, script, nil)
	})
	return err
}

func (s scripts) delete(ctx context.Context, id scriptID) error {
	m := cloudmut.Mutation{Timeout: changeTimeout, Idempotent: true}
	_, err := azure.Run(ctx, id.full, m, func(ctx context.Context) (*runtime.Poller[armkusto.ScriptsClientDeleteResponse], error) {
		return s.client.BeginDelete(ctx, id.group, id.cluster, id.database, id.name, nil)
	})
	if classify.Is(err, classify.NotFound) { // never that of a poll
		return nil
	}
	return err
}

func (s scripts) exists(ctx context.Context, id scriptID) (bool, error) {
	err := retryable.Do(ctx, retryable.Policy{Timeout: 5 * time.Minute}, func(ctx context.Context) error {
		_, err := s.get(ctx, id)
		return err
	})
	if classify.Is(err, classify.NotFound) {
		return false, nil
	}
	return err == nil, err
}

// A status is all that the service shows of a script: never its content.
type status struct {
	tag   string
	state armkusto.ProvisioningState
}

func (s scripts) get(ctx context.Context, id scriptID) (status, error) {
	resp, err := s.client.Get(ctx, id.group, id.cluster, id.database, id.name, nil)
	if err != nil || resp.Properties == nil {
		return status{}, err
	}
	return status{tag: value(resp.Properties.ForceUpdateTag), state: value(resp.Properties.ProvisioningState)}, nil
}

func value[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}
