// Package filelock makes a [keyedmutex.Mutex] hold between the processes of one
// user on one machine, such as the aliases of a Terraform provider. There is no
// server to run. Between machines, use etcdlock.
//
// Claims queue as files in a directory. Each is locked by its process, so the
// operating system tells the others when that process dies, and a process that
// is only slow never loses its hold.
//
// The directory must be on a local file system, and nothing else may remove
// files from it. The stored format is described in docs/locks.md.
package filelock

import (
	"context"
	"errors"
	"time"

	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/keyedmutex"
)

// Options is room for later settings. The zero value is the default.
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
		return nil, fault(err)
	}
	return &Backend{dir: d}, nil
}

// Acquire implements [keyedmutex.Backend]. The lease's Lost channel is nil: a
// hold lasts until its Release, or the end of its process. A wait reports to
// package progress each time that another is in its way.
func (b *Backend) Acquire(ctx context.Context, c keyedmutex.Claim) (keyedmutex.Lease, error) {
	switch {
	case b == nil || b.dir == nil:
		return nil, tag.Misuse("filelock: the Backend was not made by New")
	case c.Key == "":
		return nil, tag.Misuse("filelock: Key is empty")
	}
	w := wait{claim: c, dir: b.dir, queue: b.dir.queue(c.Key), start: time.Now()}
	granted := false
	defer func() { // an observer may panic
		if !granted && w.lease != nil {
			// Whatever fails here, the ticket is unlocked, and the next to see it clears it away.
			_ = w.lease.Release(ctx, keyedmutex.ReleaseOptions{})
		}
	}()
	err := w.run(ctx)
	if granted = err == nil; granted {
		return w.lease, nil
	}
	if !errors.Is(err, keyedmutex.ErrLocked) && !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
		return nil, fault(err)
	}
	refusal := &keyedmutex.Error{Key: c.Key, Waited: time.Since(w.start), Err: err}
	if w.behind != nil {
		w.behind.explain(refusal)
	}
	return nil, refusal
}

// fault seals a failure of the file system, so that nobody takes its "not
// found" or "denied" for the cloud's.
func fault(err error) error {
	return tag.Errorf(tag.Tag{Kind: tag.Unknown}, "filelock: %w", err)
}
