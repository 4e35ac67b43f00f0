// Package kubelock makes a [keyedmutex.Mutex] hold between all who share a
// namespace of a Kubernetes cluster. It is package [storelock] on the API
// server's resource versions, with one Lease object for each key.
//
// Leader election picks one process to do all the work. This is for any number
// of keys that are each held for a while, in order of arrival, alone or shared.
//
// The account needs get, create and update on leases.coordination.k8s.io in the
// namespace. The first claim checks that, and fails without them. Tickets and
// Prune need list too, and Prune needs delete. docs/locks.md gives the Role.
//
// Labels, annotations and owners that others add to a Lease are kept.
package kubelock

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	"github.com/cloudmut/cloudmut/keyedmutex/storelock"
)

// Options configures [New]. The zero value is the defaults.
type Options struct {
	// TTL is how long a dead process goes on holding. 0: 30 s.
	TTL time.Duration
}

// New returns a Backend on the Leases of namespace, and sends nothing.
//
// It uses the address, credentials and transport of config, but not its rate
// limit: a renewal that waited behind a controller's other calls would lose the lock.
func New(config *rest.Config, namespace string, o Options) (*storelock.Backend, error) {
	namespace = strings.TrimSpace(namespace) // as read from a file
	switch problems := validation.IsDNS1123Label(namespace); {
	case config == nil:
		return nil, errors.New("kubelock: config is nil")
	case config.Host == "":
		return nil, errors.New("kubelock: config has no Host")
	case namespace == "":
		// No default: pods that each took their own namespace would not exclude each other.
		return nil, errors.New("kubelock: namespace is empty: name the one that all who share the locks use")
	case len(problems) > 0:
		return nil, fmt.Errorf("kubelock: namespace %q is not valid: %s", namespace, problems[0])
	}
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, fmt.Errorf("kubelock: config: %w", err)
	}
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("kubelock: config: %w", err)
	}
	s := &store{client: client, server: server, namespace: namespace}
	return storelock.New(s, storelock.Options{TTL: o.TTL, CheckStore: true})
}
