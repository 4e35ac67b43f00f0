package batch

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/hold"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/panics"
	"github.com/cloudmut/cloudmut/keyedmutex"
)

// A round is one hold of a queue's key, and the batch that is sent under it.
type round[Req, Res any] struct {
	*queue[Req, Res]
	ctx    context.Context
	cancel context.CancelFunc
	opened time.Time // when its first call arrived

	bodies   outcome.Bodies
	calls    []*call[Req, Res]
	toNotify []*call[Req, Res] // they have their results, and are woken once the key is free or the round goes on
}

func (r *round[Req, Res]) run() {
	defer r.cancel()
	if f := panics.Catch(r.lockAndSend); f != nil {
		r.passOnPanic(f)
	}
	r.notify()
}

func (r *round[Req, Res]) lockAndSend() {
	r.linger()
	key, err := hold.Acquire(r.ctx, r.Locks, keyedmutex.Request{Keys: []string{r.key}, Cooldown: r.Cooldown})
	if err != nil {
		r.take(0)
		r.fail(r.calls, outcome.New(outcome.NotSent, err))
		return
	}
	defer key.Release()
	r.take(r.MaxSize)
	r.send(key, r.calls, true)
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

// send applies part and, if it fails for what is in it, each of its halves. last says that no other part follows.
func (r *round[Req, Res]) send(key *hold.Hold, part []*call[Req, Res], last bool) {
	if part = r.advance(part, taken); len(part) == 0 {
		return
	}
	r.notify()
	ctx := key.Context()
	key.CoolDown(ctx)
	if part = r.advance(part, sent); len(part) == 0 {
		return
	}

	var answers []Result[Res]
	result := key.Send(ctx, func() (result outcome.Result) {
		answers, result = r.apply(ctx, part)
		return result
	})
	splits := func() bool {
		return answers == nil && len(part) > 1 && result.NotMade() && slices.Contains(kindsThatSplit, result.Judged.Kind)
	}
	if last && !splits() {
		key.Release() // which may find that the lease was lost
	}
	if result = key.CheckLease(result); errors.Is(result.Err, keyedmutex.ErrLost) {
		answers = nil
	}
	switch {
	case answers != nil:
		r.answerEach(part, answers, result.WithoutExistence())
	case len(part) == 1:
		r.fail(part, result)
	case splits():
		part = r.advance(part, taken)
		r.send(key, part[:len(part)/2], false)
		r.send(key, part[len(part)/2:], last)
	default:
		r.fail(part, result.WithoutExistence())
	}
}

// kindsThatSplit is the kinds of error that one request can cause for its whole batch.
var kindsThatSplit = []classify.Kind{
	classify.Invalid, classify.NotFound, classify.Exists, classify.Denied, classify.Quota, classify.Propagating,
}
