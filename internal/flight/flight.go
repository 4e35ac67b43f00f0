// Package flight lets callers share a read. It is singleflight with three
// additions: a caller never gets a read that began before it came, nor another
// caller's cancellation, and a panic reaches the callers instead of ending the process.
package flight

import (
	"context"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/panics"
	"github.com/cloudmut/cloudmut/internal/slim"
	"github.com/cloudmut/cloudmut/progress"
)

// A Group runs one read at a time for each key. The zero value is ready.
type Group[K comparable, V any] struct {
	shared singleflight.Group // by call, and not by key

	mu     sync.Mutex // guards the fields below, and every queue and call
	queues slim.Map[K, *queue]
	serial uint64
}

// A Read is the shared work. Its context has the values of the first caller's,
// and ends when the last caller has left. It may give recordErr each error that it
// retries, for the callers who leave meanwhile. latest is the latest of their deadlines, or zero if none has one.
type Read[V any] func(ctx context.Context, recordErr func(error), latest time.Time) (V, error)

// A queue has the calls of one key. It exists while it has one.
type queue struct {
	running, next *call
	lastErr       error // the last that was recorded
}

// A call is one run of a Read, with the callers who wait for it.
type call struct {
	id       string
	ctx      context.Context
	cancel   context.CancelFunc
	callers  int
	latest   time.Time // of their deadlines
	finished bool
	done     chan struct{} // closed when the queue is free again
}

type result[V any] struct {
	value    V
	err      error
	panicked *panics.Recovered
}

// Do returns the result of a read that starts after Do is called.
func (g *Group[K, V]) Do(ctx context.Context, key K, read Read[V]) (V, error) {
	return g.do(ctx, key, read, false)
}

// Join is Do for a result that cannot be out of date: a read under way will do.
func (g *Group[K, V]) Join(ctx context.Context, key K, read Read[V]) (V, error) {
	return g.do(ctx, key, read, true)
}

func (g *Group[K, V]) do(ctx context.Context, key K, read Read[V], joinRunning bool) (V, error) {
	var zero V
	if err := outcome.ContextEnded(ctx).ToError(); err != nil {
		return zero, err
	}
	q, c, results := g.enqueue(ctx, key, read, joinRunning)
	leave := sync.OnceValues(func() (bool, error) { return g.leave(key, q, c) })
	defer leave() //nolint:errcheck // For an observer's panic.

	shared, ok := clock.Receive(ctx, progress.Event{Kind: progress.Waiting, State: "for a shared read"}, results)
	if !ok {
		finished, lastErr := leave()
		if !finished {
			return zero, outcome.WithContextError(ctx, outcome.New(outcome.NotSent, lastErr).ToError())
		}
		shared = <-results
	}
	o := shared.Val.(result[V])
	o.panicked.Repanic()
	if o.err != nil {
		return zero, outcome.WithContextError(ctx, o.err)
	}
	return o.value, nil
}

func (g *Group[K, V]) enqueue(ctx context.Context, key K, read Read[V], joinRunning bool) (*queue, *call, <-chan singleflight.Result) {
	g.mu.Lock()
	defer g.mu.Unlock()
	q := g.queues.Get(key)
	if q == nil {
		q = new(queue)
		g.queues.Set(key, q)
	}
	c := q.next
	if joinRunning && q.running != nil && q.running.callers > 0 {
		c = q.running
	}
	if c == nil {
		g.serial++
		c = &call{id: strconv.FormatUint(g.serial, 10), done: make(chan struct{})}
		c.ctx, c.cancel = context.WithCancel(clock.Detach(ctx))
		q.next = c
	}
	c.callers++
	if deadline, _ := ctx.Deadline(); c != q.running && deadline.After(c.latest) {
		c.latest = deadline
	}
	// A call leaves its queue under mu, before its function returns, so this cannot start it twice.
	return q, c, g.shared.DoChan(c.id, func() (any, error) { return g.run(key, q, c, read), nil })
}

func (g *Group[K, V]) leave(key K, q *queue, c *call) (finished bool, lastErr error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if c.callers--; c.callers == 0 {
		c.cancel()
		if q.next == c {
			q.next = nil
			g.dropIfEmpty(key, q)
		}
	}
	return c.finished, q.lastErr
}

func (g *Group[K, V]) dropIfEmpty(key K, q *queue) {
	if q.running == nil && q.next == nil {
		g.queues.Delete(key)
	}
}

func (g *Group[K, V]) run(key K, q *queue, c *call, read Read[V]) (o result[V]) {
	if !g.awaitTurn(q, c) {
		return o
	}
	o.panicked = panics.Catch(func() {
		o.value, o.err = read(c.ctx, func(err error) {
			g.mu.Lock()
			defer g.mu.Unlock()
			if err == nil || c.callers > 0 { // ignore errors caused by cancellation
				q.lastErr = err
			}
		}, c.latest)
	})

	g.mu.Lock()
	c.finished, q.running = true, nil
	abandoned := c.callers == 0
	g.dropIfEmpty(key, q)
	close(c.done)
	g.mu.Unlock()
	if abandoned && o.panicked != nil {
		o.panicked.Report(c.ctx)
	}
	return o
}

// awaitTurn waits until the queue is free, even of a read that its callers have
// left. It returns false if c's own callers leave first.
func (g *Group[K, V]) awaitTurn(q *queue, c *call) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if ahead := q.running; ahead != nil {
		g.mu.Unlock()
		select {
		case <-ahead.done:
		case <-c.ctx.Done():
		}
		g.mu.Lock()
	}
	if c.callers == 0 {
		return false
	}
	q.running, q.next = c, nil
	return true
}
