package keyedmutex_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/progress"
)

// After every step of a random script, each request must stand as it does in
// the model. That covers exclusion, order, the exact end of cool-downs and
// timeouts, and that every cycle of waits is reported and nothing else is.
func TestMutexBehavesAsItsModel(t *testing.T) {
	for _, tc := range []struct {
		name    string
		backend bool
		actions []propAction
	}{
		{"every feature", false, propEveryAction},
		{"every feature, with a back end", true, propEveryAction},
		{"deep nesting", false, []propAction{propAsk, propAsk, propNest, propNest, propNest, propUnlock}},
		{"long queues", false, []propAction{propAsk, propAsk, propAsk, propUnlock, propUnlock, propCancel, propSleep}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			seen := map[string]bool{}
			propCheck(t, func(rt *rapid.T) {
				script := rapid.SliceOfN(rapid.SliceOfN(propSteps(tc.actions), 1, 10), 4, 6).Draw(rt, "script")
				if err := propPlay(t, tc.backend, slices.Concat(script...), seen); err != nil {
					rt.Fatal(err)
				}
			})
			want := []modelStatus{modelWaiting, modelHeld, modelUnlocked, modelLocked, modelCancelled, modelTimedOut}
			if slices.Contains(tc.actions, propNest) {
				want = append(want, modelDeadlock, propCycle)
			}
			for _, status := range want {
				assert.True(t, seen[string(status)] || t.Failed(), "no script had a request that was %s", status)
			}
		})
	}
}

// propCheck runs 300 cases from a fixed seed, unless rapid's flags say otherwise.
func propCheck(t *testing.T, property func(*rapid.T)) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			require.NoError(t, f.Value.Set(value))
			defer f.Value.Set(f.DefValue) //nolint:errcheck // A flag takes its own default.
		}
	}
	rapid.Check(t, property)
}

type propAction string

const (
	propAsk         propAction = "ask"
	propNest        propAction = "ask, with the context of a grant"
	propUnlock      propAction = "Unlock"
	propUnlockAfter propAction = "UnlockAfter"
	propUnlockAgain propAction = "unlock again"
	propCancel      propAction = "cancel"
	propSleep       propAction = "sleep"
)

var propEveryAction = []propAction{propAsk, propAsk, propAsk, propNest, propNest, propUnlock, propUnlock, propUnlockAfter, propUnlockAgain, propCancel, propSleep}

// propCycle is a deadlock that is more than a grant asking again for its own key.
const propCycle modelStatus = "in a cycle"

// propTick is the model's step. Scripts act on whole seconds and timeouts fall between them.
const propTick = time.Second / 2

type propStep struct {
	Action                propAction
	Whom                  int // picks one of the requests that Action suits
	Request               keyedmutex.Request
	Detached, Observed    bool
	NeverEnds, NoChildren bool // the context has no Done channel; the grant's is never asked for
}

func propSteps(actions []propAction) *rapid.Generator[propStep] {
	key := rapid.SampledFrom(strings.Split(modelKeys, ""))
	rarely := rapid.SampledFrom([]bool{false, false, false, false, true})
	return rapid.Custom(func(t *rapid.T) propStep {
		s := propStep{Action: rapid.SampledFrom(actions).Draw(t, "action"), Whom: rapid.IntRange(0, 11).Draw(t, "whom")}
		s.Request.Cooldown = rapid.SampledFrom([]time.Duration{0, 0, 0, time.Second, 2 * time.Second, 3 * time.Second}).Draw(t, "cool-down")
		if s.Action != propAsk && s.Action != propNest {
			return s
		}
		for range rapid.SampledFrom([]int{1, 1, 1, 2, 2, 3}).Draw(t, "keys") {
			list := &s.Request.Keys
			if rapid.Bool().Draw(t, "shared") {
				list = &s.Request.SharedKeys
			}
			*list = append(*list, key.Draw(t, "key"))
		}
		s.Request.QueueTimeout = rapid.SampledFrom([]time.Duration{0, 0, 0, 0, propTick, 3 * propTick}).Draw(t, "timeout")
		s.Request.Try, s.Detached, s.Observed = rarely.Draw(t, "try"), rarely.Draw(t, "detached"), rarely.Draw(t, "observed")
		s.NeverEnds, s.NoChildren = rarely.Draw(t, "never ends"), rarely.Draw(t, "no children")
		return s
	})
}

