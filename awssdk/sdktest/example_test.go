package sdktest_test

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/awssdk"
	"github.com/cloudmut/cloudmut/throttle"
)

// The SDK alone would stop after three attempts.
func Example() {
	s := answering(throttled, throttled, throttled, ok)
	cfg := s.config()
	cfg.APIOptions = append(cfg.APIOptions, awssdk.Middleware(awssdk.Options{Throttles: new(throttle.Set)}))

	ctx := cloudmut.SkipDelays(context.Background()) // so that the example takes no time
	_, err := dynamodb.NewFromConfig(cfg).ListTables(ctx, &dynamodb.ListTablesInput{})
	fmt.Println(len(s.seen()), "requests, error:", err)
	// Output: 4 requests, error: <nil>
}
