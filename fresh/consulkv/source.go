package consulkv

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/hashicorp/consul/api"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/fresh"
	"github.com/cloudmut/cloudmut/retryable"
)

const (
	// A request that was forwarded to a frozen leader hangs, even after another
	// is elected. This is just over the 7 s for which Consul holds one in an election.
	attemptTimeout = 10 * time.Second
	// maxRetryDelay bounds how late the end of an outage is noticed.
	maxRetryDelay = 5 * time.Second
	// queryGap paces blocking queries that end with no change. One for something
	// that does not exist ends at every write to the store.
	queryGap = 250 * time.Millisecond
)

// A source is one key or prefix, and the three ways to read it.
type source[T any] struct {
	name    string
	options Options
	invalid error // what is wrong with the caller's arguments
	fetch   func(*api.QueryOptions) (T, *api.QueryMeta, error)

	// Both are nil where Consul always refuses a token that lacks the rights.
	mayBeHidden func(T) bool
	checkRights func(context.Context) error

	token tokenDoubt
}

func (s *source[T]) guard(client *api.Client, equal func(a, b T) bool) *fresh.Guard[T] {
	if client == nil {
		s.invalid = errors.New("the client is nil")
	}
	if s.invalid != nil {
		err := classify.Mark(s.named(s.invalid), classify.Verdict{Kind: classify.Invalid, Reason: "bad argument"})
		return &fresh.Guard[T]{Authoritative: func(context.Context) (none T, _ error) { return none, err }}
	}
	g := &fresh.Guard[T]{
		Authoritative: s.authoritative,
		Cheap:         s.cheap,
		Equal:         equal,
		Retry:         retryable.Policy{AttemptTimeout: attemptTimeout, MaxDelay: maxRetryDelay},
	}
	g.Wake = func(ctx context.Context, latest T) error {
		return s.awaitChange(ctx, func(seen T) bool {
			if g.Equal == nil { // the caller may have replaced ours
				return reflect.DeepEqual(latest, seen)
			}
			return g.Equal(latest, seen)
		})
	}
	return g
}

func (s *source[T]) cheap(ctx context.Context) (T, error) {
	value, _, err := s.stale(ctx, 0)
	return value, err
}

func (s *source[T]) authoritative(ctx context.Context) (T, error) {
	value, err := s.confirm(ctx)
	return value, s.token.weigh(err)
}

// confirm makes a consistent read. Consul looks up the token's rights before it
// waits for a new leader to catch up, so after a restart the first answer can
// be the current data seen with older rights. A refusal, or an answer that may
// be one in disguise, is therefore asked for again, now that the wait is over.
func (s *source[T]) confirm(ctx context.Context) (T, error) {
	q := s.options.query(ctx)
	q.RequireConsistent = true
	value, _, err := s.read(q)
	switch {
	case classify.Is(err, classify.Denied):
	case err == nil && s.mayBeHidden != nil && s.mayBeHidden(value):
		if err := s.checkRights(ctx); err != nil {
			return value, s.judge(ctx, fmt.Errorf("checking that the token may read it: %w", err))
		}
	default:
		return value, err
	}
	value, _, err = s.read(q)
	return value, err
}

// awaitChange returns when a server shows something other than the latest value.
// It compares content, and waits from the index that it was just given: indexes
// fall after a restore or a parent's delete, and a lagging server may never
// reach the leader's.
func (s *source[T]) awaitChange(ctx context.Context, unchanged func(T) bool) error {
	var index uint64
	for {
		began := time.Now()
		seen, next, err := s.stale(ctx, index)
		if err != nil || !unchanged(seen) {
			return err
		}
		if gap := queryGap - time.Since(began); index != 0 && gap > 0 {
			select {
			case <-time.After(gap):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		index = next
	}
}

// stale reads from any server: at once for index 0, else when its index has passed that.
func (s *source[T]) stale(ctx context.Context, index uint64) (T, uint64, error) {
	q := s.options.query(ctx)
	q.AllowStale, q.WaitIndex = true, index
	if deadline, ok := ctx.Deadline(); ok && index != 0 {
		// A server keeps a query for its whole wait, even when the caller has gone.
		q.WaitTime = max(time.Until(deadline), time.Millisecond)
	}
	return s.read(q)
}

// read sends one request, and returns the answer with its index.
func (s *source[T]) read(q *api.QueryOptions) (T, uint64, error) {
	value, meta, err := s.fetch(q)
	switch {
	case err != nil:
	case meta.LastIndex == 0: // consul/api takes any 404 for "no keys"; Consul's own has an index of 1 or more
		err = errNoIndex
	case meta.ResultsFilteredByACLs:
		err = errFiltered
	default:
		return value, meta.LastIndex, nil
	}
	var none T
	return none, 0, s.judge(q.Context(), err)
}
