package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/ctxkey"
	"github.com/cloudmut/cloudmut/internal/fault"
	"github.com/cloudmut/cloudmut/internal/heartbeat"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/internal/verdict"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/progress"
	"github.com/cloudmut/cloudmut/waiter"
)

// A round is one hold of a line's key, and the batch that is sent under it.
type round[Req, Res any] struct {
	*line[Req, Res]
	ctx    context.Context
	cancel context.CancelFunc
	opened time.Time // when its first call arrived

	held     keyedmutex.Held
	calls    []*call[Req, Res]
	untold   []*call[Req, Res] // they have their results, and are woken once the key is free or the round goes on
	restless bool              // a cool-down is owed
}

func (r *round[Req, Res]) run() {
	defer r.cancel()
	if f := fault.Catch(r.commit); f != nil {
		r.collapse(f)
	}
	r.tell()
}

func (r *round[Req, Res]) commit() {
	r.linger()
	var err error
	r.held, err = r.locks().Acquire(r.ctx, keyedmutex.Request{Keys: []string{r.key}, Cooldown: r.Cooldown})
	if err != nil {
		r.take(0)
		r.fail(r.calls, err)
		return
	}
	defer func() {
		if r.restless {
			r.held.Unlock()
		} else {
			r.held.UnlockAfter(0)
		}
	}()
	r.take(r.MaxSize)
	r.send(r.calls)
}

func (r *round[Req, Res]) linger() {
	if left := r.Linger - time.Since(r.opened); r.Linger > 0 && left > 0 && !clock.Skipping(r.ctx) {
		timer := time.NewTimer(left)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-r.full:
		case <-r.ctx.Done():
		}
	}
}

// send applies part and, if it is refused for what is in it, each of its halves.
func (r *round[Req, Res]) send(part []*call[Req, Res]) {
	if part = r.advance(part, taken); len(part) == 0 {
		return
	}
	r.tell()
	ctx := r.held.Context()
	if r.restless && r.Cooldown > 0 {
		heartbeat.Sleep(ctx, progress.Event{Kind: progress.Cooling, Next: r.Cooldown}) // only a lost lease cuts it short
	}
	if lost := r.held.Err(); lost != nil {
		r.fail(part, lost)
		return
	}
	r.restless = false
	if part = r.advance(part, sent); len(part) == 0 {
		return
	}

	r.restless = true // set first, in case of a panic
	var touched atomic.Bool
	results, v, err := r.apply(context.WithValue(ctx, ctxkey.Touched{}, &touched), part)
	// An operation that ran and failed changed nothing, but the parent was at work.
	ran := errors.Is(err, waiter.ErrFailed)
	r.restless = !verdict.Refused(v) || ran || touched.Load()
	if !ran {
		v = verdict.Doubted(v)
	}
	switch {
	case err == nil:
		r.answer(part, func(i int, c *call[Req, Res]) { c.result = results[i] })
	case len(part) == 1:
		r.fail(part, verdict.As(err, v))
	case blamesRequest(v):
		part = r.advance(part, taken)
		r.send(part[:len(part)/2])
		r.send(part[len(part)/2:])
	default:
		r.fail(part, verdict.As(err, verdict.Impersonal(v)))
	}
}

func blamesRequest(v classify.Verdict) bool {
	kinds := []classify.Kind{classify.Invalid, classify.NotFound, classify.Exists, classify.Denied, classify.Quota}
	return verdict.Refused(v) && slices.Contains(kinds, v.Kind)
}

// apply calls Apply once. It returns a result for each call, or an error and its verdict.
func (r *round[Req, Res]) apply(ctx context.Context, part []*call[Req, Res]) ([]Result[Res], classify.Verdict, error) {
	reqs := make([]Req, len(part))
	for i, c := range part {
		reqs[i] = c.req
	}
	progress.Report(ctx, progress.Event{Kind: progress.Dispatched, State: fmt.Sprintf("batch of %d", len(reqs)), Elapsed: time.Since(r.opened)})
	ctx, cancel := clock.WithTimeout(ctx, r.timeout(part))
	defer cancel()
	results, err := r.Apply(ctx, r.key, reqs)

	switch lost := r.held.Err(); {
	case lost != nil:
		if err != nil {
			lost = fmt.Errorf("%w: %w", lost, err)
		}
		return nil, verdict.Unanswered(classify.Verdict{}), lost
	case err != nil && len(results) == len(part) && slices.ContainsFunc(results, func(r Result[Res]) bool { return r.Err != nil }):
		// The requests were tried one by one, so halving would repeat those that were made.
		v := verdict.Impersonal(verdict.Judge(ctx, r.Rules, err))
		v.Ambiguous = true
		brokeOff := verdict.As(err, v)
		results = slices.Clone(results)
		for i := range results {
			results[i].Err = cmp.Or(results[i].Err, brokeOff)
		}
	case err != nil:
		return nil, verdict.Judge(ctx, r.Rules, err), err
	case results == nil:
		results = make([]Result[Res], len(part))
	case len(results) != len(part):
		err = fmt.Errorf("batch: Apply returned %d results for %d requests on %s", len(results), len(part), tag.Quote(r.key))
		return nil, classify.Verdict{Ambiguous: true, Reason: "the wrong number of results"}, err
	}
	return results, classify.Verdict{}, nil
}

func (r *round[Req, Res]) timeout(part []*call[Req, Res]) time.Duration {
	if r.Timeout > 0 {
		return r.Timeout
	}
	longest := time.Nanosecond
	for _, c := range part {
		left := clock.DefaultTimeout
		if _, ok := c.ctx.Deadline(); ok {
			left = clock.Left(c.ctx)
		}
		longest = max(longest, left)
	}
	return longest
}
