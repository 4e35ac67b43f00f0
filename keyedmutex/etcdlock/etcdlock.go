// Package etcdlock makes a [keyedmutex.Mutex] hold between machines, through an
// etcd cluster. If you run no etcd, a storelock driver uses a bucket or the
// Kubernetes API, and filelock needs no server within one machine.
//
// Each claim is an etcd key on a lease of its own, and claims are served in the
// order of their creation. A holder that cannot renew its lease is told so, by
// its own clock, before etcd can give the key to another. No two clocks need to
// agree. Cloud APIs take no fencing token, so a process that is paused for
// longer than the TTL can still overlap with the next holder.
//
// Give the client every member's endpoint. It sends to them in turn, even to one
// that has gone silent, so a request with no answer after 0.5 s goes to the next.
// The client needs to read and write below the Prefix. docs/locks.md is the guide.
package etcdlock

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/backend"
)

const pkg = "etcdlock"

var errNotMade = errors.New("etcdlock: the Backend was not made by New")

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
	// the wait for a key. 0: 15 s, and for a Try about a second if no member takes connections.
	RequestTimeout time.Duration
}

// A Backend arbitrates keys between all who use its cluster and Prefix. It is
// safe for concurrent use, and has nothing to close. The zero Backend refuses
// every claim: use [New].
type Backend struct {
	store  store
	prefix string
	ttl    time.Duration

	hastyTry   bool
	unfinished *unfinished
}

var _ keyedmutex.Backend = (*Backend)(nil)

// New returns a Backend on client, and sends nothing. The client stays the
// caller's to close, after the last lock is released.
//
// If the client has a user name, New wraps its Auth field, so that one login
// serves all who need it and an expired token is replaced. So call New before
// other goroutines use such a client.
func New(client *clientv3.Client, o Options) (*Backend, error) {
	switch {
	case client == nil:
		return nil, errors.New("etcdlock: client is nil")
	case o.TTL < 0:
		return nil, errors.New("etcdlock: TTL is negative")
	case o.RequestTimeout < 0:
		return nil, errors.New("etcdlock: RequestTimeout is negative")
	}
	shareLogins(client)
	return &Backend{
		store:      store{client: client, timeout: cmp.Or(o.RequestTimeout, 15*time.Second)},
		prefix:     strings.TrimSuffix(cmp.Or(o.Prefix, defaultPrefix), "/") + "/",
		hastyTry:   o.RequestTimeout == 0,
		unfinished: new(unfinished),
		ttl:        time.Duration(seconds(cmp.Or(o.TTL, 30*time.Second))) * time.Second,
	}, nil
}

// Acquire implements [keyedmutex.Backend]. A wait reports to package progress
// who is in its way. If etcd does not answer, giving up a place in the queue can
// take 1.5 s beyond the end of ctx; so can a Release.
func (b *Backend) Acquire(ctx context.Context, c keyedmutex.Claim) (keyedmutex.Lease, error) {
	switch {
	case b == nil || b.store.client == nil:
		return nil, errNotMade
	case c.Key == "":
		return nil, errors.New("etcdlock: Key is empty")
	}
	w := wait{
		Wait: backend.NewWait(pkg, c), store: b.store, ttl: b.ttl, claim: c, hasty: c.Try && b.hastyTry, unfinished: b.unfinished,
		prefix: queuePrefix(b.prefix, c.Key), coolingSince: map[string]time.Time{},
	}
	returned := false
	defer func() { // an observer may panic
		if !returned {
			w.giveUp(ctx)
		}
	}()
	err := w.run(ctx)
	if returned = true; err == nil {
		return w.lease, nil
	}
	w.giveUp(ctx)
	return nil, w.Fail(ctx, err)
}
