// Package fault carries a panic, or a Goexit, from the goroutine that ran a
// callback to the goroutine that asked for it.
package fault

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/cloudmut/cloudmut/progress"
)

// A Fault is a callback's abnormal end.
type Fault struct {
	value any // what was passed to panic; nil for Goexit
	stack []byte
}

// Catch runs fn and waits for it. It returns nil if fn returned.
func Catch(fn func()) *Fault {
	caught := make(chan *Fault, 1)
	go func() { // a Goexit cannot be stopped, so fn gets a goroutine to lose
		var f *Fault
		returned := false
		defer func() {
			if !returned {
				value := recover()
				if f, _ = value.(*Fault); f == nil {
					f = &Fault{value: value, stack: debug.Stack()}
				}
			}
			caught <- f
		}()
		fn()
		returned = true
	}()
	return <-caught
}

// Raise ends the calling goroutine as the callback's ended. A nil Fault does nothing.
func (f *Fault) Raise() {
	switch {
	case f == nil:
	case f.value == nil:
		runtime.Goexit()
	default:
		panic(f)
	}
}

// Orphan reports f, for which no caller is left, to the observers of ctx.
func (f *Fault) Orphan(ctx context.Context) {
	// The observer may be what panicked, and there is nobody else to tell.
	_ = Catch(func() { progress.Report(ctx, progress.Event{Kind: progress.Failed, Err: f}) })
}

func (f *Fault) Error() string {
	if f.value == nil {
		return fmt.Sprintf("runtime.Goexit was called\n\n%s", f.stack)
	}
	return fmt.Sprintf("%v\n\n%s", f.value, f.stack)
}

// Unwrap returns the panic's value, if that is an error.
func (f *Fault) Unwrap() error {
	err, _ := f.value.(error)
	return err
}
