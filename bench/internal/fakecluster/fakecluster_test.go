package fakecluster_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/bench/internal/fakecluster"
)

func TestAnOverlappingOperationIsAcceptedAndThenFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, began := t.Context(), time.Now()
		cluster := fakecluster.New(time.Second, 10*time.Second)
		first, err := cluster.Client().BeginCreate(ctx, fakecluster.ScriptID(1))
		require.NoError(t, err)
		second, err := cluster.Client().BeginCreate(ctx, fakecluster.ScriptID(2))
		require.NoError(t, err)

		var failure *azcore.ResponseError
		_, err = second.PollUntilDone(ctx, nil)
		require.ErrorAs(t, err, &failure)
		assert.Equal(t, fakecluster.Conflict, failure.ErrorCode)

		script, err := first.PollUntilDone(ctx, &runtime.PollUntilDoneOptions{Frequency: 10 * time.Second})
		require.NoError(t, err)
		assert.Equal(t, fakecluster.ScriptID(1), script.ID)
		assert.Equal(t, fakecluster.Stats{Ran: 1, Rejected: 1, Polls: 3, Busy: 10 * time.Second}, cluster.Stats())
		assert.Equal(t, 16*time.Second, time.Since(began), "two PUTs, three polls, one sleep and the final GET")
	})
}
