package recipes_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/examples/internal/bubble"
	"github.com/cloudmut/cloudmut/examples/recipes"
)

// fakeTable takes a minute to go. Every other read is from a replica that is a minute behind.
type fakeTable struct {
	gone                     time.Time // zero until it is deleted
	deleteFaults, readFaults faults
	reads                    int
}

func (f *fakeTable) Delete(context.Context, string) error {
	if err := f.deleteFaults.next(); err != nil {
		return err
	}
	if !f.gone.IsZero() {
		return awsError("ResourceNotFoundException")
	}
	f.gone = time.Now().Add(time.Minute)
	return nil
}

func (f *fakeTable) Describe(context.Context, string) (string, error) {
	if err := f.readFaults.next(); err != nil {
		return "", err
	}
	f.reads++
	if f.gone.IsZero() || time.Since(f.gone) < time.Duration(f.reads%2)*time.Minute {
		return "DELETING", nil
	}
	return "", awsError("ResourceNotFoundException")
}

func TestADeleteEndsWhenNoReplicaHasTheTable(t *testing.T) {
	for name, table := range map[string]func() *fakeTable{
		"plain":           func() *fakeTable { return new(fakeTable) },
		"already deleted": func() *fakeTable { return &fakeTable{gone: time.Now()} },
		"throttled": func() *fakeTable {
			return &fakeTable{deleteFaults: faults{awsError("ThrottlingException")}, readFaults: faults{awsError("ThrottlingException")}}
		},
	} {
		bubble.Run(t, name, func(t *testing.T) {
			table := table()
			assert.NoError(t, recipes.DeleteTable(t.Context(), table, "orders"))
			assert.WithinRange(t, time.Now(), table.gone.Add(time.Minute), table.gone.Add(2*time.Minute))
		})
	}
	bubble.Run(t, "a read that is denied is not a deletion", func(t *testing.T) {
		err := recipes.DeleteTable(t.Context(), &fakeTable{readFaults: faults{awsError("AccessDeniedException")}}, "orders")
		assert.True(t, classify.Of(err).Ambiguous)
	})
}
