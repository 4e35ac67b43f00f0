package batch

import (
	"context"
	"slices"
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/ctxkey"
	"github.com/cloudmut/cloudmut/internal/fault"
)

// A call is one caller's request.
type call[Req, Res any] struct {
	ctx      context.Context
	req      Req
	arrived  time.Time
	answered chan struct{}

	stage  stage
	gone   bool // its caller has left, at stage
	result Result[Res]
	fault  *fault.Fault
}

type stage int

const (
	queued stage = iota
	taken        // part of a batch, but not of an Apply that is under way
	sent
	done
)

// A line is the calls that wait for one key. It exists, and has a goroutine,
// for as long as it has a call or a batch is under way.
type line[Req, Res any] struct {
	*Batcher[Req, Res]
	key string

	queue   []*call[Req, Res] // in order. It may have calls that are gone
	waiting int               // those that are not
	giveUp  func()            // ends the wait for the key, if that is under way
	full    chan struct{}     // signalled when MaxSize calls are waiting
}

func (b *Batcher[Req, Res]) enqueue(key string, c *call[Req, Res]) *line[Req, Res] {
	b.mu.Lock()
	defer b.mu.Unlock()
	l := b.lines.Get(key)
	if l == nil {
		l = &line[Req, Res]{Batcher: b, key: key, full: make(chan struct{}, 1)}
		b.lines.Set(key, l)
		go l.serve()
	}
	l.queue = append(l.queue, c)
	l.waiting++
	l.signalIfFull()
	return l
}

func (l *line[Req, Res]) signalIfFull() {
	if l.MaxSize > 0 && l.waiting >= l.MaxSize {
		select {
		case l.full <- struct{}{}:
		default:
		}
	}
}

// leave withdraws c, and returns how far it had got.
func (l *line[Req, Res]) leave(c *call[Req, Res]) stage {
	l.mu.Lock()
	defer l.mu.Unlock()
	if c.gone {
		return c.stage
	}
	c.gone = true
	if c.stage == queued {
		if l.waiting--; l.waiting == 0 && l.giveUp != nil {
			l.giveUp()
		}
		if len(l.queue) > 2*l.waiting {
			l.queue = slices.DeleteFunc(l.queue, func(c *call[Req, Res]) bool { return c.gone })
		}
	}
	return c.stage
}

func (l *line[Req, Res]) serve() {
	for r := l.nextRound(); r != nil; r = l.nextRound() {
		r.run()
	}
}

// nextRound begins a round for the first waiting call, or else closes the line.
func (l *line[Req, Res]) nextRound() *round[Req, Res] {
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.IndexFunc(l.queue, func(c *call[Req, Res]) bool { return !c.gone })
	if i < 0 {
		l.lines.Delete(l.key)
		return nil
	}
	select {
	case <-l.full:
	default:
	}
	l.signalIfFull()
	first := l.queue[i]
	r := &round[Req, Res]{line: l, opened: first.arrived}
	r.ctx, r.cancel = context.WithCancel(context.WithValue(clock.Detach(first.ctx), ctxkey.Subject{}, l.key))
	l.giveUp = r.cancel
	return r
}

// take removes the round's calls from the queue: none, if the callers that it was begun for have all left.
func (r *round[Req, Res]) take(limit int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.giveUp = nil
	for len(r.queue) > 0 && r.ctx.Err() == nil && (limit == 0 || len(r.calls) < limit) {
		c := r.queue[0]
		r.queue[0], r.queue = nil, r.queue[1:]
		if !c.gone {
			c.stage, r.calls = taken, append(r.calls, c)
			r.waiting--
		}
	}
}
