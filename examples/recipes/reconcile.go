package recipes

import (
	"context"
	"time"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/retryable"
)

// ListenersClient changes a load balancer, which needs ten seconds' quiet after a change.
type ListenersClient interface {
	// EnsureListener is safe to repeat.
	EnsureListener(ctx context.Context, balancer string, port int) error
}

// A Listener is a controller's object.
type Listener struct {
	Balancer string
	Port     int
	Backoff
}

// A Reconciler never sleeps: a worker that waits for one object starves all the
// others. So Run neither queues nor retries, and the work queue does both. If the
// locks' store is down, Run says so after a second, as Transient.
type Reconciler struct {
	Client ListenersClient
	Locks  *keyedmutex.Mutex
	Retry  retryable.Policy
}

// Reconcile returns when to come back, or 0. An error is terminal.
func (r *Reconciler) Reconcile(ctx context.Context, l *Listener) (requeueAfter time.Duration, err error) {
	err = cloudmut.Run(ctx, cloudmut.Mutation{
		Locks:        r.Locks,
		Keys:         []string{l.Balancer},
		QueueTimeout: -1, // a key that is taken, or cooling down, is Busy like any other conflict
		Retry:        retryable.Once(),
		Cooldown:     10 * time.Second,
		Idempotent:   true,
		Apply:        func(ctx context.Context) error { return r.Client.EnsureListener(ctx, l.Balancer, l.Port) },
	})
	return l.Next(r.Retry, err)
}
