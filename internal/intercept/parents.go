package intercept

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/slim"
	"github.com/cloudmut/cloudmut/progress"
)

// parents knows the calls under way that can be in each other's way. It keeps nothing of an idle parent.
type parents struct {
	mu     sync.Mutex // guards byName, and every parent and place
	byName slim.Map[string, *parent]
	events uint64 // counts beginnings and refusals, to order those of one instant
}

type parent struct {
	name      string
	places    int
	running   map[*place]struct{} // whose request or operation runs now
	successes int                 // of calls that had been refused
}

// A place is one call among those of its parent.
type place struct {
	all *parents
	*parent
	began   uint64        // its attempt that is running
	ended   chan struct{} // closed at the end of that attempt; made when someone waits for it
	refused uint64        // its first refusal as Busy; 0 if there was none
	// Only its own goroutine uses these.
	refusedAt time.Time
	retried   bool // after either kind of refusal
	seen      int  // of the parent's successes
}

func (r *run) joinParent() *place {
	if all := r.parents; r.place == nil {
		all.mu.Lock()
		defer all.mu.Unlock()
		p := all.byName.Get(r.Parent)
		if p == nil {
			p = &parent{name: r.Parent, running: map[*place]struct{}{}}
			all.byName.Set(p.name, p)
		}
		p.places++
		r.place = &place{all: all, parent: p, seen: p.successes}
	}
	return r.place
}

func (r *run) leaveParent() {
	if p := r.place; p != nil {
		p.all.mu.Lock()
		defer p.all.mu.Unlock()
		if p.places--; p.places == 0 {
			p.all.byName.Delete(p.name)
		}
	}
}

// triesPerDoubling is about how often a parent is tried while the time that it has been busy doubles.
const triesPerDoubling = 8

// refused notes a refusal as Busy or Throttled. If another refused call has succeeded since the last, the parent is not stuck.
func (r *run) refused(ctx context.Context, kind classify.Kind) {
	p := r.joinParent()
	p.all.mu.Lock()
	defer p.all.mu.Unlock()
	if p.retried = true; kind == classify.Busy && p.refused == 0 {
		p.all.events++
		p.refused, p.refusedAt = p.all.events, clock.Now(ctx)
	}
	if p.successes > p.seen {
		p.seen = p.successes
		r.loop.Restart(kind)
	}
	// Nothing tells us when another process has finished, and pauses that double can leave the parent idle for
	// as long as it was at work. So the calls here, between them, try several times in the time that has passed.
	if r.TakeTurns && kind == classify.Busy {
		share := float64(p.places) / triesPerDoubling * (1 - rand.Float64()/2)
		r.loop.LimitPause(time.Duration(share * float64(clock.Since(ctx, p.refusedAt))))
	}
}

func (r *run) succeeded() {
	if p := r.place; p != nil && p.retried {
		p.all.mu.Lock()
		defer p.all.mu.Unlock()
		p.successes++
	}
}

func (p *place) wasRefused() bool { return p != nil && p.refused > 0 }

// begin notes that the call's request is about to be sent. end is for the end of its operation.
func (p *place) begin() (end func()) {
	p.all.mu.Lock()
	defer p.all.mu.Unlock()
	p.all.events++
	p.began, p.running[p] = p.all.events, struct{}{}
	return func() {
		p.all.mu.Lock()
		defer p.all.mu.Unlock()
		if delete(p.running, p); p.ended != nil {
			close(p.ended)
			p.ended = nil
		}
	}
}

// awaitOthers waits, within limit, for the running changes that p's may have met: those that began
// before it was first refused, and those that were refused too. Later ones may never stop coming.
func (p *place) awaitOthers(ctx context.Context, limit time.Duration) {
	var ends []chan struct{}
	p.all.mu.Lock()
	for other := range p.running {
		if other.began < p.refused || other.refused > 0 {
			if other.ended == nil {
				other.ended = make(chan struct{})
			}
			ends = append(ends, other.ended)
		}
	}
	p.all.mu.Unlock()

	ctx, cancel := within(ctx, limit)
	defer cancel()
	for _, ended := range ends {
		clock.Receive(ctx, progress.Event{Kind: progress.Queued, Key: p.name, State: "other changes are running"}, ended)
	}
}