// A propCall is one real request. Its goroutine sets held and err, and then done.
type propCall struct {
	propStep
	cancel   context.CancelFunc // nil if NeverEnds
	held     keyedmutex.Held
	err      error
	done     atomic.Bool
	unlocked bool
}

func (c *propCall) status() modelStatus {
	switch {
	case !c.done.Load():
		return modelWaiting
	case c.unlocked:
		return modelUnlocked
	case c.err == nil:
		return modelHeld
	case errors.Is(c.err, keyedmutex.ErrDeadlock):
		return modelDeadlock
	case errors.Is(c.err, context.Canceled):
		return modelCancelled
	case errors.Is(c.err, keyedmutex.ErrLocked) && errors.Is(c.err, context.DeadlineExceeded):
		return modelTimedOut
	case errors.Is(c.err, keyedmutex.ErrLocked):
		return modelLocked
	}
	return modelStatus(c.err.Error())
}

// A propRun plays one script on a Mutex and on the model, side by side.
type propRun struct {
	mutex  keyedmutex.Mutex
	calls  []*propCall
	states []modelState // those that agree with all that was seen
	seen   map[string]bool
	log    []string
	err    error
}

func propPlay(t *testing.T, backend bool, script []propStep, seen map[string]bool) (err error) {
	r := &propRun{states: []modelState{{}}, seen: seen}
	var leases propBackend
	if backend {
		r.mutex.Backend = &leases
	}
	defer func() {
		if blocked := recover(); r.err == nil && blocked != nil { // synctest panics if a goroutine remains
			r.err = fmt.Errorf("%v", blocked)
		}
		if n := leases.held.Load(); r.err == nil && n != 0 {
			r.err = fmt.Errorf("%d leases were not released", n)
		}
		if r.err != nil {
			err = fmt.Errorf("%s\n%w", strings.Join(r.log, "\n"), r.err)
		}
	}()
	synctest.Test(t, func(*testing.T) {
		for i := 0; i < len(script) && r.err == nil; i++ {
			r.play(script[i])
		}
		// With nothing cancelled, everyone who waits must be served in the end.
		for r.err == nil && len(r.among(modelHeld, modelWaiting)) > 0 {
			if r.play(propStep{Action: propUnlock}); len(r.among(modelHeld)) == 0 {
				r.play(propStep{Action: propSleep})
			}
		}
	})
	return nil
}

func (r *propRun) among(statuses ...modelStatus) (calls []int) {
	for i, c := range r.calls {
		if slices.Contains(statuses, c.status()) {
			calls = append(calls, i)
		}
	}
	return calls
}

func (r *propRun) play(s propStep) {
	one := func(calls []int, act func(i int, c *propCall)) {
		if len(calls) > 0 {
			i := calls[s.Whom%len(calls)]
			r.log = append(r.log, fmt.Sprintf("#%d: %s", i, s.Action))
			act(i, r.calls[i])
		}
	}
	switch s.Action {
	case propAsk:
		r.ask(context.Background(), -1, s)
	case propNest:
		parents := slices.DeleteFunc(r.among(modelHeld), func(i int) bool { return r.calls[i].NoChildren })
		one(parents, func(i int, c *propCall) { r.ask(c.held.Context(), i, s) })
	case propUnlock:
		one(r.among(modelHeld), func(i int, c *propCall) {
			c.held.Unlock()
			c.unlocked = true
			r.expect(func(m *modelState) { m.unlock(i, c.Request.Cooldown) })
		})
	case propUnlockAfter, propUnlockAgain:
		suits := map[propAction]modelStatus{propUnlockAfter: modelHeld, propUnlockAgain: modelUnlocked}
		one(r.among(suits[s.Action]), func(i int, c *propCall) {
			r.log = append(r.log, fmt.Sprintf("  with a cool-down of %v", s.Request.Cooldown))
			c.held.UnlockAfter(s.Request.Cooldown)
			c.unlocked = true
			r.expect(func(m *modelState) { m.unlock(i, s.Request.Cooldown) })
		})
	case propCancel:
		calls := slices.DeleteFunc(r.among(modelWaiting, modelHeld), func(i int) bool { return r.calls[i].NeverEnds })
		one(calls, func(i int, c *propCall) {
			c.cancel()
			r.expect(func(m *modelState) { m.end(i, false) })
		})
	case propSleep:
		r.log = append(r.log, "a second passes")
		for range time.Second / propTick {
			time.Sleep(propTick)
			r.expect(func(m *modelState) { m.tick(propTick) })
		}
	}
}

