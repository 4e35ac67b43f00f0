package recipes_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/examples/internal/bubble"
	"github.com/cloudmut/cloudmut/examples/recipes"
	"github.com/cloudmut/cloudmut/keyedmutex"
)

type fakeBalancer struct {
	faults  faults
	ports   []int
	changed []time.Time
}

func (b *fakeBalancer) EnsureListener(_ context.Context, _ string, port int) error {
	if err := b.faults.next(); err != nil {
		return err
	}
	b.ports, b.changed = append(b.ports, port), append(b.changed, time.Now())
	return nil
}

// drive is a work queue for one object.
func drive(t *testing.T, r *recipes.Reconciler, l *recipes.Listener) error {
	for {
		start := time.Now()
		after, err := r.Reconcile(t.Context(), l)
		require.Zero(t, time.Since(start), "Reconcile slept")
		if after == 0 {
			return err
		}
		time.Sleep(after)
	}
}

func TestReconcileRequeuesAndNeverSleeps(t *testing.T) {
	bubble.Run(t, "through a throttle and a cool-down", func(t *testing.T) {
		balancer := &fakeBalancer{faults: faults{awsError("Throttling")}}
		r := &recipes.Reconciler{Client: balancer}
		for _, port := range []int{80, 443} {
			l := &recipes.Listener{Balancer: "lb", Port: port}
			require.NoError(t, drive(t, r, l))
			assert.Zero(t, l.Failures)
		}
		require.Equal(t, []int{80, 443}, balancer.ports)
		assert.GreaterOrEqual(t, balancer.changed[1].Sub(balancer.changed[0]), 10*time.Second)
	})
	bubble.Run(t, "through a server fault after a long queue", func(t *testing.T) {
		held, err := keyedmutex.Default().Lock(t.Context(), "lb")
		require.NoError(t, err)
		held.UnlockAfter(time.Hour)
		r := &recipes.Reconciler{Client: &fakeBalancer{faults: faults{awsError("InternalError")}}}
		assert.NoError(t, drive(t, r, &recipes.Listener{Balancer: "lb", Port: 80}))
	})
	bubble.Run(t, "but not for an error that will stay", func(t *testing.T) {
		r := &recipes.Reconciler{Client: &fakeBalancer{faults: faults{awsError("AccessDenied")}}}
		assert.True(t, classify.Is(drive(t, r, &recipes.Listener{Balancer: "lb", Port: 80}), classify.Denied))
	})
}
