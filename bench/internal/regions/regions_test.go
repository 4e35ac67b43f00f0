package regions_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cloudmut/cloudmut/bench/internal/regions"
)

func TestOneCallerWaitsOnlyForTheSlowestRegion(t *testing.T) {
	for _, way := range []regions.Way{regions.FanoutRead, regions.FanoutReader, regions.Errgroup} {
		assert.Equal(t, regions.Result{Longest: regions.Slowest, Fetches: 1}, regions.Run(t, way, 1))
	}
	assert.Greater(t, regions.Run(t, regions.Loop, 1).Longest, 10*regions.Slowest)
}

func TestACrowdCostsTwoFetchesAndEachSeesItsOwnWrite(t *testing.T) {
	r := regions.Run(t, regions.FanoutReader, 100)
	assert.Equal(t, 2, r.Fetches)
	assert.Zero(t, r.Stale)
	assert.LessOrEqual(t, r.Longest, 2*regions.Slowest)
}

func TestThePeersFetchForEveryCallerOrAnswerFromBeforeItsWrite(t *testing.T) {
	assert.Equal(t, regions.Result{Longest: regions.Slowest, Fetches: 100}, regions.Run(t, regions.Errgroup, 100))
	assert.Equal(t, regions.Result{Longest: regions.Slowest, Fetches: 1, Stale: 99}, regions.Run(t, regions.Singleflight, 100))
}
