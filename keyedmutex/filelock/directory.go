package filelock

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/ctxkey"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/queue"
)

// The guard is held for microseconds. Only a process that was stopped with it keeps it this long.
const guardTimeout = 10 * time.Second

// A directory holds the queues of all keys. Tickets are made, read and removed
// only under its guard, a lock on a file that is never removed: if it were, two
// processes could each lock a file of that name.
type directory struct {
	path    string
	waiters atomic.Int64 // how many claims are polling

	// turn lets one goroutine at a time poll for the guard. Unlike a sync.Mutex, a wait for it can be cancelled.
	turn      keyedmutex.Mutex
	nextSweep time.Time // guarded by turn
}

// checkSystem refuses the systems on which package flock uses fcntl. Such a lock
// ends when its process closes any descriptor of the file, as reading a ticket does.
func checkSystem(goos string) error {
	if goos == "aix" || goos == "solaris" {
		return fmt.Errorf("%w: file locks on %s cannot hold a key; use another back end", errors.ErrUnsupported, goos)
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
	d := &directory{path: path}
	if err := d.create(); err != nil {
		return nil, err
	}
	return d, d.guarded(context.Background(), guardTimeout, func() error { return nil }) // which checks the format
}

func (d *directory) create() error {
	if err := os.MkdirAll(d.path, dirMode); err != nil {
		return err
	}
	return checkPrivate(d.path)
}

func (d *directory) keyDir(key string) keyDir { return keyDir(filepath.Join(d.path, keyDirName(key))) }

// guarded calls fn under the guard, if the directory's format is ours. A timeout of 0 is none.
func (d *directory) guarded(ctx context.Context, timeout time.Duration, fn func() error) (err error) {
	guard := flock.New(filepath.Join(d.path, guardName), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(fileMode))
	bounded := context.WithValue(ctx, ctxkey.Observer{}, nil) // turn is no key of the user's
	if timeout > 0 {
		var cancel context.CancelFunc
		bounded, cancel = context.WithTimeout(bounded, timeout)
		defer cancel()
	}
	turn, err := d.turn.Lock(bounded, guardName)
	defer turn.Unlock()
	for start := time.Now(); err == nil; err = bounded.Err() {
		if locked, err := guard.TryLock(); err != nil {
			return fmt.Errorf("cannot lock in %s: %w", d.path, err)
		} else if locked {
			break
		}
		clock.Pause(bounded, pollInterval(start))
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return fmt.Errorf("%w (waiting for %s)", clock.Err(ctx), guard.Path())
	case err != nil:
		return &queue.Outage{Err: fmt.Errorf("%s has been locked for %v: is a process that uses it suspended?", guard.Path(), timeout)}
	}
	defer func() { err = errors.Join(err, guard.Unlock()) }()
	if err := d.checkFormat(); err != nil {
		return err
	}
	return fn()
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

// sweep removes what nobody has come back for: spent cool-downs and the tickets
// of dead processes. It rests between rounds so as to take at most a fiftieth of
// the guard's time. What it misses, or cannot remove, is swept later. It needs the guard.
func (d *directory) sweep(ctx context.Context) {
	start := time.Now()
	if start.Before(d.nextSweep) {
		return
	}
	defer func() { d.nextSweep = time.Now().Add(max(50*time.Since(start), 100*time.Millisecond)) }()
	keyDirs, _ := d.keyDirs()
	for i := 0; i < len(keyDirs) && ctx.Err() == nil; i++ {
		names, _ := keyDirs[i].list()
		_, _ = keyDirs[i].prune(names)
	}
}

func (d *directory) keyDirs() (keyDirs []keyDir, err error) {
	entries, err := os.ReadDir(d.path)
	if errors.Is(err, fs.ErrNotExist) { // it was removed while idle
		return nil, nil
	}
	for _, e := range entries {
		if e.IsDir() && keyDirPattern.MatchString(e.Name()) {
			keyDirs = append(keyDirs, keyDir(filepath.Join(d.path, e.Name())))
		}
	}
	return keyDirs, err
}
