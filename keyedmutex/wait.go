package keyedmutex

import (
	"context"
	"fmt"
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/heartbeat"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/progress"
)

// A wait is a request off the fast path: it has to queue, take leases, or report.
type wait struct {
	Held
	m       *Mutex
	try     bool
	timeout time.Duration

	began   time.Time
	bounded context.Context // ctx, with the timeout
}

// complete is entered with m.mu held, and leaves it released. Unless it returns
// nil, the grant is gone: also when an observer or the Backend panics.
func (w *wait) complete() error {
	m, g := w.m, w.g
	granted := false
	defer func() {
		if granted {
			m.mu.Unlock()
			return
		}
		leases := g.surrender(0)
		m.drop(g, cooldown{})
		m.mu.Unlock()
		giveBack(w.ctx, leases)
	}()

	w.began, w.bounded = time.Now(), w.ctx
	if w.timeout > 0 {
		var cancel context.CancelFunc
		w.bounded, cancel = context.WithTimeoutCause(w.ctx, w.timeout, errTimeout)
		defer cancel()
	}
	g.parent = ownerOf(w.ctx)
	if c := m.reentry(g); c != nil {
		return w.failure(c, fmt.Errorf("%w: %s waits for %s, which it holds", ErrDeadlock, describe(g), tag.Quote(c.key)))
	}
	var err error
	if m.Backend == nil {
		err = w.queue(len(g.claims))
	} else {
		err = w.lease()
	}
	if err != nil {
		return err
	}
	if g.observed {
		m.without(func() {
			for i := range g.claims {
				progress.Report(w.ctx, progress.Event{Kind: progress.Acquired, Key: g.claims[i].key, Elapsed: time.Since(w.began)})
			}
		})
	}
	granted = true
	return nil
}

// without runs fn with m.mu released. It is held again afterwards, however fn ends.
func (m *Mutex) without(fn func()) {
	m.mu.Unlock()
	defer m.mu.Lock()
	fn()
}

// queue takes the first n keys within this process.
func (w *wait) queue(n int) error {
	m, g := w.m, w.g
	if m.advance(g, n) {
		return nil
	}
	if w.try {
		return w.failure(&g.claims[g.taken], ErrLocked)
	}
	if g.parent != nil {
		defer m.enlist(g)()
	}
	var tick <-chan time.Time
	if g.observed {
		var stop func()
		tick, stop = heartbeat.Tick(w.ctx)
		defer stop()
	}

	g.wake = make(chan struct{}, 1)
	for report := false; ; {
		c := &g.claims[g.taken]
		if c.entry == nil {
			c.entry = m.table.entry(c)
			c.entry.queue.push(c)
			if err := m.cycle(g); err != nil {
				return w.failure(c, err)
			}
			report = g.observed
		}
		report = w.block(c, tick, report)
		if w.bounded.Err() != nil {
			return w.failure(c, clock.Err(w.bounded))
		}
		if g.queued() != nil {
			m.table.serve(c.entry) // a cool-down may be over
		}
		if m.advance(g, n) {
			return nil
		}
		select {
		case <-g.wake: // news that has been acted on, and would make this a busy loop
		default:
		}
	}
}

// block releases m.mu until there is news for the queued claim c. It reports
// first if told to, and returns whether the next call should.
func (w *wait) block(c *claim, tick <-chan time.Time, report bool) bool {
	var state string
	if report {
		state = c.entry.obstacle(c)
	}
	var cooled <-chan time.Time
	if e := c.entry; e.cooling != nil && e.queue.first == c && e.blocker(c) == nil {
		timer := time.NewTimer(e.cooling.left(c))
		defer timer.Stop()
		cooled = timer.C
	}
	wake, done := w.g.wake, w.bounded.Done()

	w.m.mu.Unlock()
	defer w.m.mu.Lock()
	if report {
		progress.Report(w.ctx, progress.Event{Kind: progress.Queued, Key: c.key, State: state, Elapsed: time.Since(w.began)})
	}
	if cooled == nil && tick == nil { // a select costs by the case
		if done == nil {
			<-wake
			return false
		}
		select {
		case <-wake:
		case <-done:
		}
		return false
	}
	select {
	case <-wake:
	case <-cooled:
	case <-done:
	case <-tick:
		return true
	}
	return false
}

// failure describes the claim at which the request stopped.
func (w *wait) failure(c *claim, err error) error {
	failed := &Error{Key: c.key, Waited: time.Since(w.began), Err: err}
	e := w.m.table.entry(c) // whatever stopped c keeps it in the table
	if h := e.holders.first; h != nil && h != c {
		failed.Holder = progress.Name(h.grant.ctx)
	} else {
		failed.cooling = e.cooling != nil
	}
	return failed
}

// obstacle says, for people, what keeps c waiting.
func (e *entry) obstacle(c *claim) string {
	if h := e.holders.first; h != nil && (e.blocker(c) != nil || e.cooling == nil) {
		return heldBy(progress.Name(h.grant.ctx))
	}
	return coolingDown
}
