package keyedmutex

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/panics"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/progress"
)

// A lease is a Backend's hold on one key. A shared request under a shared
// grant uses the grant's: one of its own could queue behind another process
// that waits for the grant.
type lease struct {
	Lease
	key   string
	lost  <-chan struct{}
	since time.Time

	users     int
	coolUntil time.Time     // the end of the cool-downs that its earlier users asked for
	cooldown  time.Duration // set as the last user leaves
}

// The leases of the library's own back ends say more than a Lease must.
type (
	renewingLease interface {
		// RenewalFailures gets an error each time that renewals begin to fail.
		RenewalFailures() <-chan error
	}
	explainingLease interface {
		// LossCause says why Lost is closed.
		LossCause() error
	}
)

// lossError is ErrLost with its cause, if that is known. It calls the Backend.
func (l *lease) lossError() error {
	if e, ok := l.Lease.(explainingLease); ok && e.LossCause() != nil {
		return fmt.Errorf("%w: %w", ErrLost, e.LossCause())
	}
	return ErrLost
}

func (c *claim) needsLease() bool { return c.grant.m.Backend != nil && c.lease == nil }

// takeLease asks the Backend for the key that c holds within this process.
func (w *waiter) takeLease(c *claim) error {
	var err error
	w.m.unlocked(func() {
		if w.observed {
			defer w.remind(c)()
		}
		err = w.askBackend(c, w.try)
	})
	if c.lease == nil {
		return w.backendFailure(c, err)
	}
	return nil
}

// askBackend sets c.lease if the Backend grants it. It runs without m.mu.
func (w *waiter) askBackend(c *claim, try bool) error {
	asked := Claim{Key: c.key, Holder: progress.Name(w.ctx), Shared: c.shared, Try: try, SkipCooldown: clock.Skipping(w.ctx)}
	if !asked.SkipCooldown {
		asked.Cooldown = max(w.cooldown, 0)
	}
	l, err := w.m.Backend.Acquire(w.bounded, asked)
	if err != nil || l == nil {
		return err
	}
	got := &lease{Lease: l, key: c.key, lost: l.Lost(), since: time.Now(), users: 1}
	w.m.mu.Lock()
	defer w.m.mu.Unlock()
	c.lease, c.entry.remote = got, nil
	return nil
}

// backendFailure puts the Backend's error in this request's terms.
func (w *waiter) backendFailure(c *claim, err error) error {
	failed := &Error{Key: c.key, Waited: time.Since(w.began), Err: err}
	var named *Error
	if errors.As(err, &named) {
		failed.Holder = named.Holder
		if err == error(named) { //nolint:errorlint // A wrapper's words are kept.
			failed.Err = named.Err
		}
	}
	if failed.Err == nil {
		failed.Err = errors.New("the Backend returned neither a lease nor a reason")
	}
	ended := clock.Err(w.bounded)
	switch {
	case w.bounded.Err() == nil:
	case named == nil && w.refusedToWait(ended): // nobody is known to be in the way
		if errors.Is(err, context.DeadlineExceeded) {
			if failed.Err = ended; w.explainRefusal(failed) && w.waited != c {
				failed.Err = errTooSlow
			}
		}
	case errors.Is(failed.Err, ended):
	case failed.Err == w.bounded.Err(): //nolint:errorlint // As above.
		failed.Err = ended
	default:
		failed.Err = fmt.Errorf("%w: %w", ended, failed.Err)
	}
	return failed
}

// refusedToWait reports whether err comes from Try or QueueTimeout, while the caller's context lasts.
func (w *waiter) refusedToWait(err error) bool {
	return errors.Is(err, ErrLocked) && w.ctx.Err() == nil
}

// watch makes the loss of l, which may be nil, end Held.Context and the wait for
// later keys. It reports the failures that may lead to that.
func (w *waiter) watch(l *lease) {
	if l == nil || l.lost == nil {
		return
	}
	ctx, held, stopWaiting, observed := w.ctx, w.heldContext(), w.stop, w.observed
	go func() {
		var failures <-chan error
		if r, ok := l.Lease.(renewingLease); ok && observed {
			failures = r.RenewalFailures()
		}
		for held.ctx.Err() == nil {
			select {
			case <-l.lost:
				held.cancel(ErrLost)
			case err := <-failures:
				go reportRenewalFailure(ctx, l.key, err) // a slow observer must not delay the news of a loss
			case <-held.ctx.Done():
			}
		}
		if closed(l.lost) {
			stopWaiting()
		}
	}()
}

func reportRenewalFailure(ctx context.Context, key string, err error) {
	e := progress.Event{Kind: progress.Failed, Key: key, Err: fmt.Errorf("renew %s, which is lost if this goes on: %w", tag.Quote(key), err)}
	if p := panics.Catch(func() { progress.Report(ctx, e) }); p != nil {
		p.Report(ctx)
	}
}

// lostLease returns a lease of g that is known to be lost, or nil.
func (g *grant) lostLease() *lease {
	for i := range g.claims {
		if l := g.claims[i].lease; l != nil && closed(l.lost) {
			return l
		}
	}
	return nil
}

// cancelIfLost does at once what the goroutines of watch may not have done yet.
func (g *grant) cancelIfLost() {
	if g.lostLease() != nil {
		g.held.cancel(ErrLost)
	}
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
