// Package testkit has what the tests of several packages share.
package testkit

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/progress"
)

// One error of each kind. All but ErrLostAnswer are plain refusals.
var (
	ErrBusy        = refusal(classify.Busy)
	ErrThrottled   = refusal(classify.Throttled)
	ErrTransient   = refusal(classify.Transient)
	ErrPropagating = refusal(classify.Propagating)
	ErrOutdated    = refusal(classify.Outdated)
	ErrNotFound    = refusal(classify.NotFound)
	ErrExists      = refusal(classify.Exists)
	ErrDenied      = refusal(classify.Denied)
	ErrQuota       = refusal(classify.Quota)
	ErrInvalid     = refusal(classify.Invalid)
	ErrUnknown     = errors.New("something odd")
	ErrLostAnswer  = With(classify.Verdict{Kind: classify.Transient, Ambiguous: true})
)

func refusal(k classify.Kind) error { return With(classify.Verdict{Kind: k}) }

// With returns a new error with the verdict v.
func With(v classify.Verdict) error { return classify.Mark(errors.New("the cloud said no"), v) }

// AssertVerdict checks the Kind, Ambiguous and Final of err, both as it is and flattened.
func AssertVerdict(t *testing.T, want classify.Verdict, err error) {
	t.Helper()
	if !assert.Error(t, err) {
		return
	}
	for _, err := range []error{err, errors.New("creating a thing: " + err.Error())} {
		v := classify.Of(err)
		assert.Equal(t, want, classify.Verdict{Kind: v.Kind, Ambiguous: v.Ambiguous, Final: v.Final}, "%T: %[1]v", err)
	}
}

// Bubble runs a subtest in virtual time.
func Bubble(t *testing.T, name string, test func(*testing.T)) {
	t.Helper()
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

// CancelAfter returns a context that is cancelled, with cause, after d.
func CancelAfter(t *testing.T, d time.Duration, cause error) context.Context {
	ctx, cancel := context.WithCancelCause(t.Context())
	timer := time.AfterFunc(d, func() { cancel(cause) })
	t.Cleanup(func() { timer.Stop() })
	return ctx
}

// ClosedFor is how long the next caller waits for key.
func ClosedFor(t *testing.T, m *keyedmutex.Mutex, key string) time.Duration {
	t.Helper()
	began := time.Now()
	held, err := m.Lock(t.Context(), key)
	require.NoError(t, err)
	held.Unlock()
	return time.Since(began)
}

// Sleep is a call that takes d, or fails as ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return ctx.Err() // a timer that is already due can crash the race detector in a bubble
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Hang is a call that never answers.
func Hang(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

// Go starts fn, lets it run until it blocks, and returns what waits for its result.
func Go[T any](fn func() T) func() T {
	result := make(chan T, 1)
	go func() { result <- fn() }()
	synctest.Wait()
	return sync.OnceValue(func() T { return <-result })
}

// Timed returns how long fn took, and its error.
func Timed(fn func() error) (time.Duration, error) {
	began := time.Now()
	err := fn()
	return time.Since(began), err
}

// Ending runs fn on a goroutine of its own, and says how it ended: "returned", "exited", or the panic's text.
func Ending(fn func()) string {
	ended := make(chan string, 1)
	go func() {
		how := "exited"
		defer func() {
			if value := recover(); value != nil {
				how = fmt.Sprint(value)
			}
			ended <- how
		}()
		fn()
		how = "returned"
	}()
	return <-ended
}

// Crashes maps what Ending says to a function that ends so.
var Crashes = map[string]func(){"boom": func() { panic("boom") }, "exited": runtime.Goexit}

// A Script is a callback that gives its errors in turn, and then the last for ever.
type Script struct {
	At []time.Duration // when it was called, since NewScript

	errs  []error
	began time.Time
}

// NewScript returns a Script of errs.
func NewScript(errs ...error) *Script { return &Script{errs: errs, began: time.Now()} }

// Call is the callback.
func (s *Script) Call(context.Context) error {
	s.At = append(s.At, time.Since(s.began))
	return s.errs[min(len(s.At), len(s.errs))-1]
}

// Seconds converts numbers of seconds to durations.
func Seconds(seconds ...float64) []time.Duration {
	var list []time.Duration
	for _, s := range seconds {
		list = append(list, time.Duration(s*1000+0.5)*time.Millisecond)
	}
	return list
}

// Observe returns a context that records its progress, and a function that returns the events of some kinds, or of all.
func Observe(ctx context.Context) (context.Context, func(...progress.Kind) []progress.Event) {
	var (
		mu     sync.Mutex
		events []progress.Event
	)
	ctx = progress.WithObserver(ctx, func(_ context.Context, e progress.Event) {
		mu.Lock()
		defer mu.Unlock()
		events = append(events, e)
	})
	return ctx, func(kinds ...progress.Kind) []progress.Event {
		mu.Lock()
		defer mu.Unlock()
		return slices.DeleteFunc(slices.Clone(events), func(e progress.Event) bool {
			return len(kinds) > 0 && !slices.Contains(kinds, e.Kind)
		})
	}
}

// Retained returns how much more of the heap is in use after work than before.
func Retained(work func()) int64 {
	inUse := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := inUse()
	work()
	return inUse() - before
}
