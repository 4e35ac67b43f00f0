package kubelock

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cloudmut/cloudmut/keyedmutex/internal/backend"
	"github.com/cloudmut/cloudmut/keyedmutex/storelock"
)

// These are part of the stored format.
const (
	annotation = "cloudmut/document"
	label      = "app.kubernetes.io/managed-by"
)

// pageSize is how many Leases List reads at a time.
const pageSize = "500"

// A store keeps each document in a Lease. It uses client-go's HTTP client, and
// not the typed one, which hides the Date header that Age needs.
type store struct {
	client    *http.Client
	server    *url.URL
	namespace string
	read      lastRead
}

// leases returns the URL of the namespace's Leases, or of the named one.
func (s *store) leases(name string) string {
	return s.server.JoinPath("apis/coordination.k8s.io/v1/namespaces", s.namespace, "leases", name).String()
}

func (s *store) Get(ctx context.Context, name string) (storelock.Document, error) {
	lease, header, err := s.get(ctx, name)
	if err != nil || lease.Name == "" {
		return storelock.Document{}, err
	}
	s.read.keep(lease)
	return storelock.Document{Data: []byte(lease.Annotations[annotation]), Version: versionOf(&lease), Age: age(&lease, header)}, nil
}

// get returns the zero Lease if there is none. With no resourceVersion in the request, the server reads the most recent.
func (s *store) get(ctx context.Context, name string) (coordinationv1.Lease, http.Header, error) {
	lease, header, err := send[coordinationv1.Lease](ctx, s.client, http.MethodGet, s.leases(name), "Lease", nil)
	if apierrors.IsNotFound(err) {
		err = nil
	}
	return lease, header, s.explain(err, lockNeeds)
}

// Put keeps what others have added to the Lease. It sends that back, since a patch would need another permission.
func (s *store) Put(ctx context.Context, name string, data []byte, version string) (_ string, err error) {
	var lease coordinationv1.Lease
	method, address := http.MethodPost, s.leases("")
	if version != "" {
		method, address = http.MethodPut, s.leases(name)
		if lease = s.read.copyOf(name, version); lease.Name == "" {
			if lease, _, err = s.get(ctx, name); err != nil {
				return "", err
			}
		}
	}
	lease.TypeMeta = metav1.TypeMeta{APIVersion: coordinationv1.SchemeGroupVersion.String(), Kind: "Lease"}
	lease.Name, lease.ManagedFields = name, nil
	lease.UID, lease.ResourceVersion = splitVersion(version)
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, annotation, string(data))
	if !metav1.HasLabel(lease.ObjectMeta, label) {
		metav1.SetMetaDataLabel(&lease.ObjectMeta, label, "cloudmut")
	}
	body, err := json.Marshal(lease)
	if err != nil {
		return "", err
	}
	lease, _, err = send[coordinationv1.Lease](ctx, s.client, method, address+"?fieldManager=cloudmut", "Lease", body)
	if err != nil {
		return "", s.explain(err, lockNeeds)
	}
	return versionOf(&lease), nil
}

func (s *store) List(ctx context.Context) (names []string, err error) {
	for query := (url.Values{"limit": {pageSize}}); ; {
		bounded, cancel := context.WithTimeout(ctx, backend.PageTimeout)
		page, _, err := send[metav1.PartialObjectMetadataList](bounded, s.client, http.MethodGet, s.leases("")+"?"+query.Encode(), "LeaseList", nil)
		if cancel(); err != nil {
			return nil, s.explain(err, "listing needs list")
		}
		for _, lease := range page.Items {
			names = append(names, lease.Name)
		}
		if query.Set("continue", page.Continue); page.Continue == "" {
			break
		}
	}
	if len(names) > 0 {
		return names, nil
	}
	// A namespace that does not exist has an empty list too. The account need not be allowed to ask.
	ctx, cancel := context.WithTimeout(ctx, backend.PageTimeout)
	defer cancel()
	_, _, err = send[struct{}](ctx, s.client, http.MethodGet, s.server.JoinPath("api/v1/namespaces", s.namespace).String(), "Namespace", nil)
	if apierrors.IsNotFound(err) {
		return nil, s.explain(err, "")
	}
	return nil, nil
}

func (s *store) Delete(ctx context.Context, name, version string) error {
	uid, resourceVersion := splitVersion(version)
	body, err := json.Marshal(metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &uid, ResourceVersion: &resourceVersion}})
	if err != nil {
		return err
	}
	_, _, err = send[struct{}](ctx, s.client, http.MethodDelete, s.leases(name), "Lease", body)
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("%w: %w", storelock.ErrConflict, err)
	}
	return s.explain(err, "pruning needs delete")
}

func splitVersion(version string) (types.UID, string) {
	uid, resourceVersion, _ := strings.Cut(version, "/")
	return types.UID(uid), resourceVersion
}

// versionOf includes the UID. Without that, an update of a Lease that was deleted creates it.
func versionOf(lease *coordinationv1.Lease) string {
	return string(lease.UID) + "/" + lease.ResourceVersion
}

// age is the time from the server's record of the last change to its answer, or 0 if either is missing.
func age(lease *coordinationv1.Lease, header http.Header) time.Duration {
	var changed time.Time
	for _, entry := range lease.ManagedFields {
		if entry.Time != nil && entry.Time.After(changed) {
			changed = entry.Time.Time
		}
	}
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil || changed.IsZero() {
		return 0
	}
	return max(now.Sub(changed)-time.Second, 0) // both are in whole seconds
}
