package clock

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// Outlast calls op, whose result may be a stream that is read later, such as the body of
// an HTTP response. step is a child of caller. Until op returns, its context is as step.
// If op succeeds, its context ends only with caller from then on, so the end of step leaves the stream open.
func Outlast(caller, step context.Context, op func(context.Context) error) error {
	if step.Done() == caller.Done() || step.Err() != nil {
		return op(step)
	}
	r := &relay{done: make(chan struct{})}
	r.source.Store(&step)
	// A standard context on top lets op derive others from it without a goroutine for each.
	top, cancel := context.WithCancel(r)
	ctx := &outlasting{top: top, relay: r, values: step}
	stop, succeeded := context.AfterFunc(step, r.end), false
	defer func() {
		if !stop() || !succeeded {
			_ = ctx.Err() // so that it ends with step's error, if there is one
			cancel()
			return
		}
		r.source.Store(&caller)
		ctx.returned.Store(true)
		ctx.followCaller()
	}()
	err := op(ctx)
	succeeded = err == nil
	return err
}

// An outlasting is the context that op is given. Nothing of ours refers to it.
type outlasting struct {
	top, values context.Context
	relay       *relay

	returned, watched, follows atomic.Bool
}

// followCaller has the caller's end close the Done channel, once op has returned and somebody has asked for that channel.
//
// The caller then keeps the relay until a collection finds c unused, and that counts toward the heap's next goal.
// So the relay must be small beside what op allocates: it does not refer to the values.
func (c *outlasting) followCaller() {
	if c.returned.Load() && c.watched.Load() && c.relay.from().Done() != nil && !c.follows.Swap(true) {
		if stop := context.AfterFunc(c.relay.from(), c.relay.end); !underSynctest() {
			runtime.AddCleanup(c, func(stop func() bool) { stop() }, stop)
		}
	}
}

// underSynctest reports whether this goroutine is in a synctest bubble, whose clock has no monotonic reading.
// A cleanup runs outside the bubble, where using its channels is fatal. So there the caller keeps a relay until it ends.
func underSynctest() bool {
	now := time.Now()
	return now == now.Round(0) //nolint:staticcheck // Equal ignores the monotonic reading.
}

func (c *outlasting) Deadline() (time.Time, bool) { return c.top.Deadline() }

func (c *outlasting) Done() <-chan struct{} {
	c.watched.Store(true)
	_ = c.Err() // the caller may have ended before anyone watched
	c.followCaller()
	return c.top.Done()
}

// Err does not wait for the goroutine that passes the source's end on.
func (c *outlasting) Err() error {
	c.relay.end()
	return c.top.Err()
}

func (c *outlasting) Value(key any) any {
	value := c.values.Value(key)
	if _, isForCause := value.(context.Context); isForCause { // package context finds the cause, and a parent, so
		return c.top.Value(key)
	}
	return value
}

// A relay is a context that follows a source, which can be replaced. It has one child.
type relay struct {
	source   atomic.Pointer[context.Context]
	done     chan struct{}
	once     sync.Once
	err      error // set before done is closed
	endChild func()
}

func (r *relay) from() context.Context { return *r.source.Load() }

// end ends r, if its source has ended.
func (r *relay) end() {
	if err := r.from().Err(); err != nil {
		r.once.Do(func() {
			r.err = err
			close(r.done)
			r.endChild()
		})
	}
}

func (r *relay) Deadline() (time.Time, bool) { return r.from().Deadline() }
func (r *relay) Done() <-chan struct{}       { return r.done }
func (r *relay) Value(key any) any           { return r.from().Value(key) }

func (r *relay) Err() error {
	select {
	case <-r.done:
		return r.err
	default:
		return nil
	}
}

// AfterFunc is how package context registers the child.
func (r *relay) AfterFunc(f func()) func() bool {
	r.endChild = f
	return func() bool { return false }
}
