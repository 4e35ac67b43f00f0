package s3lock_test

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/middleware"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/internal/testserver"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/backendtest"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/drivertest"
	"github.com/cloudmut/cloudmut/keyedmutex/s3lock"
)

// The tests in this file run against a real MinIO.

const bucket = "state"

var driver = drivertest.Driver{
	Start:         startMinIO,
	ExpiredStatus: http.StatusBadRequest,
	ExpiredBody:   "<Error><Code>ExpiredToken</Code><Message>The provided token has expired.</Message></Error>",
	Open: func(t testing.TB, endpoint string, ttl time.Duration, via drivertest.Middleware) keyedmutex.Backend {
		return open(t, newClient(endpoint, via.Client(t)), bucket, s3lock.Options{TTL: ttl})
	},
}

func startMinIO(t testing.TB) (endpoint string, restart func()) {
	s := testserver.Start(t, testserver.MinIO())
	endpoint = "http://" + s.Addrs[0]
	createBucket(t, endpoint, bucket)
	return endpoint, s.Restart
}

// createBucket makes one that keeps versions, as state buckets do.
func createBucket(t testing.TB, endpoint, name string) {
	client := connect(t, endpoint)
	_, err := client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &name})
	require.NoError(t, err)
	_, err = client.PutBucketVersioning(t.Context(), &s3.PutBucketVersioningInput{
		Bucket: &name, VersioningConfiguration: &types.VersioningConfiguration{Status: types.BucketVersioningStatusEnabled},
	})
	require.NoError(t, err)
}

func newClient(endpoint string, via *http.Client, more ...func(*s3.Options)) *s3.Client {
	return s3.New(s3.Options{
		BaseEndpoint: &endpoint, Region: "us-east-1", UsePathStyle: true, HTTPClient: via,
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: testserver.MinIOAccessKey, SecretAccessKey: testserver.MinIOSecretKey}, nil
		}),
	}, more...)
}

func connect(t testing.TB, endpoint string, more ...func(*s3.Options)) *s3.Client {
	return newClient(endpoint, drivertest.Middleware(drivertest.Direct).Client(t), more...)
}

func open(t testing.TB, client *s3.Client, bucket string, o s3lock.Options) keyedmutex.Backend {
	b, err := s3lock.New(client, bucket, o)
	require.NoError(t, err)
	return b
}

func TestConformance(t *testing.T) {
	t.Parallel()
	driver.Conformance(t)
}

func TestNoOverlapThroughARestart(t *testing.T) {
	t.Parallel()
	driver.Restart(t)
}

func TestMinIO(t *testing.T) {
	t.Parallel()
	endpoint, _ := startMinIO(t)
	long := s3lock.Options{TTL: drivertest.LongTTL}
	driver.Common(t, endpoint)

	t.Run("Prune is refused, since MinIO ignores the condition of a delete", func(t *testing.T) {
		removed, err := open(t, connect(t, endpoint), bucket, long).(keyedmutex.Inspector).Prune(t.Context())
		assert.ErrorIs(t, err, errors.ErrUnsupported)
		assert.Zero(t, removed)
	})
	t.Run("every page is listed", func(t *testing.T) {
		client := connect(t, endpoint, s3.WithAPIOptions(func(stack *middleware.Stack) error {
			return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("small pages",
				func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
					if list, ok := in.Parameters.(*s3.ListObjectsV2Input); ok {
						list.MaxKeys = aws.Int32(2)
					}
					return next.HandleInitialize(ctx, in)
				}), middleware.Before)
		}))
		drivertest.AssertListsAll(t, open(t, client, bucket, long))
	})
	t.Run("a missing bucket is named", func(t *testing.T) {
		drivertest.AssertUnusable(t, open(t, connect(t, endpoint), "absent", long), `bucket "absent" does not exist`)
	})
	t.Run("a missing permission is named", func(t *testing.T) {
		createBucket(t, endpoint, "read-only")
		anonymous := connect(t, endpoint, func(o *s3.Options) { o.Credentials = aws.AnonymousCredentials{} })
		drivertest.AssertUnusable(t, open(t, anonymous, "read-only", long), "denies permission", "GetObject,")
		allow(t, endpoint, "read-only", `"s3:GetObject"`)
		drivertest.AssertUnusable(t, open(t, anonymous, "read-only", long), "denies permission", "PutObject,")
	})
	t.Run("the documented permissions are enough", func(t *testing.T) {
		createBucket(t, endpoint, "narrow")
		allow(t, endpoint, "narrow", `"s3:GetObject","s3:PutObject"`)
		anonymous := connect(t, endpoint, func(o *s3.Options) { o.Credentials = aws.AnonymousCredentials{} })
		lease := backendtest.Take(t, open(t, anonymous, "narrow", long), keyedmutex.Claim{Key: "k"})
		assert.NoError(t, lease.Release(t.Context(), keyedmutex.ReleaseOptions{}))
	})
	t.Run("a deleted object ends the lease", func(t *testing.T) {
		client := connect(t, endpoint)
		lease := backendtest.Take(t, open(t, client, bucket, long), keyedmutex.Claim{Key: "k"})
		_, err := client.DeleteObject(t.Context(), &s3.DeleteObjectInput{Bucket: aws.String(bucket), Key: aws.String("cloudmut/locks/" + nameOfK)})
		require.NoError(t, err)
		assert.ErrorIs(t, lease.Release(t.Context(), keyedmutex.ReleaseOptions{}), keyedmutex.ErrLost)
		backendtest.Take(t, open(t, client, bucket, long), keyedmutex.Claim{Key: "k", Try: true}) // over the delete marker
	})
}

func BenchmarkInspect(b *testing.B) { driver.BenchmarkInspect(b) }

// allow lets anyone list the bucket, and do actions below the default prefix.
func allow(t *testing.T, endpoint, bucket, actions string) {
	_, err := connect(t, endpoint).PutBucketPolicy(t.Context(), &s3.PutBucketPolicyInput{Bucket: &bucket, Policy: aws.String(`{
		"Version": "2012-10-17", "Statement": [
			{"Effect": "Allow", "Principal": "*", "Action": "s3:ListBucket", "Resource": "arn:aws:s3:::` + bucket + `"},
			{"Effect": "Allow", "Principal": "*", "Action": [` + actions + `], "Resource": "arn:aws:s3:::` + bucket + `/cloudmut/locks/*"}]}`)})
	require.NoError(t, err)
}
