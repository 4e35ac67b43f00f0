// Package flight lets callers share a read. It is singleflight, with what that
// lacks: a caller never gets a read that began before it came, nor another
// caller's cancellation, and a panic reaches the callers instead of ending the process.
package flight

import (
	"context"
	"strconv"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/fault"
	"github.com/cloudmut/cloudmut/internal/heartbeat"
	"github.com/cloudmut/cloudmut/internal/slim"
	"github.com/cloudmut/cloudmut/internal/verdict"
	"github.com/cloudmut/cloudmut/progress"
)

// A Group runs one read at a time for each key. The zero value is ready.
type Group[K comparable, V any] struct {
	calls singleflight.Group // by flight, and not by key

	mu     sync.Mutex // guards the fields below, and every lane and flight
	lanes  slim.Map[K, *lane]
	serial uint64
}

// A Read is the shared work. Its context has the values of the first caller's,
// and ends when the last caller has left. It may give note each error that it
// rides out, for the callers who leave meanwhile.
type Read[V any] func(ctx context.Context, note func(error)) (V, error)

// A lane is the flights of one key. It exists while it has one.
type lane struct {
	running, next *flight
	trouble       error // the last noted
}

type flight struct {
	id      string
	ctx     context.Context
	cancel  context.CancelFunc
	callers int
	landed  bool
	cleared chan struct{} // closed when the lane is free again
}

type outcome[V any] struct {
	value V
	err   error
	fault *fault.Fault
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
	if err := verdict.Unsent(ctx); err != nil {
		return zero, err
	}
	l, f, results := g.board(ctx, key, read, joinRunning)
	leave := sync.OnceValues(func() (bool, error) { return g.leave(key, l, f) })
	defer leave() //nolint:errcheck // For an observer's panic.

	result, ok := heartbeat.Receive(ctx, progress.Event{Kind: progress.Waiting, State: "for a shared read"}, results)
	if !ok {
		landed, trouble := leave()
		if !landed {
			return zero, verdict.Cut(ctx, verdict.As(trouble, verdict.Impersonal(classify.Of(trouble))))
		}
		result = <-results
	}
	o := result.Val.(outcome[V])
	o.fault.Raise()
	if o.err != nil {
		return zero, verdict.Cut(ctx, o.err)
	}
	return o.value, nil
}

func (g *Group[K, V]) board(ctx context.Context, key K, read Read[V], joinRunning bool) (*lane, *flight, <-chan singleflight.Result) {
	g.mu.Lock()
	defer g.mu.Unlock()
	l := g.lanes.Get(key)
	if l == nil {
		l = new(lane)
		g.lanes.Set(key, l)
	}
	f := l.next
	if joinRunning && l.running != nil && l.running.callers > 0 {
		f = l.running
	}
	if f == nil {
		g.serial++
		f = &flight{id: strconv.FormatUint(g.serial, 10), cleared: make(chan struct{})}
		f.ctx, f.cancel = context.WithCancel(clock.Detach(ctx))
		l.next = f
	}
	f.callers++
	// A flight leaves its lane under mu, before its call returns, so this cannot start it twice.
	return l, f, g.calls.DoChan(f.id, func() (any, error) { return g.fly(key, l, f, read), nil })
}

func (g *Group[K, V]) leave(key K, l *lane, f *flight) (landed bool, trouble error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if f.callers--; f.callers == 0 {
		f.cancel()
		if l.next == f {
			l.next = nil
			g.tidy(key, l)
		}
	}
	return f.landed, l.trouble
}

func (g *Group[K, V]) tidy(key K, l *lane) {
	if l.running == nil && l.next == nil {
		g.lanes.Delete(key)
	}
}

func (g *Group[K, V]) fly(key K, l *lane, f *flight, read Read[V]) (o outcome[V]) {
	if !g.takeOff(l, f) {
		return o
	}
	o.fault = fault.Catch(func() {
		o.value, o.err = read(f.ctx, func(err error) {
			g.mu.Lock()
			defer g.mu.Unlock()
			if err == nil || f.callers > 0 { // else it is only the echo of their leaving
				l.trouble = err
			}
		})
	})

	g.mu.Lock()
	f.landed, l.running = true, nil
	abandoned := f.callers == 0
	g.tidy(key, l)
	close(f.cleared)
	g.mu.Unlock()
	if abandoned && o.fault != nil {
		o.fault.Orphan(f.ctx)
	}
	return o
}

// takeOff waits until the lane is free, even of a read that its callers have
// left. It returns false if f's own callers leave first.
func (g *Group[K, V]) takeOff(l *lane, f *flight) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if ahead := l.running; ahead != nil {
		g.mu.Unlock()
		select {
		case <-ahead.cleared:
		case <-f.ctx.Done():
		}
		g.mu.Lock()
	}
	if f.callers == 0 {
		return false
	}
	l.running, l.next = f, nil
	return true
}
