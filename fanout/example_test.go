package fanout_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/cloudmut/cloudmut/fanout"
)

func ExampleRead() {
	kmsKey := func(_ context.Context, region string) (string, error) {
		if region == "eu-west-1" {
			return "", errors.New("no answer")
		}
		return "key-of-" + region, nil
	}
	ctx := context.Background()

	fmt.Println(fanout.Read(ctx, fanout.Options{}, []string{"us-east-2", "us-west-2"}, kmsKey))
	fmt.Println(fanout.Read(ctx, fanout.Options{}, []string{"us-east-2", "eu-west-1"}, kmsKey))
	// Output:
	// map[us-east-2:key-of-us-east-2 us-west-2:key-of-us-west-2] <nil>
	// map[] could not read region "eu-west-1": no answer [cloudmut: unknown]
}
