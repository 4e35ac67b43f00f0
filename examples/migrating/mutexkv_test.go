package migrating_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/examples/internal/bubble"
	"github.com/cloudmut/cloudmut/examples/migrating"
	"github.com/cloudmut/cloudmut/keyedmutex"
)

func TestOldAndNewCallSitesExcludeEachOther(t *testing.T) {
	for key, took := range map[string]time.Duration{"vnet": 20 * time.Minute, "VNET": 10 * time.Minute, "": 10 * time.Minute} {
		bubble.Run(t, "the old sites lock "+key, func(t *testing.T) {
			var (
				locks migrating.MutexKV
				wg    sync.WaitGroup
				start = time.Now()
			)
			for range 10 {
				wg.Go(func() {
					locks.Lock(key)
					defer locks.Unlock(key)
					time.Sleep(time.Minute)
				})
				wg.Go(func() {
					assert.NoError(t, cloudmut.Run(t.Context(), cloudmut.Mutation{Keys: []string{"vnet"}, Apply: func(context.Context) error {
						time.Sleep(time.Minute)
						return nil
					}}))
				})
			}
			wg.Wait()
			assert.Equal(t, took, time.Since(start))
		})
	}
}

func TestRunUnderTheShimsLockOnTheSameKeyWaitsForItself(t *testing.T) {
	bubble.Run(t, "until QueueTimeout", func(t *testing.T) {
		var locks migrating.MutexKV
		locks.Lock("vnet")
		defer locks.Unlock("vnet")
		err := cloudmut.Run(t.Context(), cloudmut.Mutation{
			Keys: []string{"vnet"}, QueueTimeout: time.Minute, Apply: func(context.Context) error { return nil },
		})
		assert.ErrorIs(t, err, keyedmutex.ErrLocked)
	})
}

type unreachable struct{}

func (unreachable) Acquire(context.Context, keyedmutex.Claim) (keyedmutex.Lease, error) {
	return nil, errors.New("unreachable")
}

func TestTheShimNeverGoesOnWithoutItsLock(t *testing.T) {
	var locks migrating.MutexKV
	locks.Lock("vnet")
	locks.Unlock("vnet")
	assert.PanicsWithValue(t, `unlock of "vnet", which is not locked`, func() { locks.Unlock("vnet") })

	keyedmutex.SetDefault(&keyedmutex.Mutex{Backend: unreachable{}})
	defer keyedmutex.SetDefault(nil)
	assert.Panics(t, func() { locks.Lock("vnet") })
}
