package recipes_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/examples/recipes"
	"github.com/cloudmut/cloudmut/waiter"
)

// These tests replay recorded traffic on the real clock, and never sleep. With a
// fake that keeps time, as in the other recipes, use testing/synctest instead.

func TestSkipDelaysReplaysALongWait(t *testing.T) {
	client := replay(3, "available").then(200, "modifying").then(1, "available")

	db, err := recipes.ResizeDatabase(cloudmut.SkipDelays(t.Context()), client, "db", "large")

	require.NoError(t, err)
	assert.Equal(t, "available", db.Status)
	assert.Empty(t, client.statuses, "part of the recording was not played")
}

func TestSkippedTimeStillCountsTowardATimeout(t *testing.T) {
	client := replay(1000, "modifying") // 80 minutes hold fewer polls

	_, err := recipes.ResizeDatabase(cloudmut.SkipDelays(t.Context()), client, "db", "large")

	assert.ErrorIs(t, err, waiter.ErrTimeout)
}
