// Package s3lock makes a [keyedmutex.Mutex] hold between all who share an S3
// bucket, such as the one that has Terraform's state. It is package [storelock]
// on conditional writes, with one small object for each key.
//
// The client needs s3:GetObject and s3:PutObject below the prefix, and
// s3:ListBucket on the bucket; Prune needs s3:DeleteObject too. Some servers that
// imitate S3 ignore the conditions of a write, or take an ETag only without its
// quotes. The first claim checks for that, and fails if they do.
//
// Each renewal leaves a version in a versioned bucket. docs/locks.md gives a
// lifecycle rule for those, and the IAM policy.
package s3lock

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/cloudmut/cloudmut/keyedmutex/storelock"
)

// Options configures [New]. The zero value is the defaults.
type Options struct {
	// Prefix is the folder of the bucket that has the locks. Only Backends with
	// the same one exclude each other. Stray slashes make no difference.
	// Empty: "cloudmut/locks".
	Prefix string
	// TTL is how long a dead process goes on holding. 0: 30 s.
	TTL time.Duration
	// ServerSideEncryption and SSEKMSKeyID go with each write, for a bucket whose
	// policy demands them. Empty: the bucket's default encryption.
	ServerSideEncryption types.ServerSideEncryption
	SSEKMSKeyID          string
}

// New returns a Backend on bucket, and sends nothing. The bucket is given as its
// name, as s3://name, or as its ARN or that of an access point. The client must be
// for the bucket's region. Its retries are not used: storelock repeats what fails.
func New(client *s3.Client, bucket string, o Options) (*storelock.Backend, error) {
	name, err := bucketName(bucket)
	switch {
	case client == nil:
		return nil, errors.New("s3lock: client is nil")
	case err != nil:
		return nil, err
	case strings.Contains(o.Prefix, "://"):
		return nil, fmt.Errorf("s3lock: Prefix %q is a URL: give only the folder within the bucket", o.Prefix)
	}
	o.Prefix = cmp.Or(path.Clean("/" + strings.TrimSpace(o.Prefix))[1:], "cloudmut/locks") + "/"
	return storelock.New(&store{client: client, bucket: name, options: o}, storelock.Options{TTL: o.TTL, CheckStore: true})
}

var (
	beforeName = regexp.MustCompile(`^(?i:s3://|arn:[a-z-]+:s3:::)`)
	// Other servers allow more in a name than Amazon does, such as Ceph's "tenant:bucket".
	plainName      = regexp.MustCompile(`^[\w.:-]+$`)
	accessPointARN = regexp.MustCompile(`^arn:.*[:/]accesspoint[:/][\w.-]+$`)
)

// bucketName returns what the client takes for a bucket.
func bucketName(bucket string) (string, error) {
	name := strings.Trim(beforeName.ReplaceAllString(strings.TrimSpace(bucket), ""), "/")
	switch {
	case name == "":
		return "", errors.New("s3lock: bucket is empty")
	case strings.HasPrefix(name, "arn:") && strings.HasSuffix(name, ".mrap"):
		return "", errors.New("s3lock: a Multi-Region Access Point sends each caller to its nearest bucket: name one bucket")
	case !plainName.MatchString(name) && !accessPointARN.MatchString(name):
		// Pipelines that each pasted the address of their own state file would not exclude each other.
		return "", fmt.Errorf("s3lock: %q is not the name of a bucket: a folder goes in Options.Prefix, and an endpoint in the client", bucket)
	}
	return name, nil
}
