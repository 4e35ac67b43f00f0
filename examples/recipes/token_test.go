package recipes_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/examples/internal/bubble"
	"github.com/cloudmut/cloudmut/examples/recipes"
)

// fakeInstances launches before it answers. Its first answers never come, or are faults.
type fakeInstances struct {
	hangs   int
	faults  faults
	byToken map[string]string
}

func (f *fakeInstances) Launch(ctx context.Context, _, token string) (string, error) {
	if f.byToken[token] == "" {
		f.byToken[token] = fmt.Sprint("i-", len(f.byToken)+1)
	}
	if f.hangs--; f.hangs >= 0 {
		<-ctx.Done()
		return "", ctx.Err()
	}
	if err := f.faults.next(); err != nil {
		return "", err
	}
	return f.byToken[token], nil
}

func TestAttemptsShareATokenAndCallsDoNot(t *testing.T) {
	bubble.Run(t, "three lost answers", func(t *testing.T) {
		client := &fakeInstances{hangs: 1, faults: faults{awsError("InternalError"), awsError("Unavailable")}, byToken: map[string]string{}}
		for _, want := range []string{"i-1", "i-2"} {
			id, err := recipes.LaunchInstance(t.Context(), client, "ami-1")
			require.NoError(t, err)
			assert.Equal(t, want, id)
		}
		assert.Len(t, client.byToken, 2)
	})
}
