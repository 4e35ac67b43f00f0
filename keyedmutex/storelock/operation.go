package storelock

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/panics"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/backend"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/queue"
)

const (
	// readers is how many documents are read at once. The SDKs keep ten idle connections.
	readers = 10
	// listTimeout is the deadline of a List, which may have many pages.
	listTimeout = 10 * time.Minute
)

// An operation is one call of Tickets, Break or Prune.
type operation struct {
	ctx    context.Context // ends with the caller's, and has none of its values
	cancel context.CancelFunc
	store  timedStore
	timing timing
}

// operate runs fn, and puts its error in the caller's terms.
func (b *Backend) operate(ctx context.Context, fn func(*operation) error) error {
	if b == nil || b.store.store == nil {
		return errNotMade
	}
	err := ctx.Err()
	if err == nil {
		// Somebody who only looks gives no TTL, and one that is long is no reason to wait long.
		op := &operation{store: b.store, timing: timingFor(defaultTTL)}
		op.ctx, op.cancel = context.WithCancel(context.Background())
		defer op.cancel()
		defer context.AfterFunc(ctx, op.cancel)()
		err = fn(op)
	}
	var panicked *panics.Recovered
	errors.As(err, &panicked)
	switch panicked.Repanic(); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		err = clock.Err(ctx)
	}
	return backend.Fault(packageName, err)
}

// retry repeats attempt through a short outage, and for longer while other writes come first.
func (op *operation) retry(attempt func(timedStore) error) error {
	s := op.store
	for n, first := 1, time.Now(); ; n++ {
		began := time.Now()
		err := attempt(s)
		failing, contended, patience := time.Since(first), errors.Is(err, ErrConflict), op.timing.request
		if contended {
			patience = op.timing.outage
		}
		switch {
		case err == nil, op.timing.lasting(err, failing), errors.Is(err, errors.ErrUnsupported), errors.As(err, new(*panics.Recovered)):
			return err
		case n > 1 && failing >= patience, retryAfter(err) > op.timing.outage:
			return &queue.Outage{Err: fmt.Errorf("the store has failed for %v: %w", tag.Round(failing), err)}
		}
		pause := op.timing.retryPause(n, time.Since(began), op.timing.maxBackoff, contended)
		if s = s.after(err); !clock.Pause(op.ctx, max(pause, retryAfter(err))) {
			return err
		}
	}
}

// list returns the names of the keys' documents.
func (op *operation) list() (names []string, err error) {
	lister, ok := op.store.store.(Lister)
	if !ok {
		return nil, fmt.Errorf("%w: the Store is not a Lister", errors.ErrUnsupported)
	}
	err = op.retry(func(s timedStore) error {
		s.timeout = listTimeout
		return s.call(op.ctx, "list", "the documents", func(ctx context.Context) (err error) {
			names, err = lister.List(ctx)
			return err
		})
	})
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !isQueueName(name) }), err
}

// eachDocument calls work for several names at a time, and done with each result, on
// the caller's goroutine. It stops at the first error, unless that is of a document that
// cannot be read: such a one is reported to ctx.
func eachDocument[T any](ctx context.Context, op *operation, names []string, work func(name string) (T, error), done func(T)) (first error) {
	type result struct {
		value T
		err   error
	}
	var (
		results = make(chan result, len(names))
		next    atomic.Int64
		wg      sync.WaitGroup
	)
	defer wg.Wait()
	defer op.cancel() // an observer may panic
	for range readers {
		wg.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(names)); i = next.Add(1) - 1 {
				r := result{err: op.ctx.Err()}
				if r.err == nil {
					r.value, r.err = work(names[i])
				}
				results <- r
			}
		})
	}
	for range names {
		switch r := <-results; {
		case r.err == nil:
			done(r.value)
		case errors.Is(r.err, errUnreadable):
			backend.ReportUnreadable(ctx, packageName, r.err)
			done(r.value)
		case first == nil:
			first = r.err
			op.cancel()
		}
	}
	return first
}
