package storelock

import (
	"sync"
	"time"
)

// A write succeeds only if nobody else wrote since its read. So a process that is
// near the store, and keeps writing a document, would win every race against one
// that is far away, which could then neither join the queue nor renew.
//
// Therefore time is cut into periods, 5 s each by default, and a Backend that has
// kept a document busy sends nothing for it in the last fifth of the period. The
// periods follow the wall clock, so that several such Backends are quiet together.
// Clocks that disagree cost only fairness.

// A writeLog knows which documents a Backend has kept busy in this period.
type writeLog struct {
	mu     sync.Mutex // guards the fields below
	period time.Time  // the start of the period that runs is about
	runs   map[string]run
}

// A run is a series of writes with no gap that a far process could use.
type run struct{ first, last time.Time }

// quietTime returns when the quiet part of now's period starts and ends.
func (t timing) quietTime(now time.Time) (start, end time.Time) {
	end = now.Truncate(t.period).Add(t.period)
	return end.Add(-t.period / 5), end
}

func (l *writeLog) wrote(name string, t timing) {
	now := time.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	if period := now.Truncate(t.period); !period.Equal(l.period) {
		l.period, l.runs = period, map[string]run{}
	}
	r := l.runs[name]
	if now.Sub(r.last) > t.period/5 {
		r.first = now
	}
	l.runs[name] = run{r.first, now}
}

// quietUntil returns the end of the quiet time if the document is to be left alone now, and else zero.
func (l *writeLog) quietUntil(name string, t timing) time.Time {
	now := time.Now()
	start, end := t.quietTime(now)
	l.mu.Lock()
	defer l.mu.Unlock()
	if r := l.runs[name]; now.Before(start) || start.Sub(r.last) > t.period/5 || r.last.Sub(r.first) < t.period/2 {
		return time.Time{}
	}
	return end
}
