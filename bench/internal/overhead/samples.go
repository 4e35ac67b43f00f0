package overhead

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/cloudmut/cloudmut/bench/internal/fakecluster"
	"github.com/cloudmut/cloudmut/classify"
)

// A Sample is an error, and the kind that it has to be given for its time to count.
type Sample struct {
	Name  string
	Err   error
	Kind  classify.Kind
	Typed bool
}

// Samples returns errors that the real SDKs made, as they are and flattened into 1 KB of text.
func Samples(tb testing.TB) []Sample {
	throttled := dynamoDBError(tb.Context(), "ThrottlingException", "Rate of requests exceeds the allowed throughput.")
	invalid := dynamoDBError(tb.Context(), "ValidationException", "One or more parameter values were invalid: Some index key attributes are not defined in AttributeDefinitions.")
	busy := kustoError(tb.Context())
	return []Sample{
		{"typed: aws-sdk-go-v2, throttled", throttled, classify.Throttled, true},
		{"typed: aws-sdk-go-v2, invalid", invalid, classify.Invalid, true},
		{"typed: azcore, a failed operation", busy, classify.Busy, true},
		{"1 KB of text: aws-sdk-go-v2, throttled", kilobyte(throttled), classify.Throttled, false},
		{"1 KB of text: azcore, a failed operation", kilobyte(busy), classify.Busy, false},
		{"1 KB of text: nothing to recognise", kilobyte(errors.New("the plan has changed")), classify.Unknown, false},
	}
}

// kilobyte flattens err behind a provider's own words, so that all 1,024 bytes have to be read.
func kilobyte(err error) error {
	const size, words = 1024, `updating Script (Resource Group Name: "analytics", Cluster Name: "events"): `
	text := ": " + fmt.Sprint(err)
	return errors.New(strings.Repeat(words, size/len(words)+1)[:size-len(text)] + text)
}

func kustoError(ctx context.Context) error {
	cluster := fakecluster.New(0, time.Hour)
	cluster.Submit()
	return cluster.Client().Create(ctx, fakecluster.ScriptID(0), 0)
}

func dynamoDBError(ctx context.Context, code, message string) error {
	client := dynamodb.New(dynamodb.Options{
		Region: "us-east-1", BaseEndpoint: new("https://dynamodb.invalid"), Retryer: aws.NopRetryer{},
		HTTPClient: refusal(fmt.Sprintf(`{"__type":"com.amazonaws.dynamodb.v20120810#%s","message":%q}`, code, message)),
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: "fake", SecretAccessKey: "fake"}, nil
		}),
	})
	_, err := client.UpdateTable(ctx, &dynamodb.UpdateTableInput{TableName: new("events")})
	return err
}

// A refusal is an HTTP client that answers every request with a 400, and itself as the body.
type refusal string

func (body refusal) Do(r *http.Request) (*http.Response, error) {
	return &http.Response{
		StatusCode: http.StatusBadRequest, Request: r, Body: io.NopCloser(strings.NewReader(string(body))),
		Header: http.Header{"Content-Type": {"application/x-amz-json-1.0"}, "X-Amzn-Requestid": {"00000000-0000-4000-8000-000000000000"}},
	}, nil
}
