package waits

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/retry"

	"github.com/cloudmut/cloudmut/bench/internal/fakecluster"
	"github.com/cloudmut/cloudmut/waiter"
)

// timeout is far enough off that no way changes its schedule for it.
const timeout = 3 * time.Hour

// A Way begins an operation and waits for it. It knows how long such operations usually take.
type Way func(ctx context.Context, c *fakecluster.Cluster, usual time.Duration) error

// Ours is waiter.ForState, with Expected at hint times the usual duration. 0 is no hint.
func Ours(hint float64) Way {
	return func(ctx context.Context, c *fakecluster.Cluster, usual time.Duration) error {
		op := c.Submit()
		o := waiter.Options{Timeout: timeout, Expected: time.Duration(hint * float64(usual))}
		states := waiter.States[string]{Pending: []string{fakecluster.Running}, Target: []string{fakecluster.Succeeded}}
		_, err := waiter.ForState(ctx, o, states, func(context.Context) (int, string, error) { return op, c.Poll(op), nil })
		return err
	}
}

// StateChangeConf is the plugin SDK's waiter. It takes a hint as a Delay of 70%
// of it, which is the least that the operation can then take. 0 leaves the defaults.
func StateChangeConf(hint float64) Way {
	return func(ctx context.Context, c *fakecluster.Cluster, usual time.Duration) error {
		op := c.Submit()
		conf := retry.StateChangeConf{
			Pending: []string{fakecluster.Running}, Target: []string{fakecluster.Succeeded},
			Timeout: timeout, Delay: time.Duration((1 - spread) * hint * float64(usual)),
			Refresh: func() (any, string, error) { return op, c.Poll(op), nil },
		}
		_, err := conf.WaitForStateContext(ctx)
		return err
	}
}

// Smithy is a waiter that smithy generated: DynamoDB's TableExists. Delays of 0 leave its defaults.
func Smithy(minDelay, maxDelay time.Duration) Way {
	return func(ctx context.Context, c *fakecluster.Cluster, _ time.Duration) error {
		w := dynamodb.NewTableExistsWaiter(table{c, c.Submit()}, func(o *dynamodb.TableExistsWaiterOptions) {
			if minDelay > 0 {
				o.MinDelay, o.MaxDelay = minDelay, maxDelay
			}
		})
		return w.Wait(ctx, &dynamodb.DescribeTableInput{TableName: new("events")}, timeout)
	}
}

// A table is an operation, in the shape that DynamoDB's waiter reads.
type table struct {
	cluster *fakecluster.Cluster
	op      int
}

func (t table) DescribeTable(context.Context, *dynamodb.DescribeTableInput, ...func(*dynamodb.Options)) (*dynamodb.DescribeTableOutput, error) {
	status := types.TableStatusCreating
	if t.cluster.Poll(t.op) == fakecluster.Succeeded {
		status = types.TableStatusActive
	}
	return &dynamodb.DescribeTableOutput{Table: &types.TableDescription{TableStatus: status}}, nil
}

// Azcore is PollUntilDone. A frequency of 0 is its default.
func Azcore(frequency time.Duration) Way {
	return func(ctx context.Context, c *fakecluster.Cluster, _ time.Duration) error {
		return c.Client().Create(ctx, fakecluster.ScriptID(0), frequency)
	}
}
