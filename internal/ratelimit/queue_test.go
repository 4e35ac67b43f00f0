package ratelimit

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/cloudmut/cloudmut/classify"
)

// This test is inside the package because a timer that was left running cannot be seen from outside.
func TestAnIdleQueueKeepsNoTimerAndNoWaiters(t *testing.T) {
	for name, timeout := range map[string]time.Duration{"all cancelled": time.Millisecond, "some served": time.Second, "all served": time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			var all Queues
			q := &all.Main
			for range 4 {
				_ = Throttle{Queues: &all}.NewCall(nil, nil).Do(t.Context(), func(context.Context) error {
					return classify.Mark(errors.New("slow down"), classify.Verdict{Kind: classify.Throttled})
				})
			}
			ctx, cancel := context.WithTimeout(t.Context(), timeout)
			defer cancel()
			var wg sync.WaitGroup
			for range 100 {
				wg.Go(func() { _, _ = Throttle{Queues: &all}.NewCall(nil, nil).Wait(ctx) })
			}
			synctest.Wait()
			assert.Contains(t, q.state(), "100 waiting", name)
			wg.Wait()
			assert.Nil(t, q.timer, name)
			assert.Zero(t, q.waiters, name)
		})
	}
}
