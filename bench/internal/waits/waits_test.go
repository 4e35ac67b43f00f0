package waits_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/cloudmut/cloudmut/bench/internal/waits"
)

func TestAHintedWaitPollsLessAndEndsSoonerThanStateChangeConf(t *testing.T) {
	for _, usual := range waits.Usual() {
		ours, peer := waits.Run(t, waits.Ours(1), usual), waits.Run(t, waits.StateChangeConf(0), usual)
		assert.LessOrEqual(t, ours.Polls, 0.8*peer.Polls, "%v", usual)
		assert.LessOrEqual(t, ours.Late.Seconds(), 0.9*peer.Late.Seconds(), "%v", usual)
	}
}

func TestAHintThatIsTooLongCostsHalfAMinuteAndNotTheHint(t *testing.T) {
	const usual = 40 * time.Minute
	assert.Less(t, waits.Run(t, waits.Ours(2), usual).Late, 31*time.Second)
	assert.InDelta(t, 16, waits.Run(t, waits.StateChangeConf(2), usual).Late.Minutes(), 0.01)
}

// A steady poller is late by half its gap on average, unless the samples fall in step with it.
func TestTheMeasureAgreesWithArithmetic(t *testing.T) {
	const gap, usual = 30 * time.Second, 5 * time.Minute
	for name, way := range map[string]waits.Way{"azcore": waits.Azcore(0), "smithy": waits.Smithy(gap, gap)} {
		r := waits.Run(t, way, usual)
		assert.InDelta(t, 15, r.Late.Seconds(), 0.3, name)
		assert.InDelta(t, 11.5, r.Polls, 0.05, name)
	}
}
