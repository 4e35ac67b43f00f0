package retryable_test

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/smithy-go"

	"github.com/cloudmut/cloudmut/retryable"
)

func ExampleDo() {
	calls := 0
	putTags := func(context.Context) error {
		if calls++; calls < 3 {
			return &smithy.GenericAPIError{Code: "ThrottlingException", Message: "Rate exceeded"}
		}
		return nil
	}

	err := retryable.Do(context.Background(), retryable.Policy{MaxDelay: time.Millisecond}, putTags)
	fmt.Println(calls, err)
	// Output: 3 <nil>
}

func ExampleDoVerified() {
	var volumes []string
	createVolume := func(context.Context) (string, error) {
		volumes = append(volumes, "vol-1") // it is made, but the answer is a 500
		return "", &smithy.GenericAPIError{Code: "InternalError"}
	}
	findByTag := func(context.Context) (string, bool, error) {
		if len(volumes) == 0 {
			return "", false, nil
		}
		return volumes[0], true, nil
	}

	ctx, policy := context.Background(), retryable.Policy{MaxDelay: time.Millisecond}
	id, err := retryable.DoVerified(ctx, policy, createVolume, findByTag)
	fmt.Println(id, err, len(volumes))
	// Output: vol-1 <nil> 1
}
