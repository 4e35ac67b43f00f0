package outcome

import (
	"context"
	"slices"
	"sync"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/ctxkey"
)

// A record carries results outward, through a context.
//
// A user's callback may stand between two of our calls, as when a batch's Apply
// makes a Run for each request. The callback returns one error, which cannot say
// that the Runs before it succeeded. So each inner call reports its effect to
// the record of every callback that it runs in.
type record struct {
	outer  *record
	caller Caller

	mu       sync.Mutex // guards the fields below: a callback may make its calls from several goroutines
	returned bool
	running  int // calls that have begun and not reported
	effect   Effect
	unclear  bool
	kinds    []classify.Kind // of their errors
	requests []Result        // the callback's own that have ended, in that order, where an interceptor saw them
	sending  int             // those that have not
}

func recordOf(ctx context.Context) *record {
	r, _ := ctx.Value(ctxkey.Record{}).(*record)
	return r
}

func withRecord(ctx context.Context, c Caller) (context.Context, *record) {
	r := &record{outer: recordOf(ctx), caller: c}
	return context.WithValue(ctx, ctxkey.Record{}, r), r
}

// close notes that the callback has returned. Its context may still be used, and then counts as outside it.
func (r *record) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.returned = true
}

// update calls fn on the record of each callback that ctx comes from.
func update(ctx context.Context, fn func(*record)) {
	for r := recordOf(ctx); r != nil && r != intercepted; r = r.outer {
		r.mu.Lock()
		fn(r)
		r.mu.Unlock()
	}
}

// Report tells the callbacks that ctx comes from, if any, how a call inside them ended.
func Report(ctx context.Context, result Result) {
	kind := result.Verdict().Kind
	update(ctx, func(r *record) {
		r.effect, r.unclear = max(r.effect, result.Effect), r.unclear || result.Unclear
		if result.Effect < Unknown && !slices.Contains(r.kinds, kind) {
			r.kinds = append(r.kinds, kind)
		}
	})
}

// Begin is Report for a call that makes a change. Until it has reported, its
// effect is Unknown, since the callback may return without waiting for it.
func Begin(ctx context.Context) (report func(Result)) {
	update(ctx, func(r *record) { r.running++ })
	return func(result Result) {
		Report(ctx, result)
		update(ctx, func(r *record) { r.running-- })
	}
}

// sum returns the effect of all the inner calls.
func (r *record) sum() Result {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.running > 0 {
		return Result{Effect: Unknown}
	}
	return Result{Effect: r.effect, Unclear: r.unclear}
}

// requestsSeen counts a request that is still under way as Unknown.
func (r *record) requestsSeen() []Result {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Concat(r.requests, slices.Repeat([]Result{{Effect: Unknown}}, r.sending))
}

// mayHaveReturned reports whether err looks like the error of an inner call, wrapped or flattened.
func (r *record) mayHaveReturned(err error) bool {
	r.mu.Lock()
	kinds := r.kinds // only ever appended to
	r.mu.Unlock()
	return len(kinds) > 0 && isOurs(err) && slices.Contains(kinds, classify.Of(err).Kind)
}

// WatchChanges returns ctx for a callback, and what tells whether a Run, DoVerified or batch is under way in it.
func WatchChanges(ctx context.Context) (_ context.Context, isChanging func() bool) {
	if recordOf(ctx) == intercepted { // it is a poll of our own
		return ctx, func() bool { return false }
	}
	ctx, r := withRecord(ctx, Caller{})
	return ctx, func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.running > 0
	}
}
