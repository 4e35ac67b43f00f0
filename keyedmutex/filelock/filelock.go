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
	"fmt"
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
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
// user alone if it is missing. It refuses a directory that other users can
// write to, or whose format it does not know.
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
// hold lasts until its Release, or the end of its process.
func (b *Backend) Acquire(ctx context.Context, c keyedmutex.Claim) (keyedmutex.Lease, error) {
	switch {
	case b == nil || b.dir == nil:
		return nil, tag.Misuse("filelock: the Backend was not made by New")
	case c.Key == "":
		return nil, tag.Misuse("filelock: Key is empty")
	}
	start := time.Now()
	w := wait{claim: c, dir: b.dir, queue: b.dir.queue(c.Key)}
	err := w.run(ctx)
	if err == nil {
		return w.lease, nil
	}
	if w.lease != nil {
		// Whatever fails here, the ticket is unlocked, and the next to see it clears it away.
		_ = w.lease.Release(ctx, keyedmutex.ReleaseOptions{})
	}
	if !errors.Is(err, keyedmutex.ErrLocked) && !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
		return nil, fault(err)
	}
	refusal := &keyedmutex.Error{Key: c.Key, Waited: time.Since(start), Err: err}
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

// A wait is one call of Acquire.
type wait struct {
	claim  keyedmutex.Claim
	dir    *directory
	queue  queue
	lease  *lease    // nil until the claim has a ticket
	behind *obstacle // what the last look found in the way
}

func (w *wait) run(ctx context.Context) error {
	patience := forever
	if w.claim.Try {
		patience = guardPatience
	}
	for {
		if err := clock.Err(ctx); err != nil {
			return err
		}
		if err := w.dir.guarded(ctx, patience, w.look); err != nil {
			return err
		}
		switch {
		case w.behind == nil:
			return nil
		case w.claim.Try:
			return keyedmutex.ErrLocked
		}
		w.behind.await(ctx)
	}
}

// look joins the queue if the claim is not yet in it, and takes the key if
// nothing is in the way. A Try that fails never joins. It needs the guard.
func (w *wait) look() error {
	w.dir.sweep()
	ahead, err := w.queue.list()
	if err != nil {
		return err
	}
	var place uint64
	if w.lease == nil {
		place = nextPlace(ahead)
	} else if ahead, err = w.lease.ticket.ahead(ahead); err != nil {
		return err
	}
	if w.behind, err = findObstacle(ahead, w.claim.Shared); err != nil {
		return err
	}
	switch {
	case w.lease != nil && w.behind == nil:
		err = w.lease.ticket.append(record{State: held})
	case w.lease == nil && w.behind == nil:
		w.lease, err = newLease(w.dir, w.queue, place, firstRecord(w.claim, held))
	case w.lease == nil && !w.claim.Try:
		w.lease, err = newLease(w.dir, w.queue, place, firstRecord(w.claim, waiting))
	}
	if err != nil {
		return fmt.Errorf("cannot write a ticket: %w", err)
	}
	return nil
}
