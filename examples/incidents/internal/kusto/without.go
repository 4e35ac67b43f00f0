package kusto

import (
	"context"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/kusto/armkusto/v2"

	"github.com/cloudmut/cloudmut/examples/incidents/internal/replay"
)

// Unguarded submits the script and polls, as the SDK's own examples do.
func Unguarded(ctx context.Context, client *armkusto.ScriptsClient, id *arm.ResourceID, script armkusto.Script) error {
	poller, err := client.BeginCreateOrUpdate(ctx, id.ResourceGroupName, id.Parent.Parent.Name, id.Parent.Name, id.Name, script, nil)
	if err != nil {
		return err
	}
	_, err = poller.PollUntilDone(ctx, &runtime.PollUntilDoneOptions{Frequency: time.Second})
	return err
}

// LockDatabase locks the script's parent, which is not what is busy.
func LockDatabase() Create {
	return locked(func(script *arm.ResourceID) string { return script.Parent.String() })
}

// LockClusterAsSpelled locks the right resource, under one key for each spelling of its ID.
func LockClusterAsSpelled() Create {
	return locked(func(script *arm.ResourceID) string { return script.Parent.Parent.String() })
}

func locked(key func(*arm.ResourceID) string) Create {
	var locks replay.Mutexes
	return func(ctx context.Context, client *armkusto.ScriptsClient, id *arm.ResourceID, script armkusto.Script) error {
		defer locks.Lock(key(id))()
		return Unguarded(ctx, client, id, script)
	}
}
