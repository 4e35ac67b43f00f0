package sdktest_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	awsv1 "github.com/aws/aws-sdk-go/aws"                      //nolint:staticcheck // Providers still use it.
	metadatav1 "github.com/aws/aws-sdk-go/aws/client/metadata" //nolint:staticcheck // As above.
	"github.com/aws/aws-sdk-go/aws/corehandlers"               //nolint:staticcheck // As above.
	requestv1 "github.com/aws/aws-sdk-go/aws/request"          //nolint:staticcheck // As above.
	queryv1 "github.com/aws/aws-sdk-go/private/protocol/query" //nolint:staticcheck // As above.

	"github.com/cloudmut/cloudmut/classify"
)

func awsReply(status int, code, message string) reply {
	body := fmt.Sprintf("<ErrorResponse><Error><Code>%s</Code><Message>%s</Message></Error><RequestId>r-1</RequestId></ErrorResponse>", code, message)
	return reply{status, body, []string{"X-Amzn-Requestid", "r-1"}}
}

func failing(err error) transport {
	return func(*http.Request) (*http.Response, error) { return nil, err }
}

var refused = &net.OpError{Op: "dial", Net: "tcp", Err: os.NewSyscallError("connect", syscall.ECONNREFUSED)}

func stsClient(rt http.RoundTripper, options ...func(*sts.Options)) *sts.Client {
	return sts.New(sts.Options{
		Region: "eu-west-1", BaseEndpoint: aws.String("https://sts.invalid"), HTTPClient: &http.Client{Transport: rt}, Retryer: aws.NopRetryer{},
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: "fake", SecretAccessKey: "fake"}, nil
		}),
	}, options...)
}

func callV2(ctx context.Context, rt http.RoundTripper, options ...func(*sts.Options)) error {
	_, err := stsClient(rt, options...).AssumeRole(ctx, &sts.AssumeRoleInput{RoleArn: aws.String("arn:aws:iam::1:role/a"), RoleSessionName: aws.String("a")})
	return err
}

// callV1 builds a request from the SDK's own handlers, since its session reads the environment.
func callV1(rt http.RoundTripper) error {
	var h requestv1.Handlers
	h.Send.PushBackNamed(corehandlers.SendHandler)
	h.ValidateResponse.PushBackNamed(corehandlers.ValidateResponseHandler)
	h.UnmarshalMeta.PushBackNamed(queryv1.UnmarshalMetaHandler)
	h.UnmarshalError.PushBackNamed(queryv1.UnmarshalErrorHandler)
	config := awsv1.Config{HTTPClient: &http.Client{Transport: rt}}
	op := &requestv1.Operation{Name: "AssumeRole", HTTPMethod: http.MethodPost, HTTPPath: "/"}
	return requestv1.New(config, metadatav1.ClientInfo{Endpoint: "https://sts.invalid"}, h, nil, op, nil, nil).Send()
}

func TestBothAWSSDKsAreRead(t *testing.T) {
	for _, tt := range []struct {
		status        int
		code, message string
		kind          classify.Kind
	}{
		{503, "Unavailable", "", classify.Transient},
		{500, "InternalError", "Oops.", classify.Transient},
		{400, "Throttling", "Ease off.", classify.Throttled},
		{400, "InvalidVpcID.NotFound", "None.", classify.NotFound},
		{400, "MalformedPolicyDocument", "Invalid principal here", classify.Propagating},
		{400, "ExpiredTokenException", "Too old.", classify.Denied},
		{409, "ConflictException", "A resize is in progress", classify.Busy},
	} {
		t.Run(tt.code, func(t *testing.T) {
			want := verdict{Kind: tt.kind, Code: tt.code, Status: tt.status, RequestID: "r-1", Ambiguous: tt.status >= 500}
			check(t, want, callV2(t.Context(), awsReply(tt.status, tt.code, tt.message)))
			check(t, want, callV1(awsReply(tt.status, tt.code, tt.message)))
		})
	}
}

func TestAWSTransportFailuresAreAmbiguousOnceSent(t *testing.T) {
	check(t, verdict{Kind: classify.Transient}, callV2(t.Context(), failing(refused)))
	check(t, verdict{Kind: classify.Transient, Code: "RequestError"}, callV1(failing(refused)))
	check(t, verdict{Kind: classify.Transient, Ambiguous: true}, callV2(t.Context(), failing(io.EOF)))
	check(t, verdict{Kind: classify.Transient, Code: "RequestError", Ambiguous: true}, callV1(failing(io.EOF)))
	check(t, verdict{Kind: classify.Transient, Status: 200, Ambiguous: true}, callV2(t.Context(), reply{status: 200, body: "<AssumeRoleResponse><AssumeRoleResult><Cred"}))
	check(t, verdict{Kind: classify.Transient, Code: "SerializationError", Status: 502, Ambiguous: true}, callV1(reply{status: 502, body: "<html>"}))

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	check(t, verdict{Ambiguous: true}, callV2(ctx, transport(func(*http.Request) (*http.Response, error) {
		cancel()
		return nil, ctx.Err()
	})))
}

func TestTheAWSSDKsOwnAttemptsMakeAnErrorAmbiguous(t *testing.T) {
	retrying := func(tokens uint) func(*sts.Options) {
		return func(o *sts.Options) {
			o.Retryer = retry.NewStandard(func(o *retry.StandardOptions) {
				o.Backoff = retry.BackoffDelayerFunc(func(int, error) (time.Duration, error) { return 0, nil })
				o.RateLimiter = ratelimit.NewTokenRateLimit(tokens)
			})
		}
	}
	throttle := awsReply(400, "Throttling", "Ease off.")
	want := verdict{Kind: classify.Throttled, Code: "Throttling", Status: 400, RequestID: "r-1", Ambiguous: true}
	check(t, want, callV2(t.Context(), throttle, retrying(500)))

	want = verdict{Kind: classify.Transient, Code: "InternalError", Status: 500, RequestID: "r-1", Ambiguous: true}
	check(t, want, callV2(t.Context(), awsReply(500, "InternalError", "Oops."), retrying(1)))
}

func TestAWSFailuresBeforeSendingAreNeverNotFound(t *testing.T) {
	_, err := stsClient(failing(errors.New("not reached"))).AssumeRole(t.Context(), &sts.AssumeRoleInput{})
	check(t, verdict{Kind: classify.Invalid, Code: "InvalidParameter"}, err)

	err = callV2(t.Context(), failing(errors.New("not reached")), func(o *sts.Options) {
		o.Credentials = aws.NewCredentialsCache(aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
			return aws.Credentials{}, callV2(ctx, awsReply(404, "NoSuchEntity", "None."))
		}))
	})
	check(t, verdict{Kind: classify.Denied, Code: "NoSuchEntity", Status: 404, RequestID: "r-1"}, err)
}
