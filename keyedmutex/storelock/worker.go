package storelock

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/backend"
)

// A worker is the goroutine that reads and writes one key's document for all the
// claims of a Backend, so that a thousand of them cost the calls of one.
//
// It works in rounds: read, learn from that what became of earlier writes, plan
// the next document, and write it if a claim needs that. Every grant and every
// removal is a conditional write, so none can rest on a document that has changed.
type worker struct {
	backend   *Backend
	timing    timing
	name, key string
	wake      chan struct{} // has a value when a claim wants a round now
	cancel    context.CancelFunc
	callers   int // guarded by backend.mu

	mu          sync.Mutex // guards the fields below, and the claims
	claims      []*claim   // oldest first
	seen        sightings
	last        write
	poll        time.Time // when a waiter wants the next read; zero if none does
	retryAt     time.Time // the end of the pause that the store has asked for
	cancelRound context.CancelFunc
}

// A write is one call of Put.
type write struct {
	number uint64 // the Renewal of the tickets that it renewed
	sent   time.Time
	base   string // the version that it replaces
	// pending is true until the document is seen at another version than base.
	// Until then this write, or an earlier one on the same base, may yet land.
	pending bool
}

func startWorker(b *Backend, name, key string, h history) *worker {
	ctx, cancel := context.WithCancel(context.Background())
	w := &worker{
		backend: b, timing: b.timing, name: name, key: backend.Clip(key),
		wake: make(chan struct{}, 1), cancel: cancel, seen: h.seen, last: h.last,
	}
	for _, r := range h.unfinished {
		c := w.newClaim(r.id)
		c.stage, c.written, c.releaseSent = leaving, true, true
		c.cooldown, c.since[leaving] = max(r.cooldown-time.Since(r.began), 0), time.Now()
		w.claims = append(w.claims, c)
	}
	go w.run(ctx)
	return w
}

// stop ends the worker.
func (w *worker) stop() history {
	w.cancel()
	w.mu.Lock()
	defer w.mu.Unlock()
	h := history{seen: w.seen, last: w.last}
	for _, c := range w.claims {
		if c.stage == leaving {
			h.unfinished = append(h.unfinished, unfinishedRelease{c.id, c.cooldown, c.since[leaving]})
		}
	}
	return h
}

func (w *worker) newClaim(id string) *claim {
	c := &claim{id: id, worker: w, changed: make(chan struct{}, 1), failures: make(chan error, 1)}
	c.lost, c.lose = context.WithCancelCause(context.Background())
	return c
}

func (w *worker) add(ctx context.Context, asked keyedmutex.Claim) *claim {
	c := w.newClaim(rand.Text())
	c.asked, c.since[waiting] = asked, time.Now()
	c.deadline, _ = ctx.Deadline()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.claims = append(w.claims, c)
	signal(w.wake)
	return c
}

func (w *worker) run(ctx context.Context) {
	var next time.Time
	for store, failures := w.backend.store, 0; w.sleep(ctx, next) && w.holdBack(ctx); {
		began := time.Now()
		contended, err := w.round(ctx, store)
		took := time.Since(began)
		if store = store.after(err); took < w.timing.request {
			store = w.backend.store
		}
		w.mu.Lock()
		w.noteResult(contended, err)
		if failures++; err == nil && !contended {
			failures, next = 0, w.nextRound()
		} else {
			next = w.nextRetry(failures, took, contended)
		}
		w.mu.Unlock()
	}
}

// round reports contended if another write came before its own, which is no fault of the store's.
func (w *worker) round(ctx context.Context, store timedStore) (contended bool, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	w.beginRound(cancel)
	if err := w.backend.check.ensure(ctx, store); err != nil {
		return false, err
	}
	doc, err := store.get(ctx, w.name)
	if err != nil {
		return false, err
	}
	d, err := decode(w.name, doc)
	if err != nil {
		return false, err
	}

	w.mu.Lock()
	w.learn(d.Tickets, doc.Version, doc.Age)
	again := w.last.pending
	tickets, needed := w.plan(d.Tickets)
	if needed {
		w.last = write{number: w.last.number + 1, sent: time.Now(), base: doc.Version, pending: true}
	}
	w.mu.Unlock()
	if !needed {
		return false, nil
	}

	version, err := store.put(ctx, w.name, encode(w.key, tickets), doc.Version)
	switch {
	case errors.Is(err, ErrConflict) && !again: // a second one on the same version is a fault
		return true, nil
	case err != nil:
		return false, err
	}
	w.backend.writes.wrote(w.name, w.timing)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.learn(tickets, version, 0)
	return false, nil
}

func (w *worker) beginRound(cancel context.CancelFunc) {
	w.mu.Lock()
	defer w.mu.Unlock()
	select {
	case <-w.wake: // this round serves it
	default:
	}
	w.cancelRound = cancel
	w.claims = slices.DeleteFunc(w.claims, func(c *claim) bool { return c.stage == done })
	for _, c := range w.claims {
		c.read = true
	}
}

// has reports whether a claim is at s. It is called with mu held.
func (w *worker) has(s stage) bool {
	return slices.ContainsFunc(w.claims, func(c *claim) bool { return c.stage == s })
}
