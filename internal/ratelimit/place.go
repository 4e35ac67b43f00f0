package ratelimit

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/cloudmut/cloudmut/internal/ctxkey"
)

// patience keeps calls with short deadlines from passing one with none for ever.
const patience = 5 * time.Minute

// A place is what a call keeps from one attempt to the next.
type place struct {
	all    *Queues
	number int64 // lower is older

	// Only the goroutine whose attempt has the place uses these.
	// due orders the queue: it is the call's first deadline, or patience after it began if that is sooner. So work that
	// is under way, such as the polls of a change, goes before newer work, and equal timeouts give the oldest first.
	due          time.Time
	rejections   int
	rejectedAt   *Queue
	lastRejected int64 // the number there of its last rejected request
}

// A SavedPlace keeps a call's place for a retry loop that is outside the call,
// as a Run is outside the AWS middleware. A call that was throttled leaves its place
// here, and the loop's next call on that queue takes it. A nil *SavedPlace keeps nothing.
type SavedPlace struct{ last atomic.Pointer[place] }

// inherited is what a call gets from those around it, under ctxkey.Turn.
type inherited struct {
	turn  *Turn // the innermost that the context was made for
	saved *SavedPlace
}

func inheritedBy(ctx context.Context) inherited {
	i, _ := ctx.Value(ctxkey.Turn{}).(inherited)
	return i
}

// WithSavedPlace returns ctx for the attempts of the loop that owns s.
// With a nil s, each call under ctx starts at the back of its queue.
func WithSavedPlace(ctx context.Context, s *SavedPlace) context.Context {
	return context.WithValue(ctx, ctxkey.Turn{}, inherited{inheritedBy(ctx).turn, s})
}

func (s *SavedPlace) save(p *place) {
	if s != nil {
		s.last.Store(p)
	}
}

// takeOr takes the saved place if it is at the same Throttle as p, and otherwise returns p.
func (s *SavedPlace) takeOr(p *place) *place {
	if s == nil {
		return p
	}
	if saved := s.last.Load(); saved != nil && saved.all == p.all && s.last.CompareAndSwap(saved, nil) {
		return saved
	}
	return p
}
