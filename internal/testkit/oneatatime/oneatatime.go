// Package oneatatime is the rule that every fake of a cloud here shares: a parent runs one operation at a time.
package oneatatime

import "time"

// Parents knows until when each parent is at work. The zero value is idle. It is not safe for concurrent use.
type Parents struct{ until map[string]time.Time }

// Busy reports whether parent is at work at now.
func (p *Parents) Busy(parent string, now time.Time) bool { return now.Before(p.until[parent]) }

// Begin starts an operation that takes d, and returns its end. If parent is at work it returns now and false.
func (p *Parents) Begin(parent string, now time.Time, d time.Duration) (end time.Time, ok bool) {
	if p.Busy(parent, now) {
		return now, false
	}
	return p.Occupy(parent, now, d), true
}

// Occupy keeps parent at work for d after what it is doing at now, as another client or the cloud's own maintenance would.
func (p *Parents) Occupy(parent string, now time.Time, d time.Duration) (end time.Time) {
	if p.until == nil {
		p.until = map[string]time.Time{}
	}
	if p.Busy(parent, now) {
		now = p.until[parent]
	}
	p.until[parent] = now.Add(d)
	return p.until[parent]
}
