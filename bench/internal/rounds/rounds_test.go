package rounds_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/cloudmut/cloudmut/bench/internal/rounds"
)

func TestContendersTakeTurnsAndOneBadRoundDoesNotCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var order string
		sleeper := func(name string, each ...time.Duration) rounds.Contender {
			return rounds.Contender{Loop: func(n int) error {
				time.Sleep(time.Duration(n) * each[0])
				order, each = order+name, each[1:]
				return nil
			}}
		}
		costs := rounds.Interleave(t, 3, []rounds.Contender{sleeper("a", 900, 10, 12), sleeper("b", 1, 70, 50)}, []int{4, 100})
		assert.Equal(t, "abbaab", order)
		assert.Equal(t, []float64{12, 50}, []float64{costs[0].Nanoseconds, costs[1].Nanoseconds})
	})
}