func (r *propRun) ask(ctx context.Context, parent int, s propStep) {
	c := &propCall{propStep: s}
	r.log = append(r.log, fmt.Sprintf("#%d asks: %+v, detached %v", len(r.calls), s.Request, s.Detached))
	r.calls = append(r.calls, c)
	if s.Detached {
		ctx = context.WithoutCancel(ctx)
	}
	if !s.NeverEnds {
		ctx, c.cancel = context.WithCancel(ctx)
	}
	if s.Observed {
		ctx = progress.WithObserver(ctx, func(context.Context, progress.Event) {})
	}
	go func() {
		c.held, c.err = r.mutex.Acquire(ctx, s.Request)
		c.done.Store(true)
	}()

	want := modelRequest{parent: parent, detached: s.Detached, try: s.Request.Try}
	if s.Request.QueueTimeout > 0 {
		want.deadline = r.states[0].now + s.Request.QueueTimeout
	}
	for k, key := range strings.Split(modelKeys, "") {
		if alone := slices.Contains(s.Request.Keys, key); alone || slices.Contains(s.Request.SharedKeys, key) {
			want.claims = append(want.claims, modelClaim{k, !alone})
		}
	}
	r.expect(func(m *modelState) { m.ask(want) })
}

// expect makes the change to the model, lets both come to rest, and compares them.
func (r *propRun) expect(change func(*modelState)) {
	synctest.Wait()
	if r.err != nil {
		return
	}
	for i := range r.states {
		change(&r.states[i])
	}
	got := r.outcomes()
	var allowed [][]string
	r.states = slices.DeleteFunc(modelSettle(r.states), func(m modelState) bool {
		allowed = append(allowed, m.outcomes())
		return !slices.Equal(m.outcomes(), got)
	})
	if len(r.states) == 0 {
		r.err = fmt.Errorf("the requests stand at\n  %q\nand the model allows only\n  %q", got, allowed)
		return
	}
	for _, i := range r.among(modelHeld, modelUnlocked) {
		if c, want := r.calls[i], r.states[0].requests[i].ended; !c.NoChildren && (c.held.Context().Err() != nil) != want {
			r.err = fmt.Errorf("whether the context of #%d has ended is %v, and in the model %v", i, !want, want)
		}
	}
}

func (r *propRun) outcomes() []string {
	got := make([]string, len(r.calls))
	for i, c := range r.calls {
		status, key := c.status(), ""
		if failed := (*keyedmutex.Error)(nil); status != modelWaiting && errors.As(c.err, &failed) {
			key = failed.Key
		}
		if status == modelDeadlock && !r.seen[string(propCycle)] {
			r.seen[string(propCycle)] = strings.Contains(c.err.Error(), "which waits for")
		}
		got[i], r.seen[string(status)] = modelOutcome(status, key), true
	}
	return got
}

// propBackend is a lock service that no other process uses, so it grants every claim.
type propBackend struct{ held atomic.Int64 }

func (b *propBackend) Acquire(context.Context, keyedmutex.Claim) (keyedmutex.Lease, error) {
	b.held.Add(1)
	return b, nil
}

func (b *propBackend) Lost() <-chan struct{} { return nil }

func (b *propBackend) Release(context.Context, keyedmutex.ReleaseOptions) error {
	b.held.Add(-1)
	return nil
}
