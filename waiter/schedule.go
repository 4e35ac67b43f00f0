package waiter

import (
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
)

// nextPoll is what a reading means for the time of the next.
type nextPoll struct {
	notBefore  time.Duration // the gap that the server asked for
	decisiveAt time.Duration // if set, a poll at this point of the wait could end it, so it is not overshot
	confirming bool          // the operation is over, so Expected has no more to say
}

func (o *Options) intervals() (lo, hi time.Duration, ordered bool) {
	return clock.Range(o.MinInterval, o.MaxInterval, time.Second, 10*time.Second)
}

// gap is the time to the next poll, but for the deadline.
func (w *watch) gap(next *nextPoll) time.Duration {
	waited := w.waited()
	gap := w.interval(waited, !next.confirming)
	if next.decisiveAt > 0 {
		gap = min(gap, max(next.decisiveAt-waited, 0))
	}
	return max(gap, next.notBefore)
}

// interval is the schedule. The shares of Expected suit an operation that takes within 30% of it.
func (o *Options) interval(waited time.Duration, hinted bool) time.Duration {
	lo, hi, _ := o.intervals()
	percent := o.Expected / 100
	switch {
	case !hinted || percent <= 0 || waited/135 >= percent:
		return min(max(waited/4, lo), hi)
	case waited < 65*percent:
		return max(min(65*percent-waited, clock.Or(o.MaxInterval, time.Minute)), lo)
	default:
		return max(min(14*percent, 8*time.Second, hi), lo)
	}
}

// beforeDeadline shortens gap, once, so that a poll like the one that took
// latency can still be answered in time. The server's notBefore outranks that.
func (w *watch) beforeDeadline(gap, notBefore, latency time.Duration) time.Duration {
	left := clock.Left(w.ctx)
	margin := max(min(100*time.Millisecond, (w.waited()+left)/10), 2*latency)
	if room := left - margin; !w.lastPollSet && gap >= room && room > 0 && room >= notBefore {
		w.lastPollSet = true
		return room
	}
	return gap
}
