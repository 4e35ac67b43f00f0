package migrating_test

import (
	"context"
	"testing"
	"time"

	"github.com/aws/smithy-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/examples/internal/bubble"
	"github.com/cloudmut/cloudmut/examples/migrating"
	"github.com/cloudmut/cloudmut/retryable"
)

// fakeFunctions refuses with message until a time, and may then lose its answers.
type fakeFunctions struct {
	message      string
	until        time.Time
	losesAnswers bool
	created      int
}

func (f *fakeFunctions) Create(_ context.Context, name string) (string, error) {
	if time.Now().Before(f.until) {
		return "", &smithy.GenericAPIError{Code: "InvalidParameterValueException", Message: f.message}
	}
	if f.created++; f.losesAnswers {
		return "", &smithy.GenericAPIError{Code: "InternalFailure"}
	}
	return "arn:" + name, nil
}

func (f *fakeFunctions) Find(_ context.Context, name string) (string, bool, error) {
	return "arn:" + name, f.created > 0, nil
}

func TestARetryContextCarriesOver(t *testing.T) {
	const newRole = "The role cannot be assumed."
	for name, losesAnswers := range map[string]bool{"the role shows late": false, "and then the answer is lost": true} {
		bubble.Run(t, name, func(t *testing.T) {
			client := &fakeFunctions{message: newRole, until: time.Now().Add(4 * time.Minute), losesAnswers: losesAnswers}
			arn, err := migrating.CreateFunction(t.Context(), client, "f")
			require.NoError(t, err)
			assert.Equal(t, "arn:f", arn)
			assert.Equal(t, 1, client.created)
		})
	}
	bubble.Run(t, "the window ends before Timeout", func(t *testing.T) {
		start := time.Now()
		_, err := migrating.CreateFunction(t.Context(), &fakeFunctions{message: newRole, until: start.Add(time.Hour)}, "f")
		require.ErrorAs(t, err, new(*retryable.Error))
		assert.ErrorContains(t, err, newRole)
		assert.WithinDuration(t, start.Add(5*time.Minute), time.Now(), 30*time.Second)
	})
	bubble.Run(t, "another message is not retried", func(t *testing.T) {
		start := time.Now()
		_, err := migrating.CreateFunction(t.Context(), &fakeFunctions{message: "Unknown runtime.", until: start.Add(time.Hour)}, "f")
		assert.True(t, classify.Is(err, classify.Invalid))
		assert.Zero(t, time.Since(start))
	})
}
