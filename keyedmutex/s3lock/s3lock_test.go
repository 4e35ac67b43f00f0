package s3lock_test

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/backendtest"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/drivertest"
	"github.com/cloudmut/cloudmut/keyedmutex/s3lock"
)

// The tests in this file run the real client against fakeS3.

// nameOfK is the document of the key "k".
const nameOfK = "cloudmut-8254c329a92850f6d539dd376f4816ee2764517da5e02355"

func TestEverySpellingGivesTheSameObjects(t *testing.T) {
	for _, c := range []struct{ bucket, prefix, want string }{
		{"state", "", "/state/cloudmut/locks/"},
		{" s3://state/\n", "/", "/state/cloudmut/locks/"},
		{"arn:aws:s3:::state", "cloudmut/locks/", "/state/cloudmut/locks/"},
		{"arn:aws-us-gov:s3:::state", "", "/state/cloudmut/locks/"},
		{"S3://state", "./cloudmut/locks", "/state/cloudmut/locks/"},
		{"/state/", "team/locks", "/state/team/locks/"},
		{"s3://state", " /team//locks/ ", "/state/team/locks/"},
	} {
		var fake fakeS3
		backendtest.Take(t, open(t, fake.client(), c.bucket, s3lock.Options{Prefix: c.prefix}), keyedmutex.Claim{Key: "k"})
		assert.Equal(t, []string{c.want + nameOfK, c.want + "cloudmut-check"}, slices.Sorted(maps.Keys(fake.objects)), "%+v", c)
	}
}

func TestAnAccessPointCanBeTheBucket(t *testing.T) {
	var host string
	fake := fakeS3{intercepts: func(_ http.ResponseWriter, r *http.Request) bool {
		host = r.URL.Host
		return false
	}}
	client := newClient("http://s3.invalid", &http.Client{Transport: &fake}, func(o *s3.Options) { o.UsePathStyle = false })
	backendtest.Take(t, open(t, client, "arn:aws:s3:us-east-1:123456789012:accesspoint/locks", s3lock.Options{}), keyedmutex.Claim{Key: "k"})
	assert.Equal(t, "locks-123456789012.s3.invalid", host)
}

func TestBadInputIsNamed(t *testing.T) {
	_, err := s3lock.New(nil, bucket, s3lock.Options{})
	assert.ErrorContains(t, err, "client is nil")
	for _, c := range []struct {
		bucket  string
		options s3lock.Options
		want    string
	}{
		{"", s3lock.Options{}, "bucket is empty"},
		{"s3://", s3lock.Options{}, "bucket is empty"},
		{"s3://state/prod/terraform.tfstate", s3lock.Options{}, "a folder goes in Options.Prefix"},
		{"https://state.s3.example.com", s3lock.Options{}, "an endpoint in the client"},
		{"arn:aws-cn:s3:::state/prod/terraform.tfstate", s3lock.Options{}, "a folder goes in Options.Prefix"},
		{"arn:aws:s3:us-east-1:123456789012:accesspoint/locks/object/prod", s3lock.Options{}, "a folder goes in Options.Prefix"},
		{`"state"`, s3lock.Options{}, "is not the name of a bucket"},
		{"arn:aws:s3::123456789012:accesspoint/abc.mrap", s3lock.Options{}, "Multi-Region Access Point"},
		{bucket, s3lock.Options{Prefix: "s3://state/locks"}, "is a URL"},
		{bucket, s3lock.Options{TTL: -time.Second}, "TTL is negative"},
	} {
		_, err := s3lock.New(new(fakeS3).client(), c.bucket, c.options)
		assert.ErrorContains(t, err, c.want)
	}
}

func TestAServerThatIgnoresConditionsIsRefused(t *testing.T) {
	for _, header := range []string{"If-Match", "If-None-Match"} {
		fake := fakeS3{ignores: header}
		drivertest.AssertUnusable(t, open(t, fake.client(), bucket, s3lock.Options{}), "ignores the conditions")
		assert.Len(t, fake.objects, 1, "only the check's")
	}
}

func TestEachRefusalOfAWriteIsRepeatedOrNamed(t *testing.T) {
	for _, c := range []struct {
		status int
		code   string
		named  string // empty: it is repeated
	}{
		{409, "ConditionalRequestConflict", ""},
		{409, "OperationAborted", ""},
		{404, "NoSuchKey", ""},
		{503, "SlowDown", ""},
		{500, "InternalError", ""},
		{400, "RequestTimeout", ""},
		{400, "IncompleteBody", ""},
		{400, "ThrottlingException", ""},
		{400, "KMS.ThrottlingException", ""},
		{403, "RequestTimeTooSkewed", ""},
		{403, "AccessDenied", "denies permission"},
		{403, "InvalidAccessKeyId", "refuses the request"},
		{301, "PermanentRedirect", "another region"},
		{501, "NotImplemented", "lacks conditional writes"},
	} {
		t.Run(fmt.Sprint(c.status, " ", c.code), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				left := 3
				fake := fakeS3{intercepts: func(w http.ResponseWriter, r *http.Request) bool {
					if r.Method != http.MethodPut || left == 0 {
						return false
					}
					left--
					refuse(w, c.status, c.code)
					return true
				}}
				if b := open(t, fake.client(), bucket, s3lock.Options{}); c.named == "" {
					backendtest.Take(t, b, keyedmutex.Claim{Key: "k"})
				} else {
					drivertest.AssertUnusable(t, b, c.named, c.code)
					assert.Equal(t, 2, left)
				}
			})
		})
	}
}

