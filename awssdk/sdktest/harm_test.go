package sdktest_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/s3/manager"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/awssdk"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/internal/testkit/compare"
)

// replying returns a configuration with the middleware, whose requests get the replies in turn, and the bodies of those requests.
func replying(replies ...compare.Reply) (aws.Config, *[]string) {
	var bodies []string
	cfg := answering(ok).config(awssdk.Options{})
	cfg.HTTPClient = &http.Client{Transport: compare.Protocol(func(_ *http.Request, body []byte) (compare.Reply, error) {
		bodies = append(bodies, string(body))
		return replies[min(len(bodies), len(replies))-1], nil
	})}
	return cfg, &bodies
}

var done = compare.Reply{Status: 200, Body: "{}"}

func conflict(code, message string) compare.Reply {
	return compare.Reply{Status: 409, Body: `{"__type":"` + code + `","message":"` + message + `"}`}
}

func TestTheTransferManagersUploadInsideApplyIsWhole(t *testing.T) {
	for code, status := range map[string]int{"SlowDown": 503, "InternalError": 500} {
		kit.Bubble(t, code, func(t *testing.T) {
			cfg, bodies := replying(compare.Reply{Status: status, Body: "<Error><Code>" + code + "</Code></Error>"}, compare.Reply{Status: 200})
			stream := struct{ io.Reader }{strings.NewReader("some text")}
			require.NoError(t, run(t, func(ctx context.Context) error {
				//nolint:staticcheck // It is deprecated, and still the one in common use.
				_, err := manager.NewUploader(s3.NewFromConfig(cfg)).Upload(ctx, &s3.PutObjectInput{Bucket: new("b"), Key: new("k"), Body: stream})
				return err
			}))
			require.Len(t, *bodies, 2)
			assert.Contains(t, (*bodies)[1], "some text")
		})
	}
}

func TestADeleteThatMeetsAnotherIsNotSentAgain(t *testing.T) {
	for message, requests := range map[string]int{"Table is being deleted": 1, "Table is being updated": 2} {
		kit.Bubble(t, message, func(t *testing.T) {
			cfg, bodies := replying(conflict("ResourceInUseException", message), done)
			_, err := dynamodb.NewFromConfig(cfg).DeleteTable(t.Context(), &dynamodb.DeleteTableInput{TableName: new("events")})
			assert.Equal(t, requests == 2, err == nil)
			assert.Len(t, *bodies, requests)
		})
	}
}

var updating = conflict("ResourceConflictException", "An update is in progress")

func TestAReadByNameCountsForAWriteByARN(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cfg, _ := replying(done, updating, done)
		c := lambda.NewFromConfig(cfg)
		_, err := c.GetFunctionConfiguration(t.Context(), &lambda.GetFunctionConfigurationInput{FunctionName: new("f")})
		require.NoError(t, err)
		_, err = c.UpdateFunctionConfiguration(t.Context(), &lambda.UpdateFunctionConfigurationInput{FunctionName: new("arn:aws:lambda:us-east-1:1:function:f")})
		assert.ErrorContains(t, err, "ResourceConflictException")
	})
}

func TestTheCallersOwnRepeatAfterA500IsNotWaitedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cfg, bodies := replying(compare.Reply{Status: 500, Body: "{}"}, updating, done)
		c := lambda.NewFromConfig(cfg, func(o *lambda.Options) { o.Retryer = aws.NopRetryer{} })
		for range 2 {
			_, err := c.PublishVersion(t.Context(), &lambda.PublishVersionInput{FunctionName: new("f")})
			require.Error(t, err)
		}
		assert.Len(t, *bodies, 2)
	})
}

func TestAFewRefusalsFitIntoAShortDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		slowDown := conflict("ThrottlingException", "Rate exceeded")
		cfg, _ := replying(slowDown, slowDown, slowDown, done)
		_, err := dynamodb.NewFromConfig(cfg).ListTables(ctx, nil)
		assert.NoError(t, err)
	})
}
