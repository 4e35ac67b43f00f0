package filelock

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/backend"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/queue"
)

var _ keyedmutex.Inspector = (*Backend)(nil)

// Tickets implements [keyedmutex.Inspector].
func (b *Backend) Tickets(ctx context.Context) (tickets []keyedmutex.Ticket, err error) {
	list := func(k keyDir, names []string) error {
		for _, name := range names {
			s, err := k.file(name).look()
			if err != nil {
				return err
			}
			if s.counts {
				t := backend.Listed(filepath.Base(string(k))+"/"+name, s.record.Key, s.Ticket)
				t.Host = s.record.Host
				tickets = append(tickets, t)
			}
		}
		return nil
	}
	if err := b.eachQueue(ctx, list, func(int, int) {}); err != nil {
		return nil, err
	}
	backend.SortByKey(tickets)
	return tickets, nil
}

// Break implements [keyedmutex.Inspector]. A live holder cannot be broken, since
// nothing runs out: the error matches [errors.ErrUnsupported], and names the
// process to end. The claim of a live waiter fails.
func (b *Backend) Break(ctx context.Context, id string) error {
	if b == nil || b.dir == nil {
		return errNotMade
	}
	hash, name, _ := strings.Cut(strings.TrimSpace(id), "/")
	if !keyDirPattern.MatchString(hash) || !isTicketName(name) {
		return backend.Fault(pkg, backend.UnknownID(id))
	}
	k := keyDir(filepath.Join(b.dir.path, hash))
	err := b.dir.guarded(ctx, guardTimeout, func() error {
		switch s, err := k.file(name).look(); {
		case err != nil:
			return err
		case !s.counts:
			return backend.UnknownID(id)
		case s.State == queue.Held:
			s.Host = s.record.Host
			return fmt.Errorf("%w: %s is alive and holds the key: end that process, and the key opens", errors.ErrUnsupported, s.Process())
		}
		defer k.removeIfEmpty()
		return os.Remove(string(k.file(name)))
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = backend.UnknownID(id)
	}
	if err != nil {
		return backend.Fault(pkg, err)
	}
	return nil
}

// Prune implements [keyedmutex.Inspector]. Claims do the same as they go, so only
// a directory that nobody uses any more has much to prune.
func (b *Backend) Prune(ctx context.Context) (removed int, err error) {
	err = b.eachQueue(ctx, func(k keyDir, names []string) error {
		gone, err := k.prune(names)
		if gone {
			removed++
		}
		return err
	}, func(checked, total int) { backend.ReportPruning(ctx, checked, total, removed) })
	return removed, err
}

// eachQueue calls fn with the tickets of each key, under the guard, and then after. Claims go on in between.
func (b *Backend) eachQueue(ctx context.Context, fn func(k keyDir, names []string) error, after func(checked, total int)) error {
	if b == nil || b.dir == nil {
		return errNotMade
	}
	keyDirs, err := b.dir.keyDirs()
	for i := 0; i < len(keyDirs) && err == nil; i++ {
		var unreadable error
		err = b.dir.guarded(ctx, guardTimeout, func() error {
			var names []string
			if names, unreadable = keyDirs[i].list(); unreadable == nil {
				unreadable = fn(keyDirs[i], names)
			}
			return nil
		})
		if unreadable != nil {
			backend.ReportUnreadable(ctx, pkg, unreadable)
		}
		if err == nil {
			after(i+1, len(keyDirs))
		}
	}
	if err != nil {
		return backend.Fault(pkg, err)
	}
	return nil
}
