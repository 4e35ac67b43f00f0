package sdktest_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/apigateway"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	lambdatypes "github.com/aws/aws-sdk-go-v2/service/lambda/types"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	route53types "github.com/aws/aws-sdk-go-v2/service/route53/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/awssdk"
	"github.com/cloudmut/cloudmut/classify"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/internal/testkit/compare"
	"github.com/cloudmut/cloudmut/internal/testkit/oneatatime"
	"github.com/cloudmut/cloudmut/retryable"
)

const latency = 50 * time.Millisecond

func jsonError(status int, code, message string) compare.Reply {
	return compare.Reply{Status: status, Body: fmt.Sprintf(`{"__type":%q,"message":%q}`, code, message)}
}

func configFor(answer func(n int) compare.Reply, intercepted bool) (aws.Config, *int) {
	var mu sync.Mutex // guards requests, and calls of answer
	cfg, requests := new(service).config(), 0
	cfg.HTTPClient = &http.Client{Transport: compare.Protocol(func(*http.Request, []byte) (compare.Reply, error) {
		time.Sleep(latency)
		mu.Lock()
		defer mu.Unlock()
		requests++
		return answer(requests), nil
	})}
	if intercepted {
		cfg.APIOptions = append(cfg.APIOptions, awssdk.Middleware(awssdk.Options{}))
	}
	return cfg, &requests
}

// atOnce returns how many of n calls succeeded, and how long they took.
func atOnce(n int, call func(i int) error) (int, time.Duration) {
	var (
		wg        sync.WaitGroup
		successes atomic.Int64
	)
	began := time.Now()
	for i := range n {
		wg.Go(func() {
			if call(i) == nil {
				successes.Add(1)
			}
		})
	}
	wg.Wait()
	return int(successes.Load()), time.Since(began)
}

// TestOneLineCuresChangesThatCollide prints its figures with -v.
func TestOneLineCuresChangesThatCollide(t *testing.T) {
	for _, tt := range []struct {
		name    string
		changes int
		each    time.Duration // for which a change keeps the next out
		refusal compare.Reply
		call    func(ctx context.Context, cfg aws.Config, name string) error
	}{
		{"Route 53 changes", 20, 2 * time.Second,
			compare.Reply{Status: 400, Body: "<ErrorResponse><Error><Code>PriorRequestNotComplete</Code></Error></ErrorResponse>"},
			func(ctx context.Context, cfg aws.Config, name string) error {
				change := route53types.Change{Action: "CREATE", ResourceRecordSet: &route53types.ResourceRecordSet{Name: &name, Type: "A"}}
				return errorOf(route53.NewFromConfig(cfg).ChangeResourceRecordSets(ctx, &route53.ChangeResourceRecordSetsInput{
					HostedZoneId: new("Z1"), ChangeBatch: &route53types.ChangeBatch{Changes: []route53types.Change{change}},
				}))
			}},
		{"settings of one bucket", 6, time.Second,
			compare.Reply{Status: 409, Body: "<Error><Code>OperationAborted</Code></Error>"},
			func(ctx context.Context, cfg aws.Config, name string) error {
				return errorOf(s3.NewFromConfig(cfg).PutBucketPolicy(ctx, &s3.PutBucketPolicyInput{Bucket: new("logs"), Policy: &name}))
			}},
		{"updates of one table", 5, 3 * time.Minute,
			jsonError(400, "ResourceInUseException", "Attempt to change a resource which is still in use: Table is being updated"),
			func(ctx context.Context, cfg aws.Config, _ string) error {
				return errorOf(dynamodb.NewFromConfig(cfg).UpdateTable(ctx, &dynamodb.UpdateTableInput{TableName: new("events")}))
			}},
		{"API Gateway methods", 50, 500 * time.Millisecond,
			jsonError(409, "ConflictException", "Unable to complete operation due to concurrent modification. Please try again later."),
			func(ctx context.Context, cfg aws.Config, name string) error {
				return errorOf(apigateway.NewFromConfig(cfg).PutMethod(ctx, &apigateway.PutMethodInput{
					RestApiId: new("api"), ResourceId: &name, HttpMethod: new("GET"), AuthorizationType: new("NONE"),
				}))
			}},
	} {
		for _, intercepted := range []bool{false, true} {
			kit.Bubble(t, fmt.Sprint(tt.name, "/", intercepted), func(t *testing.T) {
				var parent oneatatime.Parents
				cfg, requests := configFor(func(int) compare.Reply {
					if _, began := parent.Begin("", time.Now(), tt.each); !began {
						return tt.refusal
					}
					return compare.Reply{Status: 200}
				}, intercepted)
				made, took := atOnce(tt.changes, func(i int) error { return tt.call(t.Context(), cfg, fmt.Sprint("n", i)) })
				t.Logf("%d of %d made, %d requests, %.2f times the least", made, tt.changes, *requests, took.Seconds()/(float64(tt.changes-1)*tt.each.Seconds()))
				assert.Equal(t, intercepted, made == tt.changes)
			})
		}
	}
}

