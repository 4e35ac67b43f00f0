package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/batch"
	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/throttle"
)

// A program is callers who each take some steps, in two processes.
type program struct {
	Subject
	world
	timeout   time.Duration // the clients'
	throttles bool
	callers   []caller
}

type caller struct {
	process int
	steps   []step
}

// A form is a way to write one step.
type form int

const (
	plain     form = iota
	ownLoop        // it is sent again, by the caller, after Busy
	writeBack      // read, add an item and write, all again after Busy
	beginMany      // begin three, and then wait for them
	inRun
	inBatch
	forms
)

type step struct {
	form
	Change
	after    time.Duration // the last step
	deadline time.Duration // 0: none
	process  int
	ownKey   bool // a Run holds a key of its own
}

func newProgram(seed uint64, s Subject) *program {
	random := rand.New(rand.NewPCG(seed, 0))
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	upTo := func(d time.Duration) time.Duration {
		return time.Duration(1+random.Int64N(d.Milliseconds())) * time.Millisecond
	}
	sometimes := func(n int, d time.Duration) time.Duration {
		if !oneIn(n) {
			return 0
		}
		return upTo(d)
	}
	p := &program{Subject: s, throttles: oneIn(4), world: world{
		Seed: seed, Latency: 2 * upTo(100*time.Millisecond), Operation: upTo(time.Duration([]int{3, 3, 10, 25}[random.IntN(4)]) * time.Second),
		Operations: s.Operations, FailsLate: oneIn(2) && s.MayFailLate, ShowsEarly: oneIn(2), Faults: oneIn(2),
		Throttled: sometimes(5, 20*time.Second), Occupied: sometimes(4, 2*time.Minute),
	}}
	if timeout := sometimes(4, time.Minute); timeout > 0 {
		p.timeout = 5*time.Second + timeout
	}
	parents := [][]string{{Listed}, {Unlisted}, {Free}, {Listed, Unlisted, Free}}[random.IntN(4)]
	if oneIn(10) {
		parents = append(slices.Repeat(parents, 3), Stuck)
	}
	favourite, spread := form(random.IntN(int(forms))), []time.Duration{time.Millisecond, 5 * time.Second, 5 * time.Minute}[random.IntN(3)]
	for i := range 1 + random.IntN(8) {
		c := caller{}
		if oneIn(5) {
			c.process = 1
		}
		for j := range 1 + random.IntN(3) {
			id := fmt.Sprintf("c%ds%d", i, j)
			st := step{form: favourite, process: c.process, after: upTo(spread), ownKey: oneIn(2), Change: Change{ID: id, Resource: Resource{parents[random.IntN(len(parents))], id}}}
			if oneIn(2) {
				st.form = form(random.IntN(int(forms)))
			}
			if deadline := sometimes(4, 90*time.Second); deadline > 0 {
				st.deadline = 2*time.Second + deadline
			}
			switch {
			case st.form == writeBack && !oneIn(3):
				st.Name = "list"
			case st.form == writeBack:
				st.Name = fmt.Sprint("own", i)
			case oneIn(3):
				st.Action = true
			case oneIn(4):
				st.Name = "common"
			}
			c.steps = append(c.steps, st)
		}
		p.callers = append(p.callers, c)
	}
	return p
}

// A process is one run's client, and what its callers share.
type process struct {
	*history
	Client
	locks   *keyedmutex.Mutex
	batcher *batch.Batcher[step, bool]
}

// run must be called in a bubble.
func (p *program) run(intercepted bool) *history {
	h := &history{Service: newService(p.world)}
	var processes [2]*process
	for i := range processes {
		o := Options{Intercepted: intercepted, Locks: new(keyedmutex.Mutex), Timeout: p.timeout}
		if p.throttles {
			o.Throttles = new(throttle.Set)
		}
		processes[i] = &process{history: h, Client: p.Connect(h.Service, o), locks: o.Locks}
		processes[i].batcher = &batch.Batcher[step, bool]{Locks: o.Locks, Apply: processes[i].applyBatch}
	}
	var wg sync.WaitGroup
	for _, c := range p.callers {
		wg.Go(func() {
			for _, st := range c.steps {
				time.Sleep(st.after)
				processes[c.process].take(st)
			}
		})
	}
	wg.Wait()
	time.Sleep(24 * time.Hour) // for the batches and operations that their callers have left
	_, _, _ = h.Read(context.Background(), Resource{})
	return h
}

// ownTries bounds a caller's own loop.
const ownTries = 6

func (p *process) take(st step) {
	ctx := context.Background()
	if d := cmp.Or(st.deadline, p.Deadline); d > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, d)
		defer cancel()
	}
	switch st.form {
	case ownLoop, writeBack:
		for try := range ownTries {
			if err := p.tryOnce(ctx, st, try); !p.IsBusy(err) || st.Parent == Stuck {
				break
			}
			time.Sleep(3 * time.Second)
		}
	case beginMany:
		var awaits []func() error
		for i := range 3 {
			part := st
			part.ID, part.Name = fmt.Sprint(st.ID, "p", i), fmt.Sprint(st.Name, "p", i)
			awaits = append(awaits, p.begin(ctx, part))
		}
		for _, await := range awaits {
			_ = await() // the history has it
		}
	case inRun:
		tries := 0
		m := cloudmut.Mutation{Locks: p.locks, Timeout: 20 * time.Minute, Apply: func(ctx context.Context) error {
			tries++
			return p.tryOnce(ctx, st, tries)
		}}
		if st.ownKey {
			m.Keys = []string{"key of " + st.Parent}
		}
		p.noteStep(st, cloudmut.Run(ctx, m))
	case inBatch:
		_, err := p.batcher.Do(ctx, "batch of "+st.Parent, st)
		p.noteStep(st, err)
	default:
		_ = p.begin(ctx, st)() // the history has it
	}
}

// tryOnce makes one of the tries of a step. Each is a call of its own.
func (p *process) tryOnce(ctx context.Context, st step, try int) error {
	st.ID = fmt.Sprint(st.ID, "t", try)
	if st.form == writeBack {
		d, err := p.Read(ctx, st.Resource)
		if err != nil {
			return err
		}
		time.Sleep(time.Duration(1+p.hash("think"+st.ID)%500) * time.Millisecond)
		st.Document = Document{append(d.Items, st.ID), d.Version}
	}
	return p.begin(ctx, st)()
}

// applyBatch makes a call for each request, and stops at the first error.
func (p *process) applyBatch(ctx context.Context, _ string, steps []step) ([]batch.Result[bool], error) {
	for _, st := range steps {
		if err := p.begin(ctx, st)(); err != nil {
			return nil, err
		}
		if p.hash("bad"+st.ID)%8 == 0 {
			return nil, classify.Mark(errors.New("the next request is not valid"), classify.Verdict{Kind: classify.Invalid})
		}
	}
	return nil, nil
}

// begin is one call of the client. It returns what waits for its end.
func (p *process) begin(ctx context.Context, st step) (await func() error) {
	c := call{step: st, issued: time.Since(p.began), until: math.MaxInt64 / 2}
	if deadline, ok := ctx.Deadline(); ok {
		c.until = deadline.Sub(p.began)
	}
	poll, err := p.Begin(ctx, st.Change)
	c.answered = time.Since(p.began)
	return func() error {
		if err == nil && poll != nil {
			err = poll(ctx)
		}
		c.ended, c.err, c.busy = time.Since(p.began), err, p.IsBusy(err)
		p.noteCall(c)
		return err
	}
}
