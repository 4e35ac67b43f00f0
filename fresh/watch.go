package fresh

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/progress"
)

// The least time between two reads of a watch doubles, from the first of these
// to the second, for as long as they bring no change. That bounds the load that
// a broken Wake, a stale replica or an outage can cause.
const (
	minInterval = 250 * time.Millisecond
	maxInterval = 5 * time.Second
)

// Watch calls changed with the first value and with each different one, on the
// caller's goroutine. Values that come and go between two reads are not seen.
//
// It goes on through outages and refusals by Accept, and reports them to progress. It
// returns when ctx ends, changed fails, or a read fails permanently (Denied,
// Invalid), so never with nil. It pauses between reads even under cloudmut.SkipDelays.
func (g *Guard[T]) Watch(ctx context.Context, changed func(context.Context, T) error) error {
	if changed == nil {
		return tag.Misuse("fresh: changed is nil")
	}
	if err := g.validate(); err != nil {
		return err
	}
	w := &watch[T]{Guard: g, changed: changed}
	for ctx.Err() == nil {
		if err := w.read(ctx); err != nil {
			return err
		}
		w.waitForNextRead(ctx)
	}
	return outcome.WithContextError(ctx, w.lastErr)
}

type watch[T any] struct {
	*Guard[T]
	changed func(context.Context, T) error

	sent       T // to changed
	hasSent    bool
	lastErr    error         // of the last read
	retryAfter time.Duration // of lastErr, with jitter
	writesSeen uint64        // calls of Invalidate before the last read
	interval   time.Duration
	failures   int // in a row
}

// read reads once, and passes on what is new. Its error ends the watch.
func (w *watch[T]) read(ctx context.Context) error {
	w.interval = min(max(2*w.interval, minInterval), maxInterval)
	w.writesSeen = w.snapshot().writes
	value, err := w.Guard.read(ctx)
	if err != nil {
		if ended := w.handleError(ctx, err); ended != nil || !errors.Is(err, ErrRefused) {
			return ended
		}
		if s := w.snapshot(); s.heldIsEarlier {
			return w.deliver(ctx, s.held.value)
		}
		return nil
	}
	if w.failures > 0 {
		progress.Report(ctx, progress.Event{Kind: progress.Recovered, Attempt: w.failures})
	}
	w.lastErr, w.retryAfter, w.failures = nil, 0, 0
	return w.deliver(ctx, value)
}

// deliver calls changed, if value is new.
func (w *watch[T]) deliver(ctx context.Context, value T) error {
	if w.hasSent && w.equal(w.sent, value) {
		return nil
	}
	w.sent, w.hasSent, w.interval = value, true, minInterval
	bounded, cancel := clock.WithTimeout(ctx, 0)
	defer cancel()
	if err := w.changed(bounded, value); err != nil {
		return outcome.WithContextError(ctx, err)
	}
	return nil
}

// handleError reports a failed read and returns nil, or returns the error that ends the watch.
func (w *watch[T]) handleError(ctx context.Context, err error) error {
	v := outcome.Judge(ctx, w.Retry.Rules, err)
	if clock.Err(ctx) != nil {
		if w.lastErr != nil && outcome.Interrupted(ctx, err, v) {
			err = w.lastErr
		}
		return outcome.WithContextError(ctx, err)
	}
	w.lastErr, w.retryAfter = err, clock.Spread(v.RetryAfter, math.MaxInt64)
	w.failures++
	e := progress.Event{Kind: progress.Failed, Attempt: w.failures, Err: err}
	if errors.Is(err, ErrRefused) {
		e.Kind = progress.Refused
	} else if v.Kind == classify.Denied || v.Kind == classify.Invalid {
		return err
	}
	w.interval = max(w.interval, w.retryAfter)
	progress.Report(ctx, e)
	return nil
}

// waitForNextRead waits until the next read is worth making. Invalidate cuts that short,
// but not below minInterval or the service's Retry-After.
func (w *watch[T]) waitForNextRead(ctx context.Context) {
	began := time.Now()
	untilWrite, stop := w.untilInvalidate(ctx)
	defer stop()
	if w.lastErr != nil && !errors.Is(w.lastErr, ErrRefused) {
		clock.Pause(untilWrite, w.interval)
	} else {
		w.awaitChange(untilWrite, began)
	}
	if untilWrite.Err() != nil {
		clock.Pause(ctx, max(minInterval, w.retryAfter)-time.Since(began))
	}
}

// untilInvalidate returns a context that ends once Invalidate has been called since the last read began.
func (w *watch[T]) untilInvalidate(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.state.writes != w.writesSeen {
		cancel()
	}
	if w.watches == nil {
		w.watches = map[*watch[T]]context.CancelFunc{}
	}
	w.watches[w] = cancel
	return ctx, func() {
		cancel()
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.watches, w)
	}
}

// awaitChange waits for Wake or the polling interval, and no longer than until the next read is due.
func (w *watch[T]) awaitChange(ctx context.Context, began time.Time) {
	s := w.snapshot()
	ctx, cancel := context.WithDeadline(ctx, w.nextDue(s, began))
	defer cancel()
	switch {
	case ctx.Err() != nil:
	case w.Wake != nil:
		if err := w.Wake(ctx, s.latest.value); err != nil && ctx.Err() == nil {
			progress.Report(ctx, progress.Event{Kind: progress.Failed, State: "in Wake", Err: err})
		} else if time.Since(began) >= maxInterval {
			w.interval = 0 // Wake does block, so it needs no rate limit
		}
	case w.Cheap == nil:
		<-ctx.Done()
	}
	clock.Pause(ctx, w.interval-time.Since(began))
}

// nextDue is when to read even if there is no sign of a change.
func (w *watch[T]) nextDue(s state[T], now time.Time) time.Time {
	wait := w.maxAge()
	if w.lastErr == nil {
		wait -= now.Sub(s.held.began)
	}
	if wait <= 0 { // no read is ever young enough, so there is no point in hurrying
		wait = w.interval
	}
	if loss := (*pendingLoss)(nil); errors.As(w.lastErr, &loss) {
		wait = min(wait, loss.due.Sub(now))
	}
	return now.Add(max(wait, minInterval))
}
