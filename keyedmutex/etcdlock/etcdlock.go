// Package etcdlock makes a [keyedmutex.Mutex] hold between machines, through an
// etcd cluster. For the processes of one machine, filelock needs no server.
//
// Each claim is an etcd key on a lease of its own, and claims are served in the
// order of their creation. A holder that cannot renew its lease is told so, by
// its own clock, before etcd can give the key to another. No two clocks need to
// agree. Cloud APIs take no fencing token, so a process that is paused for
// longer than the TTL can still overlap with the next holder.
//
// The stored format is described in docs/locks.md.
package etcdlock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cloudmut/cloudmut/keyedmutex"
)

// Options configures a [Backend]. The zero value is the defaults.
type Options struct {
	// Prefix is where in etcd the claims are kept. Only Backends with the same
	// Prefix exclude each other. A final "/" is implied. Empty: "/cloudmut/locks/".
	Prefix string
	// TTL is how long a dead process goes on holding, rounded up to whole
	// seconds. A live one rides out an outage of about half of it. 0: 30 s.
	TTL time.Duration
	// RequestTimeout is how long one request is tried, on all the client's
	// endpoints together, before etcd counts as unreachable. It does not bound
	// the wait for a key. 0: 15 s.
	RequestTimeout time.Duration
}

// A Backend arbitrates keys between all who use its cluster and Prefix. It is
// safe for concurrent use, and has nothing to close. The zero Backend refuses
// every claim: use [New].
type Backend struct {
	store  store
	prefix string
	ttl    time.Duration
}

var _ keyedmutex.Backend = (*Backend)(nil)

// New returns a Backend on client, and sends nothing. The client stays the
// caller's to close, after the last lock is released.
func New(client *clientv3.Client, o Options) (*Backend, error) {
	switch {
	case client == nil:
		return nil, errors.New("etcdlock: client is nil")
	case o.TTL < 0:
		return nil, errors.New("etcdlock: TTL is negative")
	case o.RequestTimeout < 0:
		return nil, errors.New("etcdlock: RequestTimeout is negative")
	}
	return &Backend{
		store:  store{client: client, timeout: cmp.Or(o.RequestTimeout, 15*time.Second)},
		prefix: strings.TrimSuffix(cmp.Or(o.Prefix, defaultPrefix), "/") + "/",
		ttl:    time.Duration(seconds(cmp.Or(o.TTL, 30*time.Second))) * time.Second,
	}, nil
}

// Acquire implements [keyedmutex.Backend]. A wait reports to package progress
// each time that another is in its way. If etcd does not answer, giving up a
// place in the queue can take 3 s beyond the end of ctx; so can a Release.
func (b *Backend) Acquire(ctx context.Context, c keyedmutex.Claim) (keyedmutex.Lease, error) {
	switch {
	case b == nil || b.store.client == nil:
		return nil, errors.New("etcdlock: the Backend was not made by New")
	case c.Key == "":
		return nil, errors.New("etcdlock: Key is empty")
	}
	w := wait{Backend: b, claim: c, queue: queuePrefix(b.prefix, c.Key), start: time.Now(), cooledAt: map[string]time.Time{}}
	granted := false
	defer func() { // an observer may panic
		if !granted && w.lease != nil {
			w.lease.abandon(ctx)
		}
	}()
	err := w.run(ctx)
	if granted = err == nil; granted {
		return w.lease, nil
	}
	refusal, ended := &keyedmutex.Error{Key: c.Key, Waited: time.Since(w.start), Err: err}, contextErr(ctx)
	switch {
	case errors.Is(err, keyedmutex.ErrLocked):
	case ended == nil:
		return nil, fmt.Errorf("etcdlock: %w", err)
	case w.blame == nil && !errors.Is(err, ctx.Err()):
		refusal.Err = fmt.Errorf("%w (%w)", ended, err) // nobody is known to be in the way but etcd
	default:
		refusal.Err = ended
	}
	if w.blame != nil {
		w.blame.explain(refusal)
	}
	return nil, refusal
}

// contextErr is nil while ctx lasts. After that it matches both ctx.Err() and context.Cause(ctx).
func contextErr(ctx context.Context) error {
	err, cause := ctx.Err(), context.Cause(ctx)
	if err == nil {
		return nil
	}
	if errors.Is(cause, err) {
		return cause
	}
	return fmt.Errorf("%w: %w", err, cause)
}
