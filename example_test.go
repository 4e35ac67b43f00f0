package cloudmut_test

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/smithy-go"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/classify"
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

func ExampleRun_sharedList() {
	stored := []string{"allow ssh"}
	getRules := func(context.Context) ([]string, error) { return slices.Clone(stored), nil }
	putRules := func(_ context.Context, rules []string) error { stored = rules; return nil }
	ctx := context.Background()

	var rules []string
	err := cloudmut.Run(ctx, cloudmut.Mutation{
		Keys:  []string{"firewall-1"},
		Ready: func(ctx context.Context) (err error) { rules, err = getRules(ctx); return err },
		Apply: func(ctx context.Context) error {
			if slices.Contains(rules, "allow https") {
				return nil
			}
			return putRules(ctx, append(rules, "allow https"))
		},
		Idempotent: true,
	})
	fmt.Println(stored, err)
	// Output: [allow ssh allow https] <nil>
}

func ExampleOutcomeOf() {
	for _, code := range []string{"AccessDenied", "InternalError"} {
		err := cloudmut.Run(context.Background(), cloudmut.Mutation{
			Apply: func(context.Context) error { return &smithy.GenericAPIError{Code: code} },
		})
		switch cloudmut.OutcomeOf(err) {
		case cloudmut.Made:
			fmt.Println("made")
		case cloudmut.NotSent, cloudmut.Refused:
			fmt.Println("nothing has changed")
		default:
			fmt.Println("read the resource before you send it again")
		}
	}
	// Output:
	// nothing has changed
	// read the resource before you send it again
}

func ExampleSkipDelays() {
	attempts := 0
	err := cloudmut.Run(cloudmut.SkipDelays(context.Background()), cloudmut.Mutation{
		Timeout: time.Hour, // the skipped pauses use it up, but the call returns at once
		Apply: func(context.Context) error {
			attempts++
			return &smithy.GenericAPIError{Code: "Throttling"}
		},
	})
	fmt.Println(attempts > 100, classify.Of(err).Kind)
	// Output: true throttled
}
