package cloudmut_test

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/smithy-go"

	"github.com/cloudmut/cloudmut"
)

func ExampleRun() {
	// The first request takes effect, but its answer is a 500.
	var subnets []string
	addSubnet := func(_ context.Context, id string) error {
		subnets = append(subnets, id)
		return &smithy.GenericAPIError{Code: "InternalError"}
	}

	ctx := cloudmut.SkipDelays(context.Background()) // so that the example takes no time
	err := cloudmut.Run(ctx, cloudmut.Mutation{
		Name:     "add subnet-1",
		Keys:     []string{"vpce-123"},
		Apply:    func(ctx context.Context) error { return addSubnet(ctx, "subnet-1") },
		Verify:   func(context.Context) (bool, error) { return slices.Contains(subnets, "subnet-1"), nil },
		Cooldown: time.Minute,
	})
	fmt.Println(subnets, err)
	// Output: [subnet-1] <nil>
}
