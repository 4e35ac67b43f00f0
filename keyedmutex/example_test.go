package keyedmutex_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/progress"
)

func Example() {
	var locks keyedmutex.Mutex
	ctx := progress.WithName(context.Background(), "add subnet-1")

	held, err := locks.Lock(ctx, "vpce-123")
	if err != nil {
		fmt.Println(err)
		return
	}
	defer held.Unlock()

	// Work under held.Context(). Asking for the key again is then an error, and not a hang.
	_, err = locks.Lock(held.Context(), "vpce-123")
	fmt.Println(errors.Is(err, keyedmutex.ErrDeadlock))
	// Output: true
}

func ExampleMutex_Acquire() {
	var locks keyedmutex.Mutex
	ctx := context.Background()

	// Node pools change side by side, but not while their cluster does.
	pool, err := locks.Acquire(ctx, keyedmutex.Request{
		Keys:       []string{"cluster/pool-1"},
		SharedKeys: []string{"cluster"},
		Cooldown:   time.Minute,
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	pool.Unlock()

	_, err = locks.Acquire(ctx, keyedmutex.Request{Keys: []string{"cluster"}, Try: true})
	fmt.Println(errors.Is(err, keyedmutex.ErrLocked))
	// Output: true
}
