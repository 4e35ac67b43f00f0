package batch_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/aws/smithy-go"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/batch"
	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/retryable"
)

// Queued subnets go out in one call, and a bad one fails only its own caller.
func Example() {
	modifyEndpoint := func(_ context.Context, _ string, add []string) error {
		if slices.Contains(add, "subnet-bad") {
			return &smithy.GenericAPIError{Code: "InvalidSubnetID.NotFound"}
		}
		return nil
	}
	subnets := &batch.Batcher[string, struct{}]{
		Linger: 10 * time.Millisecond,
		Apply: func(ctx context.Context, endpoint string, add []string) ([]batch.Result[struct{}], error) {
			return nil, modifyEndpoint(ctx, endpoint, add)
		},
	}

	var callers sync.WaitGroup
	for _, subnet := range []string{"subnet-a", "subnet-bad", "subnet-c"} {
		callers.Go(func() {
			if _, err := subnets.Do(context.Background(), "vpce-123", subnet); err != nil {
				fmt.Println(subnet, classify.Of(err).Kind)
			}
		})
	}
	callers.Wait()
	// Output: subnet-bad notfound
}

// Each change to a policy rewrites all of it, under an etag. A batch is one read
// and one write, and is made again from the read if a stranger wrote in between.
func Example_readModifyWrite() {
	iam := &policyService{strangerWrites: true}
	grants := &batch.Batcher[string, struct{}]{
		Linger:  time.Minute,
		MaxSize: 3, // a full batch does not linger
		Apply: func(ctx context.Context, _ string, members []string) ([]batch.Result[struct{}], error) {
			return nil, cloudmut.Run(ctx, cloudmut.Mutation{ // no Keys: the batcher holds the key
				Idempotent: true,
				Retry:      retryable.Policy{MaxDelay: time.Millisecond, For: retryable.Windows{Outdated: time.Minute}},
				Apply: func(context.Context) error {
					policy, etag := iam.get()
					policy = slices.Concat(policy, members)
					slices.Sort(policy)
					return iam.set(slices.Compact(policy), etag)
				},
			})
		},
	}

	var callers sync.WaitGroup
	for _, member := range []string{"builder", "deployer", "reader"} {
		callers.Go(func() {
			if _, err := grants.Do(context.Background(), "projects/p", member); err != nil {
				fmt.Println(err)
			}
		})
	}
	callers.Wait()
	fmt.Println(iam.members, "in", iam.writes, "writes")
	// Output: [auditor builder deployer reader] in 2 writes
}

type policyService struct {
	members        []string
	etag, writes   int
	strangerWrites bool // once, between a read and a write
}

func (s *policyService) get() ([]string, int) { return s.members, s.etag }

func (s *policyService) set(members []string, etag int) error {
	if s.writes++; s.strangerWrites {
		s.members, s.etag, s.strangerWrites = append(s.members, "auditor"), s.etag+1, false
	}
	if etag != s.etag {
		return &smithy.GenericAPIError{Code: "PreconditionFailed"}
	}
	s.members, s.etag = members, s.etag+1
	return nil
}
