package throttled

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/smithy-go/middleware"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/awssdk"
	"github.com/cloudmut/cloudmut/bench/internal/fakelimit"
	"github.com/cloudmut/cloudmut/retryable"
	"github.com/cloudmut/cloudmut/throttle"
)

// AWS is a real DynamoDB client with awssdk.Middleware, and the SDK's default Retryer.
var AWS = Client{"`awssdk.Middleware`", func(send Send, throttles *throttle.Set) Call {
	return dynamoDB(send, nil, awssdk.Middleware(awssdk.Options{Throttles: throttles}))
}}

// AWSOneThrottle is [AWS] with one Throttle for all operations.
var AWSOneThrottle = Client{AWS.Name + ", with `Retry.Throttle`", func(send Send, throttles *throttle.Set) Call {
	return dynamoDB(send, nil, awssdk.Middleware(awssdk.Options{Retry: retryable.Policy{Throttle: throttles.For("")}}))
}}

// AWSInRun is [AWS] in the Apply of a cloudmut.Run, which makes the retries.
func AWSInRun(send Send) Call {
	call := AWS.With(send)
	return func(ctx context.Context, r fakelimit.Request) error {
		return cloudmut.Run(ctx, cloudmut.Mutation{Apply: func(ctx context.Context) error { return call(ctx, r) }})
	}
}

// manyAttempts gives a retryer 25 attempts and no retry quota. At the SDK's defaults most calls would fail.
func manyAttempts(o *retry.StandardOptions) { o.MaxAttempts, o.RateLimiter = 25, ratelimit.None }

// AWSStandard is the client with the standard retryer.
func AWSStandard(send Send) Call { return dynamoDB(send, retry.NewStandard(manyAttempts)) }

// AWSAdaptive is the client with the adaptive retryer.
func AWSAdaptive(send Send) Call {
	return dynamoDB(send, adaptive{retry.NewAdaptiveMode(func(o *retry.AdaptiveModeOptions) {
		o.StandardOptions = append(o.StandardOptions, manyAttempts)
	})})
}

// operations is how many a dynamoDB can call.
const operations = 4

// dynamoDB has a table for each resource, and an access key for each account.
func dynamoDB(send Send, retryer aws.Retryer, options ...func(*middleware.Stack) error) Call {
	client := dynamodb.New(dynamodb.Options{
		Region: "us-east-1", BaseEndpoint: new("https://dynamodb.invalid"), HTTPClient: server{dynamoDBAPI, send},
		Retryer: retryer, APIOptions: options,
	})
	item := map[string]types.AttributeValue{"id": &types.AttributeValueMemberS{Value: "a"}}
	return func(ctx context.Context, r fakelimit.Request) (err error) {
		table, account := new(strconv.Itoa(r.Resource)), func(o *dynamodb.Options) {
			o.Credentials = aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
				return aws.Credentials{AccessKeyID: fmt.Sprint("fake-", r.Account), SecretAccessKey: "fake"}, nil
			})
		}
		switch r.Operation {
		case 0:
			_, err = client.PutItem(ctx, &dynamodb.PutItemInput{TableName: table, Item: item}, account)
		case 1:
			_, err = client.DeleteItem(ctx, &dynamodb.DeleteItemInput{TableName: table, Key: item}, account)
		case 2:
			_, err = client.UpdateItem(ctx, &dynamodb.UpdateItemInput{TableName: table, Key: item}, account)
		default:
			_, err = client.Scan(ctx, &dynamodb.ScanInput{TableName: table}, account)
		}
		return err
	}
}

var dynamoDBAPI = api{
	http.StatusBadRequest,
	`{"__type": "ThrottlingException", "message": "Rate exceeded"}`,
	`{"__type": "ProvisionedThroughputExceededException", "message": "The table's throughput was exceeded"}`,
	func(r *http.Request) (request fakelimit.Request, err error) {
		var in struct {
			TableName int `json:",string"`
		}
		_, err = fmt.Sscanf(r.Header.Get("Authorization"), "AWS4-HMAC-SHA256 Credential=fake-%d", &request.Account)
		err = errors.Join(err, json.NewDecoder(r.Body).Decode(&in))
		request.Resource = in.TableName
		return request, err
	},
}

// adaptive lets the adaptive retryer run in virtual time. When it lacks a tiny part
// of a token it sleeps for 0 ns in a loop, which relies on a clock that moves by itself.
type adaptive struct{ *retry.AdaptiveMode }

func (a adaptive) GetAttemptToken(ctx context.Context) (func(error) error, error) {
	return a.AdaptiveMode.GetAttemptToken(slowContext{ctx})
}

// A slowContext's Done, which each of those sleeps calls, takes a microsecond.
type slowContext struct{ context.Context }

func (c slowContext) Done() <-chan struct{} {
	time.Sleep(time.Microsecond)
	return c.Context.Done()
}
