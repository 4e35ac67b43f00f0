package waiter

import (
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
)

// nextPoll is what a poll's result means for the time of the next.
type nextPoll struct {
	notBefore  time.Duration // the gap that the server asked for
	hasDue     bool          // a poll after dueIn could end the wait, so that is not overshot
	dueIn      time.Duration
	confirming bool // the operation is over, so Expected no longer applies
}

func (o *Options) intervals() (lo, hi time.Duration, ordered bool) {
	const floor = 100 * time.Millisecond // for "not at all", which would poll without end
	lo, hi, ordered = clock.Range(o.MinInterval, o.MaxInterval, time.Second, 10*time.Second)
	if hi == 0 {
		hi = floor
	}
	if lo == 0 {
		lo = min(floor, hi)
	}
	return lo, hi, ordered
}

// gap is the time to the next poll. The last poll took latency.
func (w *waitState) gap(next *nextPoll, latency time.Duration) time.Duration {
	gap := w.interval(w.waited(), !next.confirming)
	if next.hasDue {
		gap = min(gap, max(next.dueIn, 0))
	}
	if remaining := time.Duration(w.Confirmations - w.successes); next.confirming && remaining > 0 {
		lo, _, _ := w.intervals()
		gap = min(gap, max((w.timeForPolls(latency)+latency)/remaining-latency, lo))
	}
	return w.beforeDeadline(max(gap, next.notBefore), next.notBefore, latency)
}

// interval is the schedule. The shares of Expected suit an operation that takes within 30% of it.
func (o *Options) interval(waited time.Duration, useExpected bool) time.Duration {
	lo, hi, _ := o.intervals()
	percent := o.Expected / 100
	switch {
	case !useExpected || percent <= 0 || waited/135 >= percent:
		return min(max(waited/4, lo), hi)
	case waited < 65*percent:
		return max(min(65*percent-waited, clock.Or(o.MaxInterval, time.Minute)), lo)
	default:
		return max(min(14*percent, 8*time.Second, hi), lo)
	}
}

// timeForPolls is how much longer a poll like the one that took latency can start and still be answered in time.
func (w *waitState) timeForPolls(latency time.Duration) time.Duration {
	left := clock.Left(w.ctx)
	return left - max(min(100*time.Millisecond, w.waited()/10+left/10), 2*latency)
}

// beforeDeadline shortens gap, once, to fit in one last poll. The server's notBefore outranks that.
func (w *waitState) beforeDeadline(gap, notBefore, latency time.Duration) time.Duration {
	if room := w.timeForPolls(latency); !w.lastPollSet && gap >= room && room > 0 && room >= notBefore {
		w.lastPollSet = true
		return room
	}
	return gap
}
