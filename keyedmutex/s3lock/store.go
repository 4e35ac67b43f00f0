package s3lock

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/cloudmut/cloudmut/keyedmutex/internal/backend"
	"github.com/cloudmut/cloudmut/keyedmutex/storelock"
)

// A store keeps each document as an object, whose ETag is its version.
type store struct {
	client  *s3.Client
	bucket  string
	options Options
}

func (s *store) Get(ctx context.Context, name string) (storelock.Document, error) {
	out, err := s.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &s.bucket, Key: aws.String(s.options.Prefix + name)}, callOptions)
	if errorCode(err) == "NoSuchKey" {
		return storelock.Document{}, nil
	}
	if err != nil {
		return storelock.Document{}, s.explain(err, s.lockNeeds())
	}
	defer out.Body.Close()
	doc := storelock.Document{Version: aws.ToString(out.ETag)}
	if now, ok := awsmiddleware.GetServerTime(out.ResultMetadata); ok && out.LastModified != nil {
		doc.Age = max(now.Sub(*out.LastModified)-time.Second, 0) // both are in whole seconds
	}
	doc.Data, err = io.ReadAll(out.Body)
	return doc, err
}

func (s *store) Put(ctx context.Context, name string, data []byte, version string) (string, error) {
	in := &s3.PutObjectInput{
		Bucket:               &s.bucket,
		Key:                  aws.String(s.options.Prefix + name),
		Body:                 bytes.NewReader(data),
		ContentType:          aws.String("application/json"),
		ServerSideEncryption: s.options.ServerSideEncryption,
	}
	if s.options.SSEKMSKeyID != "" {
		in.SSEKMSKeyId = &s.options.SSEKMSKeyID
	}
	if version == "" {
		in.IfNoneMatch = aws.String("*")
	} else {
		in.IfMatch = &version
	}
	out, err := s.client.PutObject(ctx, in, callOptions)
	if err != nil {
		return "", s.explain(err, s.lockNeeds())
	}
	return aws.ToString(out.ETag), nil
}

func (s *store) List(ctx context.Context) (names []string, err error) {
	pages := s3.NewListObjectsV2Paginator(s.client, &s3.ListObjectsV2Input{Bucket: &s.bucket, Prefix: &s.options.Prefix, Delimiter: aws.String("/")})
	for pages.HasMorePages() {
		ctx, cancel := context.WithTimeout(ctx, backend.PageTimeout)
		page, err := pages.NextPage(ctx, callOptions)
		if cancel(); err != nil {
			return nil, s.explain(err, "listing needs s3:ListBucket")
		}
		for _, object := range page.Contents {
			names = append(names, strings.TrimPrefix(aws.ToString(object.Key), s.options.Prefix))
		}
	}
	return names, nil
}

func (s *store) Delete(ctx context.Context, name, version string) error {
	_, err := s.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &s.bucket, Key: aws.String(s.options.Prefix + name), IfMatch: &version}, callOptions)
	if err != nil {
		return s.explain(err, fmt.Sprintf("pruning needs s3:DeleteObject below %q", s.options.Prefix))
	}
	return nil
}

// lockNeeds is for the error of a read or write that is denied.
func (s *store) lockNeeds() string {
	return fmt.Sprintf("locks need s3:GetObject and s3:PutObject below %q, and s3:ListBucket", s.options.Prefix)
}

// callOptions leaves retries to storelock, which knows how long a lease can wait.
func callOptions(o *s3.Options) {
	o.Retryer = aws.NopRetryer{}
	o.DisableLogOutputChecksumValidationSkipped = true
}

// explain marks err as a conflict or as lasting, if it is either. needs names the permissions of its request.
func (s *store) explain(err error, needs string) error {
	unusable := func(why string) error {
		return fmt.Errorf("%w: bucket %q %s: %w", storelock.ErrUnusable, s.bucket, why, err)
	}
	code, response := errorCode(err), (*smithyhttp.ResponseError)(nil)
	if errors.As(err, &response) {
		err = backend.RetryAfter(err, response.Response.Header.Get("Retry-After"))
	}
	if _, throttled := retry.DefaultThrottleErrorCodes[strings.TrimPrefix(code, "KMS.")]; throttled {
		return err // KMS and STS throttle with status 400
	}
	switch code {
	case "PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey": // the last is If-Match on an object that is gone
		return fmt.Errorf("%w: %w", storelock.ErrConflict, err)
	case "RequestTimeout", "IncompleteBody", "RequestTimeTooSkewed": // the client corrects its clock for the next request
		return err
	case "NoSuchBucket":
		return unusable("does not exist")
	case "NotImplemented":
		return unusable("is on a server that lacks conditional writes, or another header that was sent")
	case "AccessDenied":
		return unusable("denies permission (" + needs + ")")
	case "ExpiredToken", "TokenRefreshRequired":
		if cache, ok := s.client.Options().Credentials.(*aws.CredentialsCache); ok {
			cache.Invalidate() // they were thought to last longer
		}
		return &backend.Retry{Err: unusable("refuses credentials that have expired")}
	}
	if response != nil {
		switch response.HTTPStatusCode() {
		case http.StatusMovedPermanently:
			return unusable("is in another region than the client's")
		case http.StatusUnauthorized:
			return &backend.Retry{Err: unusable("refuses the credentials")}
		case http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed:
			return unusable("refuses the request")
		}
	}
	return err
}

func errorCode(err error) string {
	if answer := smithy.APIError(nil); errors.As(err, &answer) {
		return answer.ErrorCode()
	}
	return ""
}
