package serial_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/cloudmut/cloudmut/bench/internal/serial"
)

const short = 3400 * time.Millisecond

func TestChangesThatCannotMergeStayNearTheLimitAndNoneIsRejected(t *testing.T) {
	for _, each := range []time.Duration{short, 5 * time.Minute} {
		for _, l := range []serial.Load{{Changes: 10, Each: each}, {Changes: 100, Each: each}, {Changes: 100, Each: each, Rough: true}} {
			r := serial.Run(t, serial.Ours, l)
			assert.InEpsilon(t, time.Duration(l.Changes)*each, r.Busy, 1e-6, "%v", l)
			assert.GreaterOrEqual(t, r.OverLimit(), 1.0, "%v", l)
			assert.LessOrEqual(t, r.OverLimit(), 1.25, "%v", l)
			assert.Zero(t, r.Rejected, "%v", l)
		}
	}
}

func TestALockedPeerTakesWholePolls(t *testing.T) {
	for frequency, want := range map[time.Duration]time.Duration{0: 300 * time.Second, time.Second: 40 * time.Second} {
		r := serial.Run(t, serial.Locked(frequency), serial.Load{Changes: 10, Each: short})
		assert.Equal(t, want, r.Took)
		assert.Zero(t, r.Rejected)
	}
}

func TestWithNoLockAllButTheFirstAreRejected(t *testing.T) {
	assert.GreaterOrEqual(t, serial.Run(t, serial.Retried, serial.Load{Changes: 10, Each: short}).Rejected, 9)
}
