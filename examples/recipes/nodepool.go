package recipes

import (
	"context"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/azure/armid"
)

// ClustersClient changes a Kubernetes cluster. Its calls return when the change has ended.
type ClustersClient interface {
	ScalePool(ctx context.Context, poolID string, nodes int) error
	Upgrade(ctx context.Context, clusterID, version string) error
}

// ScalePool shares the cluster with other pools, and holds its own pool alone.
func ScalePool(ctx context.Context, client ClustersClient, poolID string, nodes int) error {
	pool, err := armid.Canonical(poolID)
	if err != nil {
		return err
	}
	cluster, err := armid.LockKey(poolID)
	if err != nil {
		return err
	}
	return cloudmut.Run(ctx, cloudmut.Mutation{
		Name:       "scale " + poolID,
		Keys:       []string{pool},
		SharedKeys: []string{cluster},
		Idempotent: true,
		Apply:      func(ctx context.Context) error { return client.ScalePool(ctx, poolID, nodes) },
	})
}

// UpgradeCluster holds the cluster alone: it waits for the pools before it, and those after it wait.
func UpgradeCluster(ctx context.Context, client ClustersClient, clusterID, version string) error {
	cluster, err := armid.LockKey(clusterID)
	if err != nil {
		return err
	}
	return cloudmut.Run(ctx, cloudmut.Mutation{
		Name:       "upgrade " + clusterID,
		Keys:       []string{cluster},
		Idempotent: true,
		Apply:      func(ctx context.Context) error { return client.Upgrade(ctx, clusterID, version) },
	})
}
