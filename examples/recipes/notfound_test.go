package recipes_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/examples/internal/bubble"
	"github.com/cloudmut/cloudmut/examples/recipes"
	"github.com/cloudmut/cloudmut/waiter"
)

// fakeGateways lists one gateway, which is a tombstone for an hour after it is deleted.
type fakeGateways struct{ deleted time.Time }

func (f fakeGateways) List(_ context.Context, id string) ([]recipes.Gateway, error) {
	switch since := time.Since(f.deleted); {
	case since < 0:
		return []recipes.Gateway{{ID: id, State: "deleting"}}, nil
	case since < time.Hour:
		return []recipes.Gateway{{ID: id, State: "deleted"}}, nil
	}
	return nil, nil
}

func TestAProvidersOwnNotFoundEndsAWaitForDeletion(t *testing.T) {
	for name, in := range map[string]time.Duration{"a tombstone": time.Minute, "an empty list": -2 * time.Hour} {
		bubble.Run(t, name, func(t *testing.T) {
			end, client := time.Now().Add(max(in, 0)), fakeGateways{deleted: time.Now().Add(in)}
			assert.NoError(t, waiter.UntilGone(t.Context(), waiter.Options{}, func(ctx context.Context) error {
				_, err := recipes.FindGateway(ctx, client, "nat-1")
				return err
			}))
			assert.WithinRange(t, time.Now(), end, end.Add(12*time.Second))
		})
	}
}

type foreignError struct{}

func (*foreignError) Error() string { return "empty result" }

func TestATypeIsKnownOnlyWhileItIsWrappedWithW(t *testing.T) {
	own := &recipes.NotFoundError{ID: "nat-1"}
	rules := classify.Rules{recipes.NotFoundRule[*foreignError]()}
	for _, tt := range []struct {
		name string
		err  error
		want classify.Kind
	}{
		{"own", fmt.Errorf("reading: %w", own), classify.NotFound},
		{"foreign", fmt.Errorf("reading: %w", new(foreignError)), classify.NotFound},
		{"another type", errors.New("empty result"), classify.Unknown},
		{"flattened", errors.New(own.Error()), classify.Unknown},
		{"marked, and then flattened", errors.New(classify.Mark(own, own.Verdict()).Error()), classify.NotFound},
	} {
		assert.Equal(t, tt.want, rules.Of(tt.err).Kind, tt.name)
	}
}
