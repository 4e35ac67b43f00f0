package etcdlock

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cloudmut/cloudmut/keyedmutex/internal/backend"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/queue"
)

// A renewer renews one etcd lease, and says when it may have run out.
type renewer struct {
	store store
	id    clientv3.LeaseID
	ttl   time.Duration

	lost context.Context // ends, with the reason, when the lease may run out
	lose context.CancelCauseFunc
	stop func() // ends the renewals, and waits for that

	failures chan error // gets the first of each series of failed renewals

	mu      sync.Mutex // guards the fields below
	fault   error      // of the last renewal, if that failed
	expires time.Time  // when it counts as lost, unless a renewal succeeds first
}

// newRenewer takes a lease that outlasts its last renewal by ttl and extra. Its
// holder counts on ttl only.
func newRenewer(ctx context.Context, s store, ttl, extra time.Duration) (*renewer, error) {
	length := seconds(ttl)
	if extra > 0 {
		length += seconds(extra)
	}
	id, asked, err := s.grant(ctx, length)
	if err != nil {
		return nil, err
	}
	r := &renewer{store: s, id: id, ttl: ttl, stop: func() {}, failures: make(chan error, 1)}
	r.lost, r.lose = context.WithCancelCause(context.Background())
	r.renewed(asked)
	return r, nil
}

// renewed counts from before the request was sent, so etcd's count began later.
// The last quarter is left for the holder to stop in, and for clocks that run apart.
func (r *renewer) renewed(asked time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.expires, r.fault = asked.Add(r.ttl-r.ttl/4), nil
}

func (r *renewer) failed(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.fault == nil && len(r.failures) == 0 {
		r.failures <- err
	}
	r.fault = err
}

func (r *renewer) left() time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	return time.Until(r.expires)
}

// err is nil until the lease counts as lost. It reads the clock itself: after a
// pause, the caller may run before the timer does.
func (r *renewer) err() error {
	if r.left() <= 0 {
		r.expire()
	}
	return context.Cause(r.lost)
}

func (r *renewer) expire() {
	r.mu.Lock()
	defer r.mu.Unlock()
	err := fmt.Errorf("%s did not renew a lease within %v", r.store, r.ttl-r.ttl/4)
	if r.fault != nil {
		err = fmt.Errorf("%w: %w", err, r.fault)
	}
	r.lose(&queue.Outage{Err: err})
}

// start begins to renew the lease, which holds the ticket name. The renewals
// carry nothing of any caller's context. They go on after it counts as lost, for
// as long as it exists: its holder may still be stopping.
func (r *renewer) start(name string) {
	ctx, cancel := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	r.stop = func() {
		cancel()
		wg.Wait()
	}
	wg.Go(func() {
		// On a timer, so that it does not depend on any request returning.
		alarm := time.AfterFunc(r.left(), r.expire)
		defer alarm.Stop()
		// The next renewal is due an eighth of the TTL after the last one was asked for.
		for backend.Pause(ctx, max(r.left()-r.ttl/8*5, min(retryPause, r.ttl/16))) {
			// No request may hang for all the time that is left.
			try, cancel := context.WithTimeout(ctx, r.ttl/4)
			asked, err := r.store.renew(try, r.id, name)
			cancel()
			switch {
			case ctx.Err() != nil:
			case errors.Is(err, errGone), errors.Is(err, errClosed):
				r.lose(err)
				return
			case err != nil:
				r.failed(err)
			default:
				_ = r.err() // before this renewal hides that it came too late
				r.renewed(asked)
				alarm.Reset(r.left())
			}
		}
	})
}
