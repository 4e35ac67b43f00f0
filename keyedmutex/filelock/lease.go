package filelock

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/backend"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/queue"
)

const (
	// cleanupTimeout is how long Release waits for the guard, only to remove its files.
	cleanupTimeout = time.Second
	// checkInterval is how often a holder checks that its ticket is still there.
	checkInterval = time.Second
	// touchMargin is how long after its last check a holder may have lived, on a busy machine.
	touchMargin = 10 * checkInterval
)

// A lease is a ticket of our own, from when it joins its queue.
type lease struct {
	dir    *directory
	keyDir keyDir
	name   string
	lock   *flock.Flock
	file   *os.File // kept open, so that Release needs no new descriptor
	ticket atomic.Pointer[queue.Ticket]
	lost   chan struct{}

	mu    sync.Mutex  // guards timer, and the closing of lost
	timer *time.Timer // for the next check; nil unless it is held and not lost
}

// unreleased has every *lease until its Release, by its ticketFile. Without it, the
// garbage collector would close, and so unlock, one that its caller had dropped.
var unreleased sync.Map

// newLease puts a waiting or held ticket at place in k. It needs the guard.
func newLease(d *directory, k keyDir, place uint64, first record) (*lease, error) {
	if err := os.Mkdir(string(k), dirMode); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	l := &lease{dir: d, keyDir: k, name: ticketName(place), lost: make(chan struct{})}
	path := string(l.path())
	l.lock = flock.New(path, flock.SetFlag(os.O_RDWR))
	ticket := first.ticket(queue.Waiting)
	l.ticket.Store(&ticket)
	var err error
	if l.file, err = os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY|os.O_APPEND, fileMode); err == nil {
		err = l.write(first)
	}
	if err == nil {
		var locked bool
		if locked, err = l.lock.TryLock(); err == nil && !locked {
			err = fmt.Errorf("another program has locked %s", path)
		}
	}
	if err != nil {
		_, _ = l.file.Close(), os.Remove(path)
		k.removeIfEmpty()
		return nil, err
	}
	unreleased.Store(l.path(), l)
	return l, nil
}

func (l *lease) path() ticketFile { return l.keyDir.file(l.name) }

func (l *lease) write(r record) error {
	_, err := l.file.Write(r.line())
	if err == nil && r.State == held {
		t := *l.ticket.Load()
		t.State, t.Since = queue.Held, r.since()
		l.ticket.Store(&t)
	}
	return err
}

func (l *lease) removed() bool {
	_, err := os.Lstat(string(l.path()))
	return errors.Is(err, fs.ErrNotExist)
}

// watch begins to check that the ticket of a granted claim is still there. If its
// death would leave a cool-down, each check also records that it was still alive.
func (l *lease) watch(cooldown time.Duration) {
	touch := func() {
		if cooldown > 0 {
			_ = os.Chtimes(string(l.path()), time.Time{}, time.Now()) // Lost notices a file that is gone
		}
	}
	touch()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.timer = time.AfterFunc(checkInterval, func() {
		touch()
		l.Lost()
	})
}

func (l *lease) LossCause() error { return l.path().errRemoved() }

// Lost checks first, so that Held.Err does not depend on the timer.
func (l *lease) Lost() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.timer == nil:
	case l.removed():
		l.timer.Stop()
		l.timer = nil
		close(l.lost)
	default:
		l.timer.Reset(checkInterval)
	}
	return l.lost
}

// Release ends the hold without the guard, so neither an ended context nor a
// suspended process can keep the key closed.
func (l *lease) Release(ctx context.Context, o keyedmutex.ReleaseOptions) error {
	if _, first := unreleased.LoadAndDelete(l.path()); !first {
		return nil
	}
	l.mu.Lock()
	if l.timer != nil {
		l.timer.Stop()
		l.timer = nil
	}
	l.mu.Unlock()

	removed := l.removed()
	err := errors.Join(l.write(lastRecord(o.Cooldown)), l.file.Close())
	if err != nil && o.Cooldown > 0 {
		time.AfterFunc(o.Cooldown, func() { _ = l.lock.Unlock() })
		return backend.Fault(pkg, fmt.Errorf("cannot record the cool-down, which lasts only while this process does: %w", err))
	}
	err = errors.Join(err, l.lock.Unlock())
	switch {
	case removed:
		return backend.Fault(pkg, fmt.Errorf("%w: %w", keyedmutex.ErrLost, l.path().errRemoved()))
	case err != nil:
		return backend.Fault(pkg, fmt.Errorf("cannot record the release: %w", err))
	case o.Cooldown <= 0:
		_ = l.dir.guarded(context.WithoutCancel(ctx), cleanupTimeout, func() error { // or else a sweep removes them
			_ = os.Remove(string(l.path()))
			l.keyDir.removeIfEmpty()
			return nil
		})
	}
	return nil
}
