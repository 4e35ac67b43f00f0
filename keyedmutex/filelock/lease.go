package filelock

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/cloudmut/cloudmut/keyedmutex"
)

// tidyPatience is how long Release waits for the guard, only to remove its files.
const tidyPatience = time.Second

// A lease is a ticket of our own, from when it joins its queue.
type lease struct {
	dir    *directory
	queue  queue
	ticket ticket
	lock   *flock.Flock
}

// unreleased is the set of every *lease until its Release. Without it, the
// garbage collector would close, and so unlock, one that its caller had dropped.
var unreleased sync.Map

// newLease puts a ticket at place in q. It needs the guard.
func newLease(d *directory, q queue, place uint64, first record) (*lease, error) {
	if err := os.Mkdir(string(q), dirMode); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	path := filepath.Join(string(q), ticketName(place))
	l := &lease{dir: d, queue: q, ticket: ticket(path), lock: flock.New(path, flock.SetFlag(os.O_RDWR))}
	err := os.WriteFile(path, first.line(), fileMode)
	if err == nil {
		var locked bool
		if locked, err = l.lock.TryLock(); err == nil && !locked {
			err = fmt.Errorf("another program has locked %s", path)
		}
	}
	if err != nil {
		_ = os.Remove(path)
		q.tidy()
		return nil, err
	}
	unreleased.Store(l, struct{}{})
	return l, nil
}

func (*lease) Lost() <-chan struct{} { return nil }

// Release ends the hold without the guard, so neither an ended context nor a
// suspended process can keep the key closed.
func (l *lease) Release(ctx context.Context, o keyedmutex.ReleaseOptions) error {
	if _, first := unreleased.LoadAndDelete(l); !first {
		return nil
	}
	err := errors.Join(l.ticket.append(lastRecord(o.Cooldown)), l.lock.Unlock())
	_ = l.dir.guarded(context.WithoutCancel(ctx), tidyPatience, func() error {
		l.queue.tidy()
		return nil
	})
	switch {
	case errors.Is(err, errRemoved):
		return fault(fmt.Errorf("%w: %w", keyedmutex.ErrLost, err))
	case err != nil:
		return fault(fmt.Errorf("cannot record the release: %w", err))
	}
	return nil
}
