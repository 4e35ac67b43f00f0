package ratelimit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/ctxkey"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/progress"
)

// A Queue holds calls until its pacer allows them. The zero value is open.
type Queue struct {
	Name string // for events and errors; set before first use

	mu         sync.Mutex // guards the fields below
	pacer      pacer
	waiters    waiters
	timer      *time.Timer   // for the next turn; nil when nobody waits
	lastServed int64         // the highest number of a request that got past the limit
	servedAt   time.Time     // when one last did
	slowest    time.Duration // of the recent requests
	quickest   time.Duration // of those that were served; 0 until one is
	retryAt    time.Time     // the end of the pauses that the service has asked for
}

// wait blocks until c is given a turn, and reports whether it had to.
func (q *Queue) wait(ctx context.Context, c *Call, limit func() time.Duration) (bool, error) {
	w := q.join(ctx, c)
	if w == nil {
		return false, nil
	}
	defer q.leave(w)          // an observer may panic
	var timeout time.Duration // with none, and no deadline, an hour
	if limit != nil {
		timeout = max(limit(), 1)
	}
	ctx, cancel := clock.WithTimeout(ctx, timeout)
	defer cancel()
	tick, stop := clock.Tick(ctx)
	defer stop()
	began := time.Now()
	for ctx.Err() == nil {
		if ctxkey.Observed(ctx) {
			progress.Report(ctx, progress.Event{Kind: progress.Waiting, State: q.state(), Elapsed: time.Since(began)})
		}
		select {
		case <-w.ready:
			if clock.Pause(ctx, 0) { // a turn that comes at the deadline is too late
				return true, nil
			}
		case <-ctx.Done():
		case <-tick:
		}
	}
	return true, &expiredError{waited: time.Since(began), state: q.state(), ended: clock.Err(ctx)}
}

var errNoTurn = errors.New("no turn is free")

func (q *Queue) try() error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.takeFreeTurn(time.Now()) {
		return errNoTurn
	}
	return nil
}

func (q *Queue) takeFreeTurn(now time.Time) bool {
	return q.waiters.len() == 0 && q.pacer.takeWithoutWaiting(now)
}

// join adds c to the queue, or returns nil if it may go at once.
func (q *Queue) join(ctx context.Context, c *Call) *waiter {
	q.mu.Lock()
	defer q.mu.Unlock()
	now := time.Now()
	if q.takeFreeTurn(now) {
		return nil
	}
	w := &waiter{number: c.place.number, rejections: c.place.rejections, began: c.began, ready: make(chan struct{})}
	if w.deadline, _ = ctx.Deadline(); !w.deadline.IsZero() && w.deadline.Before(c.place.due) {
		c.place.due = w.deadline
	}
	w.due = c.place.due
	q.waiters.add(w)
	if q.timer == nil {
		q.serve(now)
	}
	return w
}

// leave takes w out of the queue, if it is still there.
func (q *Queue) leave(w *waiter) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !w.removed {
		if q.waiters.remove(w); q.waiters.len() == 0 {
			q.serve(time.Now())
		}
	}
}

// serve gives out the turns that are due, and sets the timer for the next. q.mu must be held.
func (q *Queue) serve(now time.Time) {
	if q.timer != nil {
		q.timer.Stop()
		q.timer = nil
	}
	for q.waiters.len() > 0 {
		if wait := q.pacer.next.Sub(now); wait > 0 {
			q.timer = time.AfterFunc(wait, func() {
				q.mu.Lock()
				defer q.mu.Unlock()
				q.serve(time.Now())
			})
			return
		}
		w := q.waiters.first(dueFirst)
		if q.pacer.probeNext {
			w = q.waiters.first(probeFirst)
		}
		switch q.waiters.remove(w); {
		case !w.late && !w.hasTime(now, q.slowest):
			w.late = true
			q.waiters.add(w)
		case w.hasTime(now, q.quickest):
			q.pacer.takeAfterWaiting(now)
			close(w.ready)
		}
	}
}

// countRequest returns the number of a request that is about to be sent.
func (q *Queue) countRequest() int64 {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.pacer.countRequest(time.Now())
}

// IsLimiting reports whether q has lately met a limit.
func (q *Queue) IsLimiting() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.waiters.len() > 0 || q.pacer.rate > 0 && time.Since(q.pacer.lastBusy) < reopenAfter
}

// answered is for a request that was not rejected. served says that it is known to have got past the limit.
func (q *Queue) answered(r request, served bool) {
	const keep = 0.98
	q.mu.Lock()
	defer q.mu.Unlock()
	took := time.Since(r.sent)
	q.slowest = max(time.Duration(keep*float64(q.slowest)), took)
	if served {
		q.quickest = min(cmp.Or(time.Duration(float64(q.quickest)/keep), took), took)
		q.lastServed, q.servedAt = max(q.lastServed, r.number), time.Now()
	}
}

// rejected reports whether q now holds every call until a probe.
func (q *Queue) rejected(p *place, r request, retryAfter time.Duration) (paused bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	p.rejections++
	q.retryAt = later(q.retryAt, time.Now().Add(retryAfter))
	// A call that is rejected again, while later requests are served at the present
	// rate, has met a limit on its own resource. Slowing the others would not help it.
	ownLimit := p.rejectedAt == q && q.lastServed > max(p.lastRejected, q.pacer.period.after.number)
	if q.pacer.period.has(r) { // not so the opening burst, in which any call may be rejected
		p.rejectedAt, p.lastRejected = q, r.number
	}
	if ownLimit {
		q.pacer.ignore(r)
		return false
	}
	q.pacer.rejected(time.Now(), r, retryAfter)
	return q.pacer.probeNext
}

// state says what a call waits for.
func (q *Queue) state() string {
	q.mu.Lock()
	defer q.mu.Unlock()
	limit := "the rate limit"
	if q.Name != "" {
		limit += " of " + tag.Quote(q.Name)
	}
	if q.pacer.probeNext {
		return fmt.Sprintf("%s (every call is being rejected, %d waiting)", limit, q.waiters.len())
	}
	return fmt.Sprintf("%s (%.2f calls a second, %d waiting)", limit, q.pacer.rate, q.waiters.len())
}
