package retry

import (
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/tag"
)

// longestStated is the longest delay that extends a default, unless the caller's deadline is later
// still. It is a little over an hour, for the quotas that come back each hour.
const longestStated = clock.DefaultTimeout + time.Minute

// wrongState stands for the errors that Policy.WrongState is about. It is no kind of classify's.
const wrongState classify.Kind = 255

// An openWindow is a Window whose first error has come.
type openWindow struct {
	since    time.Time
	extended bool
}

// open returns the window of kind k, which starts now if it has not yet.
func (l *Loop) open(k classify.Kind) *openWindow {
	if l.windows == nil {
		l.windows = map[classify.Kind]*openWindow{}
	}
	if l.windows[k] == nil {
		l.windows[k] = &openWindow{since: clock.Now(l.ctx)}
	}
	return l.windows[k]
}

// WindowLeft is how much longer errors of kind k are retried.
func (l *Loop) WindowLeft(k classify.Kind) time.Duration {
	length := l.policy.Windows.Of(k).Length
	if length == Forever {
		return Forever
	}
	return length - clock.Since(l.ctx, l.open(k).since)
}

// windowFor is WindowLeft for the error of r.
func (l *Loop) windowFor(r outcome.Result) time.Duration {
	left := l.WindowLeft(r.Judged.Kind)
	isBuiltIn := func() bool { return r.Judged.Reason == classify.Of(r.Err).Reason } // and not a Rule's
	if l.policy.WrongState > 0 && r.Judged.Kind == classify.Busy && tag.DetailsOf(r.Err).WrongState && isBuiltIn() {
		return min(left, l.policy.WrongState-clock.Since(l.ctx, l.open(wrongState).since))
	}
	return left
}

// Extend is for a delay that the service has stated, and that the window of kind k does not
// cover. A default window then starts again when that delay ends, once. It reports whether it did.
func (l *Loop) Extend(k classify.Kind, delay time.Duration) bool {
	w := l.open(k)
	if w.extended || !l.policy.Windows.Of(k).Default || delay <= 0 || !l.budget.allow(delay) {
		return false
	}
	w.since, w.extended = clock.Now(l.ctx).Add(delay), true
	return true
}

// Postpone has the last d not count toward the windows.
func (l *Loop) Postpone(d time.Duration) {
	now := clock.Now(l.ctx)
	for _, w := range l.windows {
		if w.since.Before(now) {
			w.since = w.since.Add(min(d, now.Sub(w.since)))
		}
	}
}

// Restart starts the window of kind k again, since others have got through. After Busy it shortens the pauses too.
func (l *Loop) Restart(k classify.Kind) {
	if delete(l.windows, k); k == classify.Busy {
		delete(l.windows, wrongState)
		l.pauses = min(l.pauses, 2)
	}
}
