package retryable_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/fanout"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/retryable"
	"github.com/cloudmut/cloudmut/throttle"
	"github.com/cloudmut/cloudmut/waiter"
)

type open = func(context.Context) (*http.Response, error)

// returnsAValue is each way to get a value from a callback that the library gives a timeout.
var returnsAValue = map[string]func(context.Context, open) (*http.Response, error){
	"DoValue": func(ctx context.Context, op open) (*http.Response, error) {
		return retryable.DoValue(ctx, retryable.Policy{AttemptTimeout: time.Minute}, op)
	},
	"DoVerified": func(ctx context.Context, op open) (*http.Response, error) {
		return retryable.DoVerified(ctx, retryable.Policy{}, op, nil)
	},
	"Throttle.Do": func(ctx context.Context, op open) (resp *http.Response, err error) {
		err = new(throttle.Throttle).Do(ctx, func(ctx context.Context) error { resp, err = op(ctx); return err })
		return resp, err
	},
	"fanout.Read": func(ctx context.Context, op open) (*http.Response, error) {
		all, err := fanout.Read(ctx, fanout.Options{}, []string{"r"}, func(ctx context.Context, _ string) (*http.Response, error) { return op(ctx) })
		return all["r"], err
	},
	"ForState": func(ctx context.Context, op open) (*http.Response, error) {
		return waiter.ForState(ctx, waiter.Options{}, waiter.States[string]{Target: []string{"ok"}}, func(ctx context.Context) (*http.Response, string, error) {
			resp, err := op(ctx)
			return resp, "ok", err
		})
	},
}

func TestAStreamCanBeReadAfterTheCallAndTheCallerCanStillCancelIt(t *testing.T) {
	const size = 1 << 20
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, strings.Repeat("x", size))
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	defer server.Close()
	for name, call := range returnsAValue {
		ctx, cancel := context.WithCancelCause(t.Context())
		resp, err := call(ctx, func(ctx context.Context) (*http.Response, error) {
			r, _ := http.NewRequestWithContext(ctx, http.MethodGet, server.URL, nil)
			return server.Client().Do(r)
		})
		require.NoError(t, err, name)
		runtime.GC()
		_, err = io.CopyN(io.Discard, resp.Body, size)
		assert.NoError(t, err, name)
		cancel(assert.AnError)
		_, err = io.ReadAll(resp.Body)
		assert.ErrorIs(t, errors.Join(err, resp.Body.Close()), assert.AnError, name)
	}
}

func TestACallThatHangsStillEndsAtItsDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var inner error
		took, err := kit.Timed(func() error {
			return retryable.Do(t.Context(), retryable.Policy{}, func(ctx context.Context) error {
				derived, cancel := context.WithCancel(ctx)
				defer cancel()
				inner = kit.Hang(derived)
				return inner
			})
		})
		assert.Equal(t, time.Hour, took)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, context.DeadlineExceeded, inner)
	})
}

// watch asks for the Done channel, as a request does.
func watch(ctx context.Context) error {
	_ = ctx.Done()
	return nil
}

func TestACallerThatLivesLongKeepsNothingOfItsCalls(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	retained := kit.Retained(func() {
		for i := range 100_000 {
			require.NoError(t, retryable.Do(ctx, retryable.Policy{}, watch))
			if i%10_000 == 9_999 {
				runtime.GC()
				time.Sleep(50 * time.Millisecond) // for the cleanups
			}
		}
	})
	assert.Less(t, retained, int64(20<<20), "each call would keep about a kilobyte")
}

// A stopChannel is a context that package context did not make, as wait.ContextForChannel's in Kubernetes.
type stopChannel chan struct{}

func (stopChannel) Deadline() (time.Time, bool) { return time.Time{}, false }
func (stopChannel) Value(any) any               { return nil }
func (c stopChannel) Done() <-chan struct{}     { return c }

func (c stopChannel) Err() error {
	select {
	case <-c:
		return context.Canceled
	default:
		return nil
	}
}

// A cleanup runs outside the bubble, and ends the process if it uses a channel from inside.
func TestACollectionDoesNotCrashASynctestBubble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		caller := make(stopChannel)
		defer close(caller)
		for range 20 {
			require.NoError(t, retryable.Do(caller, retryable.Policy{}, watch))
			synctest.Wait()
			runtime.GC()
		}
	})
}
