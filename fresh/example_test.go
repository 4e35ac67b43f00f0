package fresh_test

import (
	"context"
	"fmt"

	"github.com/cloudmut/cloudmut/fresh"
)

func ExampleGuard() {
	onLeader, onFollower := []string{"10.0.0.1"}, []string{"10.0.0.1"}
	allowed := &fresh.Guard[[]string]{
		Authoritative: func(context.Context) ([]string, error) { return onLeader, nil },
		Cheap:         func(context.Context) ([]string, error) { return onFollower, nil },
	}
	ctx := context.Background()
	fmt.Println(allowed.Read(ctx))

	onFollower = nil // an election: the follower's answer is valid, and empty
	fmt.Println(allowed.Read(ctx))

	onLeader = nil // a real delete
	fmt.Println(allowed.Read(ctx))
	// Output:
	// [10.0.0.1] <nil>
	// [10.0.0.1] <nil>
	// [] <nil>
}
