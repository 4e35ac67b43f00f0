package clock

import (
	"context"
	"sync/atomic"
	"time"
)

// A Floor lets a poll that went well, and so has no error to say it with, ask
// for a pause before the next.
type Floor struct{ d atomic.Int64 }

type floorKey struct{}

// WithFloor returns a context on which [NotBefore] sets the returned Floor.
func WithFloor(ctx context.Context) (context.Context, *Floor) {
	f := new(Floor)
	return context.WithValue(ctx, floorKey{}, f), f
}

// NotBefore asks the wait that ctx belongs to not to poll again for d.
func NotBefore(ctx context.Context, d time.Duration) {
	if f, ok := ctx.Value(floorKey{}).(*Floor); ok {
		f.d.Store(int64(d))
	}
}

// Take returns the pause that was asked for, and forgets it.
func (f *Floor) Take() time.Duration { return time.Duration(f.d.Swap(0)) }
