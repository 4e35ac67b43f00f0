package throttled_test

import (
	"flag"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/cloudmut/cloudmut/bench/internal/throttled"
)

var repeats = flag.Int("repeats", 1, "run each trial of the throttle's goals this many times")

func TestAThrottleMeetsItsGoalsThroughEachClient(t *testing.T) {
	for _, g := range throttled.Goals() {
		t.Run(g.Work, func(t *testing.T) {
			for _, s := range g.Series {
				s.Repeats = *repeats
				target := g.Check(t, s)
				t.Logf("%s: %s", s.Name, target.Reached)
				assert.True(t, target.Met, "%s: want %s", s.Name, target.Goal)
			}
		})
	}
}

func TestAThrottleStaysNearOtherLimitsInOtherUses(t *testing.T) {
	for name, c := range map[string]struct {
		way      throttled.Way
		scenario throttled.Scenario
		latency  time.Duration
	}{
		"Throttle.Do":              {throttled.DoInLoop, throttled.EC2Reads, 100 * time.Millisecond},
		"awssdk.Middleware":        {throttled.AWS.With, throttled.EC2Changes, 100 * time.Millisecond},
		"answers in 2 ms":          {throttled.Policy.With, throttled.ARMWrites, 2 * time.Millisecond},
		"answers in 1 s":           {throttled.Policy.With, throttled.EC2Changes, time.Second},
		"a slow limit":             {throttled.Policy.With, throttled.Bucket(10, 0.7), 100 * time.Millisecond},
		"a fast limit":             {throttled.Policy.With, throttled.Bucket(400, 50), 30 * time.Millisecond},
		"it halves, and doubles":   {throttled.Policy.With, throttled.EC2Reads.HalvesAndDoubles(), 100 * time.Millisecond},
		"a resource's slack limit": {throttled.Policy.With, throttled.EC2Changes.HotResource(5, 1), 100 * time.Millisecond},
	} {
		l := throttled.Usual(100, 7)
		l.Latency = c.latency
		r := throttled.Run(t, c.way, c.scenario, l)
		assert.Zero(t, r.Failed, name)
		assert.LessOrEqual(t, r.OverLimit(), 1.15, name)
		assert.LessOrEqual(t, r.Rejections(), 0.15, name)
	}
}

func TestOneResourcesOwnLimitDoesNotSlowTheRun(t *testing.T) {
	r := throttled.Run(t, throttled.Policy.With, throttled.Unlimited.HotResource(5, 1), throttled.Usual(200, 1))
	assert.Zero(t, r.Failed)
	assert.LessOrEqual(t, r.OverLimit(), 1.25)
}

func TestManyRandomRejectionsDoNotStallAThrottle(t *testing.T) {
	r := throttled.Run(t, throttled.Policy.With, throttled.EC2Changes.Noisy(0.2), throttled.Usual(200, 1))
	assert.Zero(t, r.Failed)
	assert.LessOrEqual(t, r.OverLimit(), 1.75)
}

// share is how long EC2's bucket for changes takes to serve 200 callers once each.
const share = 200 * time.Second / 5

func TestTheSlowestCallWaitsLittleMoreThanItsShare(t *testing.T) {
	assert.Less(t, throttled.Run(t, throttled.Policy.With, throttled.EC2Changes, throttled.Usual(200, 1)).Slowest, 3*share/2)
	alone := throttled.Run(t, throttled.Policy.Without, throttled.EC2Changes, throttled.Usual(200, 1))
	assert.Greater(t, alone.Slowest, 5*share)
	assert.Greater(t, alone.Rejections(), 3.0)
}

func TestThePeersRunInVirtualTime(t *testing.T) {
	l := throttled.Load{Callers: 10, Calls: 300, Latency: 100 * time.Millisecond}
	for name, way := range map[string]throttled.Way{
		"standard": throttled.AWSStandard, "adaptive": throttled.AWSAdaptive, "told": throttled.EC2Changes.Told,
	} {
		r := throttled.Run(t, way, throttled.EC2Changes, l)
		assert.Equal(t, l.Calls, r.Served+r.Failed, name)
		assert.GreaterOrEqual(t, r.OverLimit(), 0.98, name)
	}
}

func TestRunAndTheMiddlewareNeedNoChangeToTheSDKsRetryer(t *testing.T) {
	r := throttled.Run(t, throttled.AWSInRun, throttled.EC2Changes, throttled.Usual(200, 1))
	assert.Zero(t, r.Failed)
	assert.LessOrEqual(t, r.OverLimit(), 1.10)
	assert.LessOrEqual(t, r.Rejections(), 0.10)
	assert.Less(t, r.Slowest, 3*share/2)
}
