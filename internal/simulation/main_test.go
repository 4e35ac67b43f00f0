// The jitter of retries comes from math/rand's global source, which each seed sets.
//go:debug randseednop=0

package simulation_test

import (
	"flag"
	"testing"

	"go.uber.org/goleak"
)

const defaultSeeds = 1000

var (
	seeds = flag.Uint64("seeds", defaultSeeds, "how many worlds to simulate")
	first = flag.Uint64("first", 1, "the seed of the first world")
	only  = flag.Uint64("seed", 0, "simulate only this world")
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }
