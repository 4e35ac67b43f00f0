package intercept

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/keyedmutex"
)

// leftRunning has the operations that still ran when their callers gave the keys back. Nothing
// polls them until the next change takes one of those keys. Few operations take six hours.
var leftRunning = Recent[lockedKey, Operation]{MaxAge: 6 * time.Hour}

type lockedKey struct {
	locks *keyedmutex.Mutex
	key   string
}

func keyIn(locks *keyedmutex.Mutex, key string) lockedKey {
	return lockedKey{cmp.Or(locks, keyedmutex.Default()), key}
}

func leaveRunning(locks *keyedmutex.Mutex, keys []string, op Operation) {
	for _, key := range keys {
		leftRunning.Set(keyIn(locks, key), op)
	}
}

// awaitLeft waits, within limit, for the end of what was left running under keys. If a poll fails, it goes on.
func (r *run) awaitLeft(ctx context.Context, keys []string, limit time.Duration) error {
	began := clock.Now(ctx)
	for _, key := range keys {
		op, ok := leftRunning.Get(keyIn(r.Locks, key))
		if !ok {
			continue
		}
		waiting, cancel := within(ctx, min(limit, leftRunning.MaxAge)-clock.Since(ctx, began))
		result := op.Follow(outcome.Intercepted(waiting), r.Request)
		ended := clock.Err(waiting)
		cancel()
		r.late = r.late || clock.Since(ctx, began) >= time.Second // or else the first poll saw its end
		if result.Effect == outcome.Accepted && ended != nil && (limit < leftRunning.MaxAge || ctx.Err() != nil) {
			return &keyedmutex.Error{Key: key, Waited: clock.Since(ctx, began), Err: fmt.Errorf("%w: an earlier caller's operation is still running: %w", keyedmutex.ErrLocked, ended)}
		}
		leftRunning.Delete(keyIn(r.Locks, key))
	}
	return nil
}
