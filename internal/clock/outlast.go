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
	r := &relay{values: step, done: make(chan struct{})}
	r.source.Store(&step)
	// A standard context on top lets op derive others from it without a goroutine for each.
	top, cancel := context.WithCancel(r)
	ctx := &outlasting{top, r}
	stop, succeeded := context.AfterFunc(step, func() { r.end(step) }), false
	defer func() {
		if !stop() || !succeeded {
			_ = ctx.Err() // so that it ends with step's error, if there is one
			cancel()
			return
		}
		r.source.Store(&caller)
		if caller.Done() != nil {
			// A caller that lives for long must not keep a context that nobody uses. Holding only its Done channel does not count.
			runtime.AddCleanup(ctx, func(stop func() bool) { stop() }, context.AfterFunc(caller, func() { r.end(caller) }))
		}
	}()
	err := op(ctx)
	succeeded = err == nil
	return err
}

// An outlasting is the context that op is given. Nothing of ours refers to it.
type outlasting struct {
	context.Context
	relay *relay
}

// Err does not wait for the goroutine that passes the source's end on.
func (c *outlasting) Err() error {
	if source := c.relay.from(); source.Err() != nil {
		c.relay.end(source)
	}
	return c.Context.Err()
}

// A relay is a context that follows a source, which can be replaced. It has one child.
type relay struct {
	values   context.Context
	source   atomic.Pointer[context.Context]
	done     chan struct{}
	once     sync.Once
	err      error // set before done is closed
	endChild func()
}

func (r *relay) from() context.Context { return *r.source.Load() }

func (r *relay) end(source context.Context) {
	r.once.Do(func() {
		r.err = source.Err()
		close(r.done)
		r.endChild()
	})
}

func (r *relay) Deadline() (time.Time, bool) { return r.from().Deadline() }
func (r *relay) Done() <-chan struct{}       { return r.done }

func (r *relay) Err() error {
	select {
	case <-r.done:
		return r.err
	default:
		return nil
	}
}

func (r *relay) Value(key any) any {
	value := r.values.Value(key)
	if _, isForCause := value.(context.Context); isForCause { // context.Cause finds its context so
		return r.from().Value(key)
	}
	return value
}

// AfterFunc is how package context registers the child.
func (r *relay) AfterFunc(f func()) func() bool {
	r.endChild = f
	return func() bool { return false }
}
