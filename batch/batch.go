// Package batch sends the changes that queue up for one parent as one call, so
// that N changes take about as long as one.
//
// It is group commit: a [Batcher] locks the key, and only then takes all that
// has queued. Nobody waits for a window to close, and the slower the cloud is,
// the larger the batches are. Choose it where the API takes a list, or where
// each change rewrites one document. Otherwise use cloudmut.Run.
package batch

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/hold"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/slim"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/progress"
)

// A Result is the answer to one request. The zero value is success.
type Result[Res any] struct {
	Value Res
	Err   error
}

// A Batcher merges the requests for each key. Only Apply is required. Set the
// fields before first use, and do not copy a Batcher after it.
type Batcher[Req, Res any] struct {
	// Apply makes the changes, while key is held. It returns a Result for each
	// request, in order, or nil if all succeeded and there are no values. A
	// Result's error goes to its caller alone, and is judged as Apply's would be.
	//
	// Apply's own error is for the whole batch. If it made some of the changes
	// first, return their Results with the error, or make each with cloudmut.Run:
	// the batch is then not sent again. docs/reference/steps.md has the table.
	//
	// Apply is not retried: for that, call cloudmut.Run in it, with no Keys. Its
	// context has the values of the first caller's, but not its cancellation,
	// its locks or its retryable.Token.
	Apply func(ctx context.Context, key string, reqs []Req) ([]Result[Res], error)

	Locks    *keyedmutex.Mutex // nil: keyedmutex.Default()
	Linger   time.Duration     // how long a first request waits for others. 0: not at all
	MaxSize  int               // requests in one Apply. 0: no limit
	Cooldown time.Duration     // how long to send nothing after an Apply that the service did not refuse. 0: none
	Timeout  time.Duration     // for one Apply. 0: its callers' latest deadline, or an hour
	Rules    classify.Rules    // judge Apply's error, before the built-in rules

	mu     sync.Mutex // guards queues, and every queue and call
	queues slim.Map[string, *queue[Req, Res]]
}

// Do queues req for key, and returns its own result.
//
// If ctx ends before dispatch, req is not sent and the error is a *keyedmutex.Error.
// If it ends after dispatch, the error is Ambiguous and the batch goes on.
// A caller that holds key gets keyedmutex.ErrDeadlock.
//
// A batch that is refused for what is in it is halved and sent again, in order
// and with the key still held, until each bad request is alone. Any other failure
// goes to all its callers, and so does a panic in Apply. docs/reference/steps.md has the table.
func (b *Batcher[Req, Res]) Do(ctx context.Context, key string, req Req) (Res, error) {
	if err := b.validate(key); err != nil {
		var zero Res
		return zero, outcome.WithEffect(err, outcome.NotSent)
	}
	report := outcome.Begin(ctx)
	value, result := b.queueAndWait(ctx, key, req)
	report(result)
	if result.Err != nil {
		err := outcome.WithContextError(ctx, result.ToError()) // Apply's deadline may have been this caller's
		return value, outcome.WithEffect(err, result.Effect)
	}
	return value, nil
}

func (b *Batcher[Req, Res]) queueAndWait(ctx context.Context, key string, req Req) (Res, outcome.Result) {
	var zero Res
	if err := b.admit(ctx, key); err != nil {
		return zero, outcome.New(outcome.NotSent, &keyedmutex.Error{Key: key, Err: err})
	}
	c := &call[Req, Res]{ctx: ctx, req: req, arrived: time.Now(), answered: make(chan struct{})}
	q := b.enqueue(key, c)
	defer q.leave(c) // for an observer's panic

	clock.Receive(ctx, progress.Event{Kind: progress.Waiting, Key: key, State: "for its batch"}, c.answered)
	switch q.leave(c) {
	case queued, taken:
		return zero, outcome.New(outcome.NotSent, &keyedmutex.Error{Key: key, Waited: time.Since(c.arrived), Err: clock.Err(ctx)})
	case sent:
		err := fmt.Errorf("left the batch for %s, which was sent and goes on: %w", tag.Quote(key), clock.Err(ctx))
		return zero, outcome.Result{Effect: outcome.Unknown, Err: err}
	}
	c.panicked.Repanic()
	return c.value, c.result
}

func (b *Batcher[Req, Res]) validate(key string) error {
	switch {
	case b.Apply == nil:
		return tag.Misuse("batch: Batcher.Apply is nil")
	case b.MaxSize < 0:
		return tag.Misuse("batch: Batcher.MaxSize is negative")
	case b.Timeout < 0:
		return tag.Misuse("batch: Batcher.Timeout is negative")
	case key == "":
		return tag.Misuse("batch: key is empty")
	}
	return nil
}

// admit returns why ctx must not wait for key, if there is a reason.
func (b *Batcher[Req, Res]) admit(ctx context.Context, key string) error {
	if clock.Err(ctx) == nil && hold.Holds(ctx, b.Locks, key) {
		return fmt.Errorf("%w: the batch needs a key that its caller holds", keyedmutex.ErrDeadlock)
	}
	return clock.Err(ctx)
}
