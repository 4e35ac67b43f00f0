// Package filelock makes a [keyedmutex.Mutex] hold between the processes of one
// user on one machine, such as the aliases of a Terraform provider. There is no
// server to run. Between machines, use a storelock driver or etcdlock.
//
// Claims queue as files in a directory. Each is locked by its process, so the
// operating system tells the others when that process dies, and a process that
// is only slow never loses its hold.
//
// The directory must be on a local file system, and nothing else may remove
// files from it while keys are held. docs/locks.md is the guide.
package filelock

import (
	"context"

	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/backend"
)

const pkg = "filelock"

var errNotMade = tag.Misuse("filelock: the Backend was not made by New")

// Options has no settings yet. The zero value is the default.
type Options struct{}

// A Backend arbitrates keys between all who use its directory. It is safe for
// concurrent use, and has nothing to close. The zero Backend refuses every
// claim: use [New].
type Backend struct {
	dir *directory
}

var _ keyedmutex.Backend = (*Backend)(nil)

// New returns a Backend that keeps its locks in dir, which it creates for this
// user alone if it is missing. It refuses a directory whose format it does not
// know and, on Unix, one that anyone outside this user's group can write to.
// On AIX and Solaris it always fails, with [errors.ErrUnsupported].
func New(dir string, _ Options) (*Backend, error) {
	if dir == "" {
		return nil, tag.Misuse("filelock: dir is empty")
	}
	d, err := openDirectory(dir)
	if err != nil {
		return nil, backend.Fault(pkg, err)
	}
	return &Backend{dir: d}, nil
}

// Acquire implements [keyedmutex.Backend]. A hold lasts until its Release or the
// end of its process, and is lost only if its file is removed. A wait reports to
// package progress who is in its way.
func (b *Backend) Acquire(ctx context.Context, c keyedmutex.Claim) (keyedmutex.Lease, error) {
	switch {
	case b == nil || b.dir == nil:
		return nil, errNotMade
	case c.Key == "":
		return nil, tag.Misuse("filelock: Key is empty")
	}
	w := wait{Wait: backend.NewWait(pkg, c), claim: c, dir: b.dir, keyDir: b.dir.keyDir(c.Key)}
	granted := false
	defer func() { // an observer may panic
		if !granted && w.lease != nil {
			// Whatever fails here, the ticket is unlocked, and the next to see it removes it.
			_ = w.lease.Release(ctx, keyedmutex.ReleaseOptions{})
		}
	}()
	if err := w.run(ctx); err != nil {
		return nil, w.Fail(ctx, err)
	}
	granted = true
	w.lease.watch(c.Cooldown)
	return w.lease, nil
}
