package batch

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/progress"
)

// apply calls Apply once. It returns how the batch as a whole ended, and an
// answer for each call if the requests did not all end alike.
func (r *round[Req, Res]) apply(ctx context.Context, part []*call[Req, Res]) ([]Result[Res], outcome.Result) {
	reqs := make([]Req, len(part))
	for i, c := range part {
		reqs[i] = c.req
	}
	progress.Report(ctx, progress.Event{Kind: progress.Dispatched, State: fmt.Sprintf("batch of %d", len(reqs)), Elapsed: time.Since(r.opened)})
	ctx, cancel := clock.WithTimeout(ctx, r.timeout(part))
	defer cancel()
	var answers []Result[Res]
	result, sawUnknown := outcome.Caller{Rules: r.Rules, Bodies: &r.bodies}.Batch(ctx, func(ctx context.Context) (err error) {
		answers, err = r.Apply(ctx, r.key, reqs)
		return err
	})

	// A request may have been made, and no Result says so: an SDK has repeated it, and kept only the last error.
	if sawUnknown && !slices.ContainsFunc(answers, func(a Result[Res]) bool { return classify.Of(a.Err).Ambiguous }) {
		answers = slices.Clone(answers)
		for i, a := range answers {
			answers[i].Err = outcome.New(outcome.Unknown, a.Err).ToError()
		}
	}

	complete := len(answers) == len(part)
	switch {
	case result.Err == nil && answers == nil:
		return make([]Result[Res], len(part)), result
	case result.Err == nil && complete:
		return answers, result
	case result.Err == nil:
		err := fmt.Errorf("batch: Apply returned %d results for %d requests on %s", len(answers), len(part), tag.Quote(r.key))
		return nil, outcome.Result{Effect: outcome.Unknown, Err: err}

	// In the next two cases the requests were tried one by one, so halving would repeat those that were made.
	case complete && slices.ContainsFunc(answers, func(a Result[Res]) bool { return a.Err != nil }):
		return answers, result.After(outcome.Unknown)
	case !complete && len(answers) > 0, onlySomeHaveValues(answers):
		return nil, result.After(outcome.Unknown)
	}
	return nil, result
}

// onlySomeHaveValues reports whether Apply filled in some of its results, and left others zero.
func onlySomeHaveValues[Res any](answers []Result[Res]) bool {
	filled := 0
	for i := range answers {
		if !reflect.ValueOf(&answers[i].Value).Elem().IsZero() {
			filled++
		}
	}
	return 0 < filled && filled < len(answers)
}

// timeout is the time for one Apply: Timeout, or else until the latest deadline of its callers.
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
