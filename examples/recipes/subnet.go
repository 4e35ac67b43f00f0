package recipes

import (
	"context"
	"errors"
	"time"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/azure/armid"
	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/retryable"
)

// SubnetsClient reads and replaces whole subnets. Put returns when the change has ended.
type SubnetsClient interface {
	Get(ctx context.Context, id string) (Subnet, error)
	Put(ctx context.Context, subnet Subnet) error
}

// A Subnet refers to other resources, which are busy too while it changes.
type Subnet struct{ ID, SecurityGroupID, RouteTableID string }

var errChanged = classify.Mark(errors.New("the subnet changed during the wait for its locks"), classify.Verdict{Kind: classify.Outdated})

// DetachSecurityGroup reads a subnet to learn which keys it needs, takes them,
// and reads again. If it then needs other keys, it lets go and starts over.
func DetachSecurityGroup(ctx context.Context, client SubnetsClient, subnetID string) error {
	startOver := retryable.Policy{For: retryable.Windows{Outdated: time.Hour}}
	return retryable.Do(ctx, startOver, func(ctx context.Context) error {
		seen, err := client.Get(ctx, subnetID)
		if classify.Is(err, classify.NotFound) {
			return nil
		}
		if err != nil || seen.SecurityGroupID == "" {
			return err
		}
		network, err := armid.LockKey(subnetID)
		if err != nil {
			return err
		}
		group, err := armid.LockKey(seen.SecurityGroupID)
		if err != nil {
			return err
		}

		var subnet Subnet
		return cloudmut.Run(ctx, cloudmut.Mutation{
			Name:       "detach " + subnetID,
			Keys:       []string{network, group}, // in any order
			Idempotent: true,
			// Ready runs under the keys, before every Apply. Sending seen would undo what others did meanwhile.
			Ready: func(ctx context.Context) (err error) {
				subnet, err = client.Get(ctx, subnetID)
				if classify.Is(err, classify.NotFound) || err == nil && subnet.SecurityGroupID != seen.SecurityGroupID {
					return errChanged // Run does not retry Outdated, so this reaches the outer loop
				}
				return err
			},
			Apply: func(ctx context.Context) error {
				subnet.SecurityGroupID = ""
				return client.Put(ctx, subnet)
			},
		})
	})
}
