package fresh

import (
	"context"
	"errors"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/internal/verdict"
	"github.com/cloudmut/cloudmut/progress"
)

// The least time between two reads of a watch doubles, from the first of these
// to the second, for as long as they bring no change. That bounds the load that
// a broken Wake, a lying replica or an outage can cause.
const (
	briskPace = 250 * time.Millisecond
	slowPace  = 5 * time.Second
)

// Watch calls changed with the first value and with each different one, on the
// caller's goroutine. Values that come and go between two reads are not seen.
//
// It rides out outages and refusals by Accept, and reports them to progress. It
// returns when ctx ends, changed fails, or a read fails for good (Denied,
// Invalid), and so never with nil. Its pace is kept even under cloudmut.SkipDelays.
func (g *Guard[T]) Watch(ctx context.Context, changed func(context.Context, T) error) error {
	if changed == nil {
		return tag.Misuse("fresh: changed is nil")
	}
	if err := g.validate(); err != nil {
		return err
	}
	w := watch[T]{Guard: g, changed: changed}
	for ctx.Err() == nil {
		if err := w.read(ctx); err != nil {
			return err
		}
		w.idle(ctx)
	}
	return verdict.Cut(ctx, w.trouble)
}

type watch[T any] struct {
	*Guard[T]
	changed func(context.Context, T) error

	told     T
	hasTold  bool
	trouble  error // of the last read
	pace     time.Duration
	failures int // in a row
}

// read reads once, and passes on what is new. Its error ends the watch.
func (w *watch[T]) read(ctx context.Context) error {
	w.pace = min(max(2*w.pace, briskPace), slowPace)
	value, err := w.Guard.read(ctx)
	if err != nil {
		return w.rideOut(ctx, err)
	}
	if w.failures > 0 {
		progress.Report(ctx, progress.Event{Kind: progress.Recovered, Attempt: w.failures})
	}
	w.trouble, w.failures = nil, 0
	if w.hasTold && w.equal(w.told, value) {
		return nil
	}
	w.told, w.hasTold, w.pace = value, true, briskPace
	bounded, cancel := clock.WithTimeout(ctx, 0)
	defer cancel()
	if err := w.changed(bounded, value); err != nil {
		return verdict.Cut(ctx, err)
	}
	return nil
}

func (w *watch[T]) rideOut(ctx context.Context, err error) error {
	v := verdict.Judge(ctx, w.Retry.Rules, err)
	if clock.Err(ctx) != nil {
		if w.trouble != nil && verdict.Interrupted(ctx, err, v) {
			err = w.trouble
		}
		return verdict.Cut(ctx, err)
	}
	w.trouble = err
	w.failures++
	e := progress.Event{Kind: progress.Failed, Attempt: w.failures, Err: err}
	if errors.Is(err, ErrRefused) {
		e.Kind = progress.Refused
	} else if v.Kind == classify.Denied || v.Kind == classify.Invalid {
		return err
	}
	w.pace = max(w.pace, v.RetryAfter)
	progress.Report(ctx, e)
	return nil
}

// idle waits until the next read is worth making.
func (w *watch[T]) idle(ctx context.Context) {
	began, k, maxAge := time.Now(), w.snapshot(), w.maxAge()
	if w.trouble != nil && !errors.Is(w.trouble, ErrRefused) {
		clock.Pause(ctx, w.pace)
		return
	}

	due := began.Add(maxAge)
	if w.trouble == nil {
		due = k.asked.Add(maxAge)
	}
	if maxAge == 0 {
		due = began.Add(w.pace)
	}
	ctx, cancel := context.WithDeadline(ctx, due)
	defer cancel()
	switch {
	case ctx.Err() != nil:
	case w.Wake != nil:
		if err := w.Wake(ctx, k.latest); err != nil && ctx.Err() == nil {
			progress.Report(ctx, progress.Event{Kind: progress.Failed, State: "in Wake", Err: err})
		} else if time.Since(began) >= slowPace {
			w.pace = 0 // it does block, so it needs no holding back
		}
	case w.Cheap == nil:
		<-ctx.Done()
	}
	clock.Pause(ctx, w.pace-time.Since(began))
}
