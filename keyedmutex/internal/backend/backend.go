// Package backend has what every lock back end needs around its store: the
// progress events and errors of a wait, and the text that it may store.
//
// Nested modules import this package, and a user may upgrade the root module
// alone, so its API is frozen like a public one.
package backend

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/queue"
	"github.com/cloudmut/cloudmut/progress"
)

// A Wait reports on one call of a Backend's Acquire. It is not safe for concurrent use.
type Wait struct {
	pkg      string
	claim    keyedmutex.Claim
	start    time.Time
	holder   *queue.Ticket // nil until somebody is seen in the way
	reported string
}

// NewWait begins a wait for c. pkg is the back end's name, for its errors.
func NewWait(pkg string, c keyedmutex.Claim) *Wait {
	return &Wait{pkg: pkg, claim: c, start: time.Now()}
}

// Behind records that the claim has to wait, and whom to name: see [queue.Holder].
// If that is news, it is reported, unless the claim is a Try or ctx has ended. It
// calls the user's observer, which may panic, so call it under no mutex.
func (w *Wait) Behind(ctx context.Context, holder queue.Ticket) {
	w.holder = &holder
	state := holder.Describe()
	if w.claim.Try || state == w.reported || ctx.Err() != nil {
		return
	}
	w.reported = state
	progress.Report(ctx, progress.Event{Kind: progress.Queued, Key: w.claim.Key, State: state, Elapsed: time.Since(w.start)})
}

// Fail turns what stopped the wait into the error that keyedmutex.Backend
// promises. err is keyedmutex.ErrLocked for a Try that is refused, and else the
// context's error or the store's.
func (w *Wait) Fail(ctx context.Context, err error) error {
	ended := clock.Err(ctx)
	switch {
	case ended == nil && !errors.Is(err, keyedmutex.ErrLocked):
		return Fault(w.pkg, err)
	case w.holder == nil && ended != nil:
		// Not a keyedmutex.Error, which would say that somebody is in the way.
		if errors.Is(err, ended) {
			return Fault(w.pkg, err)
		}
		return Fault(w.pkg, fmt.Errorf("%w (%w)", ended, err))
	case ended != nil && !errors.Is(err, keyedmutex.ErrLocked):
		err = ended
	}
	refusal := &keyedmutex.Error{Key: w.claim.Key, Waited: time.Since(w.start), Err: err}
	if h := w.holder; h != nil {
		if refusal.Err = (&queue.Refusal{Err: err, Holder: *h}); h.State != queue.Cooling {
			refusal.Holder = h.Holder
		}
	}
	return refusal
}

// Fault tags a failure of the store as Transient if it is a [queue.Outage], and else
// as Unknown, so that nobody takes its "not found" or "denied" for the cloud's.
func Fault(pkg string, err error) error {
	t := tag.Tag{Kind: tag.Unknown}
	if errors.As(err, new(*queue.Outage)) {
		t.Kind = tag.Transient
	}
	return tag.Errorf(t, "%s: %w", pkg, err)
}

// Clip returns as much of a key or a holder's name as is stored: the first 1,024 bytes, as valid UTF-8.
func Clip(s string) string { return strings.ToValidUTF8(s[:min(len(s), 1024)], "") }

// Pause sleeps for d, in real time even under cloudmut.SkipDelays, and reports whether ctx outlasted it.
func Pause(ctx context.Context, d time.Duration) bool { return clock.Pause(ctx, d) }
