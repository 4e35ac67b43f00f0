package testkit

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/progress"
)

// A Backend is a lock server in memory. Mutexes that share one stand for processes.
type Backend struct {
	Down       error // what Acquire fails with, if set
	ReleaseErr error // what Release returns

	locks    keyedmutex.Mutex
	mu       sync.Mutex // guards the lists
	leases   []*lease
	releases []time.Duration
}

type lease struct {
	*Backend
	claim keyedmutex.Claim
	held  keyedmutex.Held
	lost  chan struct{}
}

// Acquire implements keyedmutex.Backend.
func (b *Backend) Acquire(ctx context.Context, c keyedmutex.Claim) (keyedmutex.Lease, error) {
	if b.Down != nil {
		return nil, b.Down
	}
	r := keyedmutex.Request{Keys: []string{c.Key}, Try: c.Try, Cooldown: c.Cooldown}
	if c.Shared {
		r.Keys, r.SharedKeys = nil, r.Keys
	}
	// A server sees the claim and the caller's leaving, but none of its context's values.
	remote, cancel := context.WithCancel(progress.WithName(context.Background(), c.Holder))
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	held, err := b.locks.Acquire(remote, r)
	if err != nil {
		return nil, err
	}
	l := &lease{Backend: b, claim: c, held: held, lost: make(chan struct{})}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.leases = append(b.leases, l)
	return l, nil
}

// Expire ends the newest lease on key, as when its holder is cut off.
func (b *Backend) Expire(key string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, l := range slices.Backward(b.leases) {
		if l.claim.Key == key {
			close(l.lost)
			l.held.Unlock()
			return
		}
	}
}

// Granted returns the claims that were granted, in order.
func (b *Backend) Granted() []keyedmutex.Claim {
	b.mu.Lock()
	defer b.mu.Unlock()
	var claims []keyedmutex.Claim
	for _, l := range b.leases {
		claims = append(claims, l.claim)
	}
	return claims
}

// Released returns the cool-down of each release, in order.
func (b *Backend) Released() []time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.releases)
}

func (l *lease) Lost() <-chan struct{} { return l.lost }

func (l *lease) Release(ctx context.Context, o keyedmutex.ReleaseOptions) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	l.held.UnlockAfter(o.Cooldown)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.releases = append(l.releases, o.Cooldown)
	return l.ReleaseErr
}
