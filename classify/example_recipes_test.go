package classify_test

import (
	"context"
	"fmt"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/retryable"
)

// refusedOnce stands for a call that gets refusal, and then succeeds.
func refusedOnce(refusal error) func(context.Context) error {
	return func(context.Context) (err error) {
		err, refusal = refusal, nil
		return err
	}
}

// A new role assignment is refused in the same words as a missing one. Only the caller knows which it is.
func Example_roleJustAssigned() {
	ctx := context.Background()
	createSecret := refusedOnce(&classify.ServiceError{Status: 403, Code: "AuthorizationFailed"})

	isDenied := func(err error) bool { return classify.Is(err, classify.Denied) }
	afterAssigning := retryable.Policy{
		Rules: classify.Rules{{Match: isDenied, Kind: classify.Propagating}},
		For:   retryable.Windows{Propagating: 10 * time.Minute},
	}
	err := retryable.Do(ctx, afterAssigning, createSecret)

	fmt.Println(err)
	// Output: <nil>
}

// An API that was enabled a moment ago is refused in the same words as one that is off.
func Example_apiJustEnabled() {
	ctx := context.Background()
	createNetwork := refusedOnce(&classify.ServiceError{Status: 403, Code: "accessNotConfigured", Message: "The API has not been used in project 1."})

	afterEnabling := retryable.Policy{
		Rules: classify.Rules{
			{Message: "has not been used in project", Kind: classify.Propagating}, // Google
			{Code: "MissingSubscriptionRegistration", Kind: classify.Propagating}, // Azure
		},
		For: retryable.Windows{Propagating: 5 * time.Minute},
	}
	err := retryable.Do(ctx, afterEnabling, createNetwork)

	fmt.Println(err)
	// Output: <nil>
}
