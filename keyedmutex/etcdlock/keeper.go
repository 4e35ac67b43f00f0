package etcdlock

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// A keeper renews one etcd lease, and says when it can no longer be vouched for.
type keeper struct {
	store store
	id    clientv3.LeaseID
	ttl   time.Duration

	lost context.Context // ends, with the reason, when the lease may run out
	lose context.CancelCauseFunc
	stop func() // ends the renewals, and waits for that

	mu      sync.Mutex // guards expires
	expires time.Time  // when we stop vouching, unless a renewal succeeds first
}

// newKeeper takes a lease that outlasts its last renewal by ttl and extra. Only
// ttl is vouched for.
func newKeeper(ctx context.Context, s store, ttl, extra time.Duration) (*keeper, error) {
	length := seconds(ttl)
	if extra > 0 {
		length += seconds(extra)
	}
	id, asked, err := s.grant(ctx, length)
	if err != nil {
		return nil, err
	}
	k := &keeper{store: s, id: id, ttl: ttl, stop: func() {}}
	k.lost, k.lose = context.WithCancelCause(context.Background())
	k.renewed(asked)
	return k, nil
}

// renewed counts from before the request was sent, so etcd's count began later.
// The last quarter is left for the holder to stop in, and for clocks that run apart.
func (k *keeper) renewed(asked time.Time) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.expires = asked.Add(k.ttl - k.ttl/4)
}

func (k *keeper) left() time.Duration {
	k.mu.Lock()
	defer k.mu.Unlock()
	return time.Until(k.expires)
}

// err is nil while the lease is vouched for. It reads the clock itself: after a
// pause, the caller may run before the timer does.
func (k *keeper) err() error {
	if k.left() <= 0 {
		k.expire()
	}
	return context.Cause(k.lost)
}

func (k *keeper) expire() {
	k.lose(fmt.Errorf("%s did not renew a lease within %v", k.store, k.ttl-k.ttl/4))
}

// start begins to renew the lease, which holds the ticket name. The renewals
// carry nothing of any caller's context.
func (k *keeper) start(name string) {
	ctx, cancel := context.WithCancel(k.lost)
	var wg sync.WaitGroup
	k.stop = func() {
		cancel()
		wg.Wait()
	}
	wg.Go(func() {
		// On a timer, so that it does not depend on any request returning.
		alarm := time.AfterFunc(k.left(), k.expire)
		defer alarm.Stop()
		// The next renewal is due an eighth of the TTL after the last one was asked for.
		for pause(ctx, max(k.left()-k.ttl/8*5, min(retryPause, k.ttl/16))) {
			// No request may hang for all the time that is left.
			try, cancel := context.WithTimeout(ctx, k.ttl/4)
			asked, err := k.store.renew(try, k.id, name)
			cancel()
			if errors.Is(err, errGone) || errors.Is(err, errClosed) {
				k.lose(err)
			} else if err == nil && k.err() == nil {
				k.renewed(asked)
				alarm.Reset(k.left())
			}
		}
	})
}
