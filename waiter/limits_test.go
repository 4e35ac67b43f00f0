package waiter_test

import (
	"context"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/classify"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/waiter"
)

func TestAPollsOwnErrorWithDoneDoesNotSendTheChangeAgain(t *testing.T) {
	tooMany := &classify.ServiceError{Status: 429}
	for name, tt := range map[string]struct {
		err     error
		applies int
	}{
		"429":                 {tooMany, 1},
		"AWS's throttle":      {&classify.ServiceError{Status: 400, Code: "ThrottlingException"}, 1},
		"503":                 {&classify.ServiceError{Status: 503}, 1},
		"a network error":     {io.ErrUnexpectedEOF, 1},
		"marked":              {waiter.Failed(tooMany), 2},
		"the operation's own": {&classify.ServiceError{Code: "AnotherOperationInProgress"}, 2},
	} {
		kit.Bubble(t, name, func(t *testing.T) {
			apply, poll := kit.NewScript(nil), kit.NewScript(tt.err, nil)
			require.NoError(t, cloudmut.Run(t.Context(), cloudmut.Mutation{Apply: apply.Call, Await: func(ctx context.Context) error {
				return waiter.Until(ctx, waiter.Options{}, func(ctx context.Context) (bool, error) { return true, poll.Call(ctx) })
			}}))
			assert.Len(t, apply.At, tt.applies)
			assert.Len(t, poll.At, 2)
		})
	}
}

func TestAPollThatHangsIsCutOffAndOneThatIsSlowStillSucceeds(t *testing.T) {
	for name, tt := range map[string]struct {
		timeout, first, later, within time.Duration
	}{
		"the first hangs":            {0, 2 * time.Hour, 0, 75 * time.Second},
		"the same, in a short wait":  {2 * time.Minute, time.Hour, 0, 45 * time.Second},
		"each takes five minutes":    {0, 5 * time.Minute, 5 * time.Minute, 11 * time.Minute},
		"the same, with six to wait": {6 * time.Minute, 5 * time.Minute, 5 * time.Minute, 6 * time.Minute},
	} {
		kit.Bubble(t, name, func(t *testing.T) {
			takes := tt.first
			took, err := kit.Timed(func() error {
				return waiter.Until(t.Context(), waiter.Options{Timeout: tt.timeout}, func(ctx context.Context) (bool, error) {
					defer func() { takes = tt.later }()
					return true, kit.Sleep(ctx, takes)
				})
			})
			require.NoError(t, err)
			assert.LessOrEqual(t, took, tt.within)
		})
	}
}

func TestNegativeIntervalsHaveAFloor(t *testing.T) {
	for _, o := range []waiter.Options{{MinInterval: -1}, {MaxInterval: -1}, {MinInterval: -1, MaxInterval: -1}} {
		synctest.Test(t, func(t *testing.T) {
			polls := 0
			o.Timeout = 10 * time.Second
			err := waiter.Until(t.Context(), o, func(context.Context) (bool, error) { polls++; return polls > 1000, nil })
			assert.ErrorIs(t, err, waiter.ErrTimeout)
			assert.LessOrEqual(t, polls, 101)
		})
	}
}
