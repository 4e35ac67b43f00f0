package fanout_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/fanout"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
)

func TestWithNoTimeoutARegionHasTheCallersDeadline(t *testing.T) {
	slow := func(ctx context.Context) error { return kit.Sleep(ctx, 150*time.Second) }
	for name, tt := range map[string]struct {
		deadline time.Duration
		read     func(context.Context) error
		took     time.Duration
		succeeds bool
	}{
		"a long list":         {time.Hour, slow, 150 * time.Second, true},
		"with no deadline":    {0, slow, 2 * time.Minute, false},
		"one that only fails": {time.Hour, func(context.Context) error { return kit.ErrThrottled }, 2 * time.Minute, false},
	} {
		read := func(ctx context.Context, _ string) (bool, error) { return true, tt.read(ctx) }
		reader := fanout.Reader[bool]{Fetch: func(ctx context.Context, region, _ string) (bool, error) { return read(ctx, region) }}
		for way, call := range map[string]func(context.Context) (map[string]bool, error){
			"Read": func(ctx context.Context) (map[string]bool, error) {
				return fanout.Read(ctx, fanout.Options{}, []string{"r"}, read)
			},
			"Reader": func(ctx context.Context) (map[string]bool, error) { return reader.Read(ctx, "id", []string{"r"}) },
		} {
			kit.Bubble(t, name+"/"+way, func(t *testing.T) {
				ctx := t.Context()
				if tt.deadline > 0 {
					var cancel context.CancelFunc
					ctx, cancel = context.WithTimeout(ctx, tt.deadline)
					defer cancel()
				}
				took, err := kit.Timed(func() error { _, err := call(ctx); return err })
				assert.Equal(t, tt.succeeds, err == nil, "%v", err)
				assert.InDelta(t, tt.took.Seconds(), took.Seconds(), 1)
			})
		}
	}
}

func TestAStatedDelayIsWaitedOutWithinTheCallersDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		region := kit.NewScript(kit.With(classify.Verdict{Kind: classify.Throttled, RetryAfter: 3 * time.Minute}), nil)
		_, err := fanout.Read(ctx, fanout.Options{}, []string{"a"}, func(ctx context.Context, _ string) (int, error) { return 0, region.Call(ctx) })
		require.NoError(t, err)
		assert.Equal(t, []time.Duration{0, 3 * time.Minute}, region.At)
	})
}
