package azure_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/azure"
	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/waiter"
)

func ExampleRun() {
	// A stranger has the cluster, so the first operation fails when it is polled.
	service := &recording{submits: list(viaAsync), polls: list(maintenance, running, succeeded), gets: list(made)}
	scripts := newClient(service, defaultRetries)
	ctx := cloudmut.SkipDelays(context.Background())

	script, err := azure.Run(ctx, scriptID, cloudmut.Mutation{}, func(ctx context.Context) (*runtime.Poller[thing], error) {
		return scripts.begin(http.MethodPut, scriptID)(ctx) // with an SDK: BeginCreateOrUpdate(ctx, ...)
	})
	fmt.Println(script.Name, err)
	fmt.Println(service.seen())
	// Output:
	// x <nil>
	// submit poll submit poll poll get
}

func ExampleWait() {
	service := &recording{submits: list(viaAsync), polls: list(throttled, maintenance)}
	ctx := cloudmut.SkipDelays(context.Background())
	poller, err := service.begin(ctx)
	if err != nil {
		fmt.Println(err)
		return
	}

	_, err = azure.Wait(ctx, waiter.Options{}, poller)
	fmt.Println("the operation failed:", errors.Is(err, waiter.ErrFailed))
	fmt.Println("because it was:", classify.Of(err).Kind)
	// Output:
	// the operation failed: true
	// because it was: busy
}
