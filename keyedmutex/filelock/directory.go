package filelock

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/tag"
)

const (
	// The guard is held for microseconds. Only a process that was stopped with it keeps it this long.
	guardPatience = 10 * time.Second
	forever       = time.Duration(math.MaxInt64)
)

// A directory holds the queues of all keys. Tickets are made, judged and
// removed only under its guard, a lock on a file that is never removed: if it
// were, two processes could each lock a file of that name.
type directory struct {
	path string

	mu        sync.Mutex // guards nextSweep, and spares goroutines from polling for each other's guard
	nextSweep time.Time
}

// checkSystem refuses the systems on which package flock uses fcntl. Such a lock
// ends when its process closes any descriptor of the file, as reading a ticket does.
func checkSystem(goos string) error {
	if goos == "aix" || goos == "solaris" {
		return fmt.Errorf("%w: file locks on %s cannot hold a key; use etcdlock", errors.ErrUnsupported, goos)
	}
	return nil
}

func openDirectory(path string) (*directory, error) {
	if err := checkSystem(runtime.GOOS); err != nil {
		return nil, err
	}
	path, err := filepath.Abs(path) // the process may change its working directory
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(path, dirMode); err != nil {
		return nil, err
	}
	if err := checkPrivate(path); err != nil {
		return nil, err
	}
	d := &directory{path: path}
	return d, d.guarded(context.Background(), guardPatience, func() error {
		d.sweep()
		return nil
	})
}

func (d *directory) queue(key string) queue { return queue(filepath.Join(d.path, queueName(key))) }

// guarded calls fn under the guard, if the directory's format is ours.
func (d *directory) guarded(ctx context.Context, patience time.Duration, fn func() error) error {
	guard := flock.New(filepath.Join(d.path, guardName), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(fileMode))
	for start := time.Now(); ; {
		if ran, err := d.tryGuarded(guard, fn); ran || err != nil {
			return err
		}
		if time.Since(start) >= patience {
			return fmt.Errorf("%s has been locked for %v: is a process that uses it suspended?", guard.Path(), patience)
		}
		if !clock.Pause(ctx, pollAfter(start)) {
			return fmt.Errorf("%w (waiting for %s)", clock.Err(ctx), guard.Path())
		}
	}
}

func (d *directory) tryGuarded(guard *flock.Flock, fn func() error) (ran bool, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if locked, err := guard.TryLock(); err != nil {
		return false, fmt.Errorf("cannot lock in %s: %w", d.path, err)
	} else if !locked {
		return false, nil
	}
	defer func() { err = errors.Join(err, guard.Unlock()) }()
	if err := d.checkFormat(); err != nil {
		return true, err
	}
	return true, fn()
}

// checkFormat refuses a directory of another format, and marks a new one as ours.
func (d *directory) checkFormat() error {
	path := filepath.Join(d.path, formatName)
	found, err := os.ReadFile(path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case len(bytes.Trim(found, "\x00")) == 0: // new, or a death or power cut came before its bytes were stored
		return os.WriteFile(path, []byte(format), fileMode)
	case string(found) != format:
		return fmt.Errorf("%s has the unknown format %s, and this release knows only %q: upgrade this program",
			path, tag.Quote(string(found)), format)
	}
	return nil
}

// sweep clears what nobody has come back for: spent cool-downs and the tickets
// of the dead. It rests between rounds so as to take at most a fiftieth of the
// guard's time. It needs the guard.
func (d *directory) sweep() {
	start := time.Now()
	if start.Before(d.nextSweep) {
		return
	}
	entries, _ := os.ReadDir(d.path) // what is missed now is swept later
	for _, e := range entries {
		if e.IsDir() && queuePattern.MatchString(e.Name()) {
			queue(filepath.Join(d.path, e.Name())).tidy()
		}
	}
	d.nextSweep = time.Now().Add(max(50*time.Since(start), 100*time.Millisecond))
}
