package recipes_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/examples/internal/bubble"
	"github.com/cloudmut/cloudmut/examples/recipes"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/storelock"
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

// A lockStore has room for the document of one key.
type lockStore struct {
	err error // of every read
	doc storelock.Document
}

func (s *lockStore) Get(context.Context, string) (storelock.Document, error) { return s.doc, s.err }

func (s *lockStore) Put(_ context.Context, _ string, data []byte, version string) (string, error) {
	if version != s.doc.Version {
		return "", storelock.ErrConflict
	}
	s.doc = storelock.Document{Data: data, Version: version + "+"}
	return s.doc.Version, nil
}

func (s *lockStore) reconciler(t *testing.T) *recipes.Reconciler {
	backend, err := storelock.New(s, storelock.Options{})
	require.NoError(t, err)
	return &recipes.Reconciler{Client: new(fakeBalancer), Locks: &keyedmutex.Mutex{Backend: backend}}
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
	bubble.Run(t, "through an outage of the locks' store", func(t *testing.T) {
		store := &lockStore{err: errors.New("503 Service Unavailable")}
		r, l := store.reconciler(t), &recipes.Listener{Balancer: "lb", Port: 80}
		start := time.Now()
		after, err := r.Reconcile(t.Context(), l)
		require.NoError(t, err)
		assert.LessOrEqual(t, time.Since(start), 2*time.Second)
		assert.Positive(t, after)
		assert.Equal(t, classify.Transient, l.Failure)

		store.err = nil
		require.NoError(t, drive(t, r, l))
		assert.Equal(t, []int{80}, r.Client.(*fakeBalancer).ports)
	})
	bubble.Run(t, "but not for a store that cannot be used", func(t *testing.T) {
		store := &lockStore{err: fmt.Errorf("%w: no such bucket", storelock.ErrUnusable)}
		assert.ErrorIs(t, drive(t, store.reconciler(t), &recipes.Listener{Balancer: "lb", Port: 80}), storelock.ErrUnusable)
	})
	bubble.Run(t, "nor for an error that will stay", func(t *testing.T) {
		r := &recipes.Reconciler{Client: &fakeBalancer{faults: faults{awsError("AccessDenied")}}}
		assert.True(t, classify.Is(drive(t, r, &recipes.Listener{Balancer: "lb", Port: 80}), classify.Denied))
	})
}