func TestAFunctionWhoseRoleIsTenSecondsOldIsCreated(t *testing.T) {
	for _, intercepted := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			cfg, _ := configFor(func(int) compare.Reply {
				if time.Since(began) < 10*time.Second {
					return jsonError(400, "InvalidParameterValueException", "The role defined for the function cannot be assumed by Lambda.")
				}
				return compare.Reply{Status: 201, Body: "{}"}
			}, intercepted)
			_, err := lambda.NewFromConfig(cfg).CreateFunction(t.Context(), &lambda.CreateFunctionInput{FunctionName: new("f"), Role: new(role), Code: new(lambdatypes.FunctionCode)})
			assert.Equal(t, intercepted, err == nil, "%v", err)
		})
	}
}

func putItem(ctx context.Context, c *dynamodb.Client, name string) error {
	return errorOf(c.PutItem(ctx, &dynamodb.PutItemInput{TableName: new("events"), Item: map[string]types.AttributeValue{"name": text(name)}}))
}

func TestTroubleForAFewPutItemsSlowsNoOther(t *testing.T) {
	for name, trouble := range map[string]func(n int) (compare.Reply, bool){
		"one conflict": func(n int) (compare.Reply, bool) { return jsonError(400, "TransactionConflictException", ""), n == 7 },
		"2% of 500s": func(n int) (compare.Reply, bool) {
			return jsonError(500, "InternalServerError", ""), n%50 == 7 && n <= 500
		},
	} {
		kit.Bubble(t, name, func(t *testing.T) {
			cfg, _ := configFor(func(n int) compare.Reply {
				if reply, ok := trouble(n); ok {
					return reply
				}
				return compare.Reply{Status: 200, Body: "{}"}
			}, true)
			c := dynamodb.NewFromConfig(cfg)
			var slowed atomic.Int64
			made, _ := atOnce(500, func(i int) error {
				took, err := kit.Timed(func() error { return putItem(t.Context(), c, fmt.Sprint(i)) })
				if took > latency {
					slowed.Add(1)
				}
				return err
			})
			assert.Equal(t, 500, made)
			assert.LessOrEqual(t, slowed.Load(), int64(10))
		})
	}
}

func TestHowLongARefusalIsSentAgain(t *testing.T) {
	ctx := context.Background()
	update := func(c *dynamodb.Client) error {
		return errorOf(c.UpdateTable(ctx, &dynamodb.UpdateTableInput{TableName: new("events")}))
	}
	read := func(c *dynamodb.Client) error {
		return errorOf(c.DescribeTable(ctx, &dynamodb.DescribeTableInput{TableName: new("events")}))
	}
	remove := func(c *dynamodb.Client) error {
		return errorOf(c.DeleteTable(ctx, &dynamodb.DeleteTableInput{TableName: new("events")}))
	}
	for _, tt := range []struct {
		name, code string
		call       func(*dynamodb.Client) error
		retry      retryable.Policy
		want       time.Duration
	}{
		{name: "Busy", code: "OperationAborted", call: update, want: 10 * time.Minute},
		{name: "Throttled", code: "ThrottlingException", call: update, want: 5 * time.Minute},
		{name: "Propagating", code: "DependencyViolation", call: update, want: 2 * time.Minute},
		{name: "a bare wrong state", code: "IncorrectState", call: update, want: 30 * time.Second},
		{name: "the same by a Rule", code: "IncorrectState", call: update, want: 10 * time.Minute, retry: retryable.Policy{Rules: classify.Rules{{Code: "IncorrectState", Kind: classify.Busy}}}},
		{name: "For", code: "OperationAborted", call: update, want: time.Minute, retry: retryable.Policy{For: retryable.Windows{Busy: time.Minute}}},
		{name: "Once", code: "OperationAborted", call: update, retry: retryable.Once()},
		{name: "a read that is Busy", code: "OperationAborted", call: read},
		{name: "a read that is Throttled", code: "ThrottlingException", call: read, want: 5 * time.Minute},
		{name: "a delete that is Propagating", code: "DependencyViolation", call: remove},
		{name: "a lasting error", code: "ValidationException", call: update},
	} {
		kit.Bubble(t, tt.name, func(t *testing.T) {
			cfg := answering(answer{400, tt.code}).config(awssdk.Options{Retry: tt.retry})
			cfg.Retryer = func() aws.Retryer { return aws.NopRetryer{} }
			took, err := kit.Timed(func() error { return tt.call(dynamodb.NewFromConfig(cfg)) })
			assert.InDelta(t, tt.want.Seconds(), took.Seconds(), 0.5)
			typed, isTyped := errors.AsType[smithy.APIError](err)
			require.True(t, isTyped, "%v", err)
			assert.Equal(t, tt.code, typed.ErrorCode())
			assert.NotContains(t, err.Error(), "cloudmut")
		})
	}
}