func TestABucketThatDemandsEncryptionGetsIt(t *testing.T) {
	fake := fakeS3{intercepts: func(w http.ResponseWriter, r *http.Request) bool {
		const header = "X-Amz-Server-Side-Encryption"
		denied := r.Method == http.MethodPut && (r.Header.Get(header) != "aws:kms" || r.Header.Get(header+"-Aws-Kms-Key-Id") != "alias/state")
		if denied {
			refuse(w, http.StatusForbidden, "AccessDenied")
		}
		return denied
	}}
	drivertest.AssertUnusable(t, open(t, fake.client(), bucket, s3lock.Options{}), "denies permission")
	encrypted := s3lock.Options{ServerSideEncryption: types.ServerSideEncryptionAwsKms, SSEKMSKeyID: "alias/state"}
	lease := backendtest.Take(t, open(t, fake.client(), bucket, encrypted), keyedmutex.Claim{Key: "k"})
	require.NoError(t, lease.Release(t.Context(), keyedmutex.ReleaseOptions{}))
}

func TestPruneDeletesOnACondition(t *testing.T) {
	var fake fakeS3
	drivertest.Driver{Open: func(t testing.TB, _ string, ttl time.Duration, via drivertest.Middleware) keyedmutex.Backend {
		return open(t, newClient("http://s3.invalid", &http.Client{Transport: via.Wrap(&fake)}), bucket, s3lock.Options{TTL: ttl})
	}}.Prunes(t, "")
}

func TestAServerThatTakesIfMatchOnlyWithoutQuotesIsRefusedAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		requests, began := 0, time.Now()
		fake := fakeS3{intercepts: func(w http.ResponseWriter, r *http.Request) bool {
			requests++
			quoted := strings.HasPrefix(r.Header.Get("If-Match"), `"`)
			if quoted {
				refuse(w, http.StatusPreconditionFailed, "PreconditionFailed")
			}
			return quoted
		}}
		drivertest.AssertUnusable(t, open(t, fake.client(), bucket, s3lock.Options{}), "If-Match only without quotes")
		assert.Zero(t, time.Since(began))
		assert.LessOrEqual(t, requests, 10)
	})
}

func TestAnExpiredTokenIsReplacedOrNamed(t *testing.T) {
	for name, replaced := range map[string]bool{"replaced": true, "named": false} {
		testkit.Bubble(t, name, func(t *testing.T) {
			fake := fakeS3{intercepts: func(w http.ResponseWriter, r *http.Request) bool {
				expired := !replaced || r.Header.Get("X-Amz-Security-Token") == "1"
				if expired {
					refuse(w, http.StatusBadRequest, "ExpiredToken")
				}
				return expired
			}}
			tokens, began := 0, time.Now()
			b := open(t, newClient("http://s3.invalid", &http.Client{Transport: &fake}, func(o *s3.Options) {
				o.Credentials = aws.NewCredentialsCache(aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
					tokens++
					return aws.Credentials{AccessKeyID: "fake", SecretAccessKey: "fake", SessionToken: fmt.Sprint(tokens)}, nil
				}))
			}), bucket, s3lock.Options{})
			if replaced {
				backendtest.Take(t, b, keyedmutex.Claim{Key: "k"})
			} else {
				drivertest.AssertUnusable(t, b, "credentials that have expired")
			}
			assert.LessOrEqual(t, time.Since(began), time.Second)
		})
	}
}

func TestRetryAfterIsHonouredAsFarAsTheLeaseAllows(t *testing.T) {
	for seconds, want := range map[string][]time.Duration{"4": testkit.Seconds(6, 10), "60": testkit.Seconds(6, 17.5)} {
		testkit.Bubble(t, seconds, func(t *testing.T) {
			var (
				began = time.Now()
				reads []time.Duration
			)
			fake := fakeS3{intercepts: func(w http.ResponseWriter, r *http.Request) bool {
				if time.Since(began) == 0 || r.Method != http.MethodGet {
					return false
				}
				if reads = append(reads, time.Since(began)); len(reads) == 1 {
					w.Header().Set("Retry-After", seconds)
					refuse(w, http.StatusServiceUnavailable, "SlowDown")
				}
				return len(reads) == 1
			}}
			held, err := (&keyedmutex.Mutex{Backend: open(t, fake.client(), bucket, s3lock.Options{})}).Lock(t.Context(), "k")
			require.NoError(t, err)
			time.Sleep(time.Minute)
			held.Unlock()
			assert.NoError(t, held.Err())
			assert.Equal(t, want, reads[:2])
		})
	}
}
