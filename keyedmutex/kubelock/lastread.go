package kubelock

import (
	"sync"

	coordinationv1 "k8s.io/api/coordination/v1"
)

// maxRead bounds a lastRead. A write whose Lease was forgotten reads it again.
const maxRead = 2000

// A lastRead has the Leases as they were last read, less their documents, for the writes that follow.
type lastRead struct {
	mu     sync.Mutex // guards leases
	leases map[string]*coordinationv1.Lease
}

func (r *lastRead) keep(lease coordinationv1.Lease) {
	lease.ManagedFields = nil
	kept := lease.DeepCopy()
	delete(kept.Annotations, annotation)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.leases == nil || len(r.leases) >= maxRead {
		r.leases = map[string]*coordinationv1.Lease{}
	}
	r.leases[lease.Name] = kept
}

// copyOf returns the zero Lease unless name was last read at version.
func (r *lastRead) copyOf(name, version string) coordinationv1.Lease {
	r.mu.Lock()
	defer r.mu.Unlock()
	if lease := r.leases[name]; lease != nil && versionOf(lease) == version {
		return *lease.DeepCopy()
	}
	return coordinationv1.Lease{}
}
