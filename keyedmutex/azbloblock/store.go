package azbloblock

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/to"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/cloudmut/cloudmut/keyedmutex/internal/backend"
	"github.com/cloudmut/cloudmut/keyedmutex/storelock"
)

// A store keeps each document as a block blob, whose ETag is its version.
type store struct {
	client    *container.Client
	container string
	prefix    string
}

func (s *store) Get(ctx context.Context, name string) (storelock.Document, error) {
	out, err := s.client.NewBlobClient(s.prefix+name).DownloadStream(withoutRetries(ctx), nil)
	if bloberror.HasCode(err, bloberror.BlobNotFound) {
		return storelock.Document{}, nil
	}
	if err != nil {
		return storelock.Document{}, s.explain(err, lockNeeds)
	}
	defer out.Body.Close()
	doc := storelock.Document{Version: versionOf(out.ETag)}
	if out.Date != nil && out.LastModified != nil {
		doc.Age = max(out.Date.Sub(*out.LastModified)-time.Second, 0) // both are in whole seconds
	}
	doc.Data, err = io.ReadAll(out.Body)
	return doc, err
}

func (s *store) Put(ctx context.Context, name string, data []byte, version string) (string, error) {
	condition := blob.ModifiedAccessConditions{IfMatch: to.Ptr(azcore.ETag(version))}
	if version == "" {
		condition = blob.ModifiedAccessConditions{IfNoneMatch: to.Ptr(azcore.ETagAny)}
	}
	out, err := s.client.NewBlockBlobClient(s.prefix+name).Upload(withoutRetries(ctx), streaming.NopCloser(bytes.NewReader(data)), &blockblob.UploadOptions{
		AccessConditions: &blob.AccessConditions{ModifiedAccessConditions: &condition},
		HTTPHeaders:      &blob.HTTPHeaders{BlobContentType: to.Ptr("application/json")},
	})
	if err != nil {
		return "", s.explain(err, lockNeeds)
	}
	return versionOf(out.ETag), nil
}

func (s *store) List(ctx context.Context) (names []string, err error) {
	for pages := s.client.NewListBlobsHierarchyPager("/", &container.ListBlobsHierarchyOptions{Prefix: &s.prefix}); pages.More(); {
		ctx, cancel := context.WithTimeout(withoutRetries(ctx), backend.PageTimeout)
		page, err := pages.NextPage(ctx)
		if cancel(); err != nil {
			return nil, s.explain(err, "listing needs to list its blobs")
		}
		if page.Segment == nil {
			return nil, errors.New("the answer is not a list of blobs")
		}
		for _, item := range page.Segment.BlobItems {
			names = append(names, strings.TrimPrefix(*item.Name, s.prefix))
		}
	}
	return names, nil
}

func (s *store) Delete(ctx context.Context, name, version string) error {
	_, err := s.client.NewBlobClient(s.prefix+name).Delete(withoutRetries(ctx), &blob.DeleteOptions{
		AccessConditions: &blob.AccessConditions{ModifiedAccessConditions: &blob.ModifiedAccessConditions{IfMatch: to.Ptr(azcore.ETag(version))}},
		DeleteSnapshots:  to.Ptr(blob.DeleteSnapshotsOptionTypeInclude),
	})
	if err != nil {
		return s.explain(err, "pruning needs to delete its blobs")
	}
	return nil
}

func versionOf(etag *azcore.ETag) string {
	if etag == nil {
		return ""
	}
	return string(*etag)
}

// withoutRetries leaves retries to storelock, which knows how long a lease can wait.
func withoutRetries(ctx context.Context) context.Context {
	return policy.WithRetryOptions(ctx, policy.RetryOptions{MaxRetries: -1})
}

const lockNeeds = "locks need to read and write its blobs"

// explain marks err as a conflict or as lasting, if it is either. needs names the permissions of its request.
func (s *store) explain(err error, needs string) error {
	if unsent := (*url.Error)(nil); errors.As(err, &unsent) {
		return unsent.Err // the URL may have a SAS in it
	}
	var answer *azcore.ResponseError
	if !errors.As(err, &answer) {
		return err
	}
	unusable := func(why string) error {
		return fmt.Errorf("%w: container %q %s: %w", storelock.ErrUnusable, s.container, why, err)
	}
	switch bloberror.Code(answer.ErrorCode) {
	case bloberror.ConditionNotMet, bloberror.BlobAlreadyExists, bloberror.BlobNotFound:
		return fmt.Errorf("%w: %w", storelock.ErrConflict, err)
	case bloberror.ContainerNotFound:
		return unusable("does not exist")
	case bloberror.BlobImmutableDueToPolicy, "BlobImmutableDueToLegalHold":
		return unusable("keeps its blobs from being changed")
	case bloberror.ContainerBeingDeleted, bloberror.ContainerDisabled, bloberror.BlobArchived, bloberror.InvalidBlobType, bloberror.LeaseIDMissing:
		return unusable("refuses the request")
	}
	switch denied := "denies permission (" + needs + ", from a network that the account allows)"; answer.StatusCode {
	case http.StatusUnauthorized: // after which the client fetches a new token
		return &backend.Retry{Err: unusable(denied)}
	case http.StatusForbidden:
		return unusable(denied)
	case http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed:
		return unusable("refuses the request")
	}
	return backend.RetryAfter(err, answer.RawResponse.Header.Get("Retry-After"))
}