func TestAWriteOfWhatWasJustReadIsLeftToTheRetryer(t *testing.T) {
	for name, tt := range map[string]struct {
		read      answer
		key       string
		age       time.Duration
		condition *string
		sentAgain bool
	}{
		"the same item":                   {read: ok, key: "a"},
		"that was absent":                 {read: answer{400, "ResourceNotFoundException"}, key: "a"},
		"another item":                    {read: ok, key: "b", sentAgain: true},
		"long ago":                        {read: ok, key: "a", age: 2 * time.Minute, sentAgain: true},
		"a read that fails":               {read: invalid, key: "a", sentAgain: true},
		"with one that any version meets": {read: ok, key: "a", condition: new("attribute_exists(id)")},
		"with a condition":                {read: ok, key: "a", condition: new("version = :v"), sentAgain: true},
	} {
		kit.Bubble(t, name, func(t *testing.T) {
			c := dynamodb.NewFromConfig(answering(tt.read, answer{400, "TransactionConflictException"}, ok).config(awssdk.Options{}))
			_, _ = c.GetItem(t.Context(), &dynamodb.GetItemInput{TableName: new("events"), Key: map[string]types.AttributeValue{"name": text(tt.key)}})
			time.Sleep(tt.age)
			_, err := c.PutItem(t.Context(), &dynamodb.PutItemInput{
				TableName: new("events"), Item: map[string]types.AttributeValue{"name": text("a"), "size": text("9")}, ConditionExpression: tt.condition,
			})
			assert.Equal(t, tt.sentAgain, err == nil, "%v", err)
		})
	}
}

func TestARefusalAfterA500IsNotWaitedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := answering(fault, answer{400, "OperationAborted"}, ok)
		assert.Error(t, protocols["JSON"].connect(s.config(awssdk.Options{})).change(t.Context()), "its own first request may be what is in the way")
		assert.Len(t, s.seen(), 2)
	})
}

func TestAMutationRuleMakesEachCallARun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, asked := answering(throttled, answer{200, "some text"}), 0
		c := s3.NewFromConfig(s.config(awssdk.Options{Mutation: func(_ context.Context, input any) (cloudmut.Mutation, bool) {
			asked++
			in, ok := input.(*s3.GetObjectInput)
			return cloudmut.Mutation{Keys: []string{*in.Bucket}, Cooldown: time.Minute}, ok
		}}))
		get := func(ctx context.Context) error {
			out, err := c.GetObject(ctx, &s3.GetObjectInput{Bucket: new("mutation rule"), Key: new("a")})
			require.NoError(t, err)
			body, err := io.ReadAll(out.Body)
			assert.Equal(t, "some text", string(body))
			return err
		}
		require.NoError(t, errors.Join(get(t.Context()), get(t.Context()), run(t, get)))
		assert.GreaterOrEqual(t, s.seen()[2].at, time.Minute)
		assert.Equal(t, 2, asked, "not inside an Apply")
	})
}

func TestABadOptionIsAnErrorThatNamesTheField(t *testing.T) {
	rule := func(m cloudmut.Mutation) awssdk.Options {
		return awssdk.Options{Mutation: func(context.Context, any) (cloudmut.Mutation, bool) { return m, true }}
	}
	for field, o := range map[string]awssdk.Options{
		"Retry.VerifyFirst": {Retry: retryable.Policy{VerifyFirst: true}},
		"MaxAttempts":       {Retry: retryable.Policy{MaxAttempts: -1}},
		"Apply":             rule(cloudmut.Mutation{Apply: kit.Hang}),
		"Verify":            rule(cloudmut.Mutation{Verify: func(context.Context) (bool, error) { return true, nil }}),
		"Timeout":           rule(cloudmut.Mutation{Timeout: -1}),
	} {
		s := answering(ok)
		assert.ErrorContains(t, protocols["JSON"].connect(s.config(o)).change(t.Context()), field)
		assert.Empty(t, s.seen())
	}
}
