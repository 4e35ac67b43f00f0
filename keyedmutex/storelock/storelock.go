// Package storelock makes a [keyedmutex.Mutex] hold between machines, through
// any store with conditional writes. Most programs use it through a driver:
// s3lock, azbloblock or kubelock. For another store, implement [Store].
//
// One document for each key holds its queue. Each claim has a ticket there, which
// its process renews, and which is dead once it has been seen unrenewed for its
// TTL. No two clocks need to agree. A holder that cannot renew is told so, by its
// own clock, before another can get the key. Cloud APIs take no fencing token, so a
// process that is paused for longer than the TTL can still overlap with the next holder.
//
// Waiters poll, and the next in line does so at least once a second. A process that
// keeps a document busy leaves it alone for one second in five, so that one which is
// further from the store can write it too. docs/locks.md is the guide.
//
// # Writing a driver
//
// Implement the two methods of [Store], as the example does, and set
// [Options].CheckStore unless you are sure that the store honours conditions. Wrap
// [ErrConflict] for a write that came second, and [ErrUnusable] for what asking again
// will not mend; any other error is an outage, and is retried. Give [Document].Age if
// the store has a clock, or each new process waits out dead holders and cool-downs
// from their start. Add [Lister] and [Deleter] for an operator's sake. Then run
// package locktest against the real store.
package storelock

import (
	"cmp"
	"context"
	"os"
	"sync"
	"time"

	"github.com/cloudmut/cloudmut/internal/slim"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/backend"
)

// Options configures a [Backend]. The zero value is the defaults.
type Options struct {
	// TTL is how long a dead process goes on holding. It is at least 1 s, and
	// should be twenty times as long as a slow call of the Store. Processes need
	// not agree on it. 0: 30 s.
	TTL time.Duration
	// CheckStore makes the first claim test that the Store refuses a write on a
	// stale version, as some servers that imitate S3 do not. That takes three calls
	// (seven on a new store), and leaves a document named "cloudmut-check". The drivers set it.
	CheckStore bool
}

// A Backend arbitrates keys between all who use its store. It is safe for
// concurrent use, and has nothing to close. The zero Backend refuses every
// claim: use [New].
type Backend struct {
	store  timedStore
	timing timing
	check  storeCheck
	host   string
	pid    int
	writes writeLog

	mu      sync.Mutex                // guards the fields below, and each worker's callers
	workers slim.Map[string, *worker] // by document name, while it has callers
	memory  memory
}

var _ keyedmutex.Backend = (*Backend)(nil)

// New returns a Backend on s, and sends nothing.
func New(s Store, o Options) (*Backend, error) {
	switch {
	case s == nil:
		return nil, tag.Misuse("storelock: the Store is nil")
	case o.TTL < 0:
		return nil, tag.Misuse("storelock: TTL is negative")
	case o.TTL > 0 && o.TTL < time.Second:
		return nil, tag.Misuse("storelock: TTL is %v, and must be at least 1s", o.TTL)
	}
	b := &Backend{timing: timingFor(cmp.Or(o.TTL, defaultTTL)), pid: os.Getpid()}
	b.store = timedStore{store: s, timeout: b.timing.request}
	b.check.passed = !o.CheckStore
	b.host, _ = os.Hostname() // for people only, so it may be missing
	return b, nil
}

// Acquire implements [keyedmutex.Backend]. A wait reports to package progress who
// is in its way. It fails, as Transient, once the store has failed for three quarters
// of the TTL; a Try does after a second, or two calls that get no answer.
// [ErrUnusable] fails it at once, unless it already has a place in the queue. If the
// store does not answer, giving up a place can take 3 s beyond the end of ctx.
func (b *Backend) Acquire(ctx context.Context, c keyedmutex.Claim) (keyedmutex.Lease, error) {
	switch {
	case b == nil || b.store.store == nil:
		return nil, errNotMade
	case c.Key == "":
		return nil, tag.Misuse("storelock: Key is empty")
	case ctx.Err() != nil:
		return nil, backend.NewWait(packageName, c).Fail(ctx, ctx.Err())
	}
	claim := b.attach(c.Key).add(ctx, c)
	if err := claim.await(ctx); err != nil {
		return nil, err
	}
	return claim, nil
}

// packageName starts the text of errors.
const packageName = "storelock"

var errNotMade = tag.Misuse("storelock: the Backend was not made by New")

// attach returns the worker of key, which runs until each caller has called detach.
func (b *Backend) attach(key string) *worker {
	name := documentName(key)
	b.mu.Lock()
	defer b.mu.Unlock()
	w := b.workers.Get(name)
	if w == nil {
		w = startWorker(b, name, key, b.memory.take(name))
		b.workers.Set(name, w)
	}
	w.callers++
	return w
}

func (b *Backend) detach(w *worker) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if w.callers--; w.callers == 0 {
		b.workers.Delete(w.name)
		b.memory.keep(w.name, w.stop())
	}
}
