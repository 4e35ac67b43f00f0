package batch_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/batch"
	"github.com/cloudmut/cloudmut/classify"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/progress"
	"github.com/cloudmut/cloudmut/waiter"
)

type results = []batch.Result[string]

// A parent takes 10 s to make a list of changes, and refuses one with a capital letter at once.
type parent struct {
	batch.Batcher[string, string]
	refusal error

	mu    sync.Mutex // guards calls
	calls []string
}

func newParent() *parent {
	p, began := &parent{refusal: kit.ErrInvalid}, time.Now()
	p.Locks = new(keyedmutex.Mutex)
	p.Apply = func(ctx context.Context, _ string, reqs []string) (results, error) {
		all := strings.Join(reqs, "")
		p.mu.Lock()
		p.calls = append(p.calls, fmt.Sprintf("%s@%v", all, time.Since(began).Seconds()))
		p.mu.Unlock()
		if all != strings.ToLower(all) {
			return nil, p.refusal
		}
		var answers results
		for _, req := range reqs {
			answers = append(answers, batch.Result[string]{Value: "made " + req})
		}
		return answers, kit.Sleep(ctx, 10*time.Second)
	}
	return p
}

func (p *parent) seen() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return strings.Join(p.calls, " ")
}

// ask queues each letter in turn, and returns what waits for their errors.
func (p *parent) ask(ctx context.Context, t *testing.T, letters string) func() []error {
	var waits []func() error
	for _, req := range strings.Split(letters, "") {
		waits = append(waits, kit.Go(func() error {
			got, err := p.Do(ctx, "k", req)
			if err == nil {
				assert.Equal(t, "made "+req, got)
			}
			return err
		}))
	}
	return func() (errs []error) {
		for _, wait := range waits {
			errs = append(errs, wait())
		}
		return errs
	}
}

func TestWhatQueuedGoesOutAsOneInOrder(t *testing.T) {
	for want, set := range map[string]func(*parent){
		"a@0 bcde@10":     func(*parent) {},
		"a@0 bcde@70":     func(p *parent) { p.Cooldown = time.Minute },
		"abcde@1":         func(p *parent) { p.Linger = time.Second },
		"a@0 bc@10 de@20": func(p *parent) { p.MaxSize = 2 },
		"ab@0 cd@10 e@60": func(p *parent) { p.MaxSize, p.Linger = 2, time.Minute },
		"abcde@5":         func(p *parent) { held, _ := p.Locks.Lock(context.Background(), "k"); held.UnlockAfter(5 * time.Second) },
	} {
		kit.Bubble(t, want, func(t *testing.T) {
			p := newParent()
			set(p)
			assert.NoError(t, errors.Join(p.ask(t.Context(), t, "abcde")()...))
			assert.Equal(t, want, p.seen())
			assert.Equal(t, p.Cooldown, kit.ClosedFor(t, p.Locks, "k"))
		})
	}
}

func TestKeysDoNotWaitForEachOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newParent()
		first := p.ask(t.Context(), t, "a")
		_, err := p.Do(t.Context(), "other", "b")
		assert.NoError(t, errors.Join(err, first()[0]))
		assert.Equal(t, "a@0 b@0", p.seen())
	})
}

func TestRefusedBatchIsHalvedUntilEachBadRequestIsAlone(t *testing.T) {
	for _, refusal := range []error{kit.ErrInvalid, kit.ErrNotFound, kit.ErrExists, kit.ErrDenied, kit.ErrQuota} {
		synctest.Test(t, func(t *testing.T) {
			p := newParent()
			p.refusal, p.Linger, p.Cooldown = refusal, time.Second, time.Minute
			wait := p.ask(t.Context(), t, "abCdeF")
			time.Sleep(2 * time.Second)
			assert.Equal(t, 279*time.Second, kit.ClosedFor(t, p.Locks, "k"), "one hold, and no cool-down after the last refusal")
			assertErrors(t, []error{nil, nil, refusal, nil, nil, refusal}, wait())
			assert.Equal(t, "abCdeF@1 abC@1 a@1 bC@71 b@71 C@141 deF@141 d@141 eF@211 e@211 F@281", p.seen())
		})
	}
}

func TestNoOtherFailureIsSplit(t *testing.T) {
	type v = classify.Verdict
	for name, c := range map[string]struct {
		err   error
		want  v
		cools bool
	}{
		"throttled":          {kit.ErrThrottled, v{Kind: classify.Throttled}, false},
		"lost answer":        {kit.ErrLostAnswer, v{Kind: classify.Transient, Ambiguous: true}, true},
		"not understood":     {kit.ErrUnknown, v{Ambiguous: true}, true},
		"invalid, but final": {kit.With(v{Kind: classify.Invalid, Final: true}), v{Kind: classify.Invalid, Final: true}, true},
		"whose NotFound?":    {kit.With(v{Kind: classify.NotFound, Ambiguous: true}), v{Ambiguous: true}, true},
	} {
		kit.Bubble(t, name, func(t *testing.T) {
			p := newParent()
			p.refusal, p.Linger, p.Cooldown = c.err, time.Second, time.Minute
			for _, err := range p.ask(t.Context(), t, "aB")() {
				assert.ErrorIs(t, err, c.err)
				kit.AssertVerdict(t, c.want, err)
			}
			assert.Equal(t, "aB@1", p.seen())
			assert.Equal(t, c.cools, kit.ClosedFor(t, p.Locks, "k") > 0)
		})
	}
}

func TestRulesDecideWhatIsSplit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newParent()
		p.refusal, p.Linger, p.Rules = kit.ErrUnknown, time.Second, classify.Rules{{Message: "odd", Kind: classify.Invalid}}
		errs := p.ask(t.Context(), t, "aB")()
		assert.NoError(t, errs[0])
		kit.AssertVerdict(t, classify.Verdict{Kind: classify.Invalid}, errs[1])
	})
}

func TestOperationThatRanAndFailedIsCooledDownAfter(t *testing.T) {
	fail := func(err error) func(context.Context) error {
		return func(ctx context.Context) error {
			return waiter.Until(ctx, waiter.Options{}, func(context.Context) (bool, error) { return true, err })
		}
	}
	for name, apply := range map[string]func(context.Context) error{
		"by a waiter": fail(kit.ErrInvalid),
		"by Run, before a refusal": func(ctx context.Context) error {
			return cloudmut.Run(ctx, cloudmut.Mutation{Apply: kit.NewScript(nil, kit.ErrInvalid).Call, Await: fail(kit.ErrBusy)})
		},
	} {
		kit.Bubble(t, name, func(t *testing.T) {
			p := newParent()
			p.Cooldown = time.Minute
			p.Apply = func(ctx context.Context, _ string, _ []string) (results, error) { return nil, apply(ctx) }
			kit.AssertVerdict(t, classify.Verdict{Kind: classify.Invalid}, p.ask(t.Context(), t, "a")()[0])
			assert.Equal(t, time.Minute, kit.ClosedFor(t, p.Locks, "k"))
		})
	}
}

func TestResults(t *testing.T) {
	answer := func(t *testing.T, given results) (string, error) {
		b := batch.Batcher[string, string]{Apply: func(context.Context, string, []string) (results, error) { return given, nil }}
		return b.Do(t.Context(), t.Name(), "a")
	}
	got, err := answer(t, nil)
	assert.NoError(t, err)
	assert.Empty(t, got)
	_, err = answer(t, results{{Err: kit.ErrExists}})
	assert.ErrorIs(t, err, kit.ErrExists)
	_, err = answer(t, results{{Err: kit.ErrUnknown}})
	assert.ErrorIs(t, err, kit.ErrUnknown)
	kit.AssertVerdict(t, classify.Verdict{Ambiguous: true}, err)
	for _, wrong := range []results{{}, {{}, {}}} {
		_, err = answer(t, wrong)
		assert.ErrorContains(t, err, fmt.Sprintf("%d results for 1 requests", len(wrong)))
		kit.AssertVerdict(t, classify.Verdict{Ambiguous: true}, err)
	}
}

func TestBatchThatStoppedPartWayIsNotSentAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, applies := newParent(), 0
		p.Linger = time.Second
		p.Apply = func(context.Context, string, []string) (results, error) {
			applies++
			return results{{}, {Err: kit.ErrExists}}, kit.ErrExists
		}
		errs := p.ask(t.Context(), t, "ab")()
		kit.AssertVerdict(t, classify.Verdict{Ambiguous: true}, errs[0])
		assert.ErrorIs(t, errs[1], kit.ErrExists)
		assert.Equal(t, 1, applies)
	})
}

func TestCallerThatLeaves(t *testing.T) {
	cause := errors.New("shutting down")
	leaves := func(t *testing.T, err error, ambiguous bool) {
		assert.ErrorIs(t, err, context.Canceled)
		assert.ErrorIs(t, err, cause)
		kit.AssertVerdict(t, classify.Verdict{Ambiguous: ambiguous}, err)
	}
	kit.Bubble(t, "before dispatch is never sent, and after it the batch goes on", func(t *testing.T) {
		p, ctx := newParent(), kit.CancelAfter(t, time.Second, cause)
		sent, b, queued, d := p.ask(ctx, t, "a"), p.ask(t.Context(), t, "b"), p.ask(ctx, t, "c"), p.ask(t.Context(), t, "d")
		leaves(t, sent()[0], true)
		leaves(t, queued()[0], false)
		leaves(t, p.ask(ctx, t, "e")()[0], false)
		assert.NoError(t, errors.Join(b()[0], d()[0]))
		assert.Equal(t, "a@0 bd@10", p.seen())
	})
	kit.Bubble(t, "between the halves is not sent again", func(t *testing.T) {
		p := newParent()
		p.Linger = time.Second
		stay, leave := p.ask(t.Context(), t, "abC"), p.ask(kit.CancelAfter(t, 5*time.Second, cause), t, "d")
		leaves(t, leave()[0], false)
		assertErrors(t, []error{nil, nil, kit.ErrInvalid}, stay())
		assert.Equal(t, "abCd@1 ab@1 C@11", p.seen())
	})
	kit.Bubble(t, "last ends the wait for the key", func(t *testing.T) {
		p := newParent()
		_, err := p.Locks.Lock(t.Context(), "k") // for good, so a goroutine left waiting fails the bubble
		require.NoError(t, err)
		leaves(t, p.ask(kit.CancelAfter(t, time.Second, cause), t, "a")()[0], false)
		assert.Empty(t, p.seen())
	})
}

func TestApplyHasTheFirstCallersValuesAndTheLatestDeadline(t *testing.T) {
	for name, c := range map[string]struct{ timeout, second, want time.Duration }{
		"the latest":       {0, 5 * time.Minute, 5*time.Minute - time.Second},
		"an hour for none": {0, 0, time.Hour},
		"Timeout":          {time.Second, 0, time.Second},
	} {
		kit.Bubble(t, name, func(t *testing.T) {
			p := newParent()
			p.Linger, p.Timeout = time.Second, c.timeout
			p.Apply = func(ctx context.Context, _ string, _ []string) (results, error) {
				deadline, _ := ctx.Deadline()
				assert.Equal(t, c.want, time.Until(deadline))
				return nil, errors.New(progress.Name(ctx))
			}
			first, cancel := context.WithTimeout(progress.WithName(t.Context(), "first"), time.Minute)
			defer cancel()
			second := t.Context()
			if c.second > 0 {
				second, cancel = context.WithTimeout(second, c.second)
				defer cancel()
			}
			p.ask(first, t, "a")
			assert.ErrorContains(t, p.ask(second, t, "b")()[0], "first")
		})
	}
}

func TestHoldingTheKeyIsADeadlockAndHoldingAnotherIsNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newParent()
		held, err := p.Locks.Lock(t.Context(), "k")
		require.NoError(t, err)
		assert.ErrorIs(t, p.ask(held.Context(), t, "a")()[0], keyedmutex.ErrDeadlock)

		p.Apply = func(ctx context.Context, key string, _ []string) (results, error) {
			_, err := p.Locks.Acquire(ctx, keyedmutex.Request{Keys: []string{"k"}, Try: true})
			assert.ErrorIs(t, err, keyedmutex.ErrLocked, "the batch does not inherit its caller's locks")
			_, err = p.Do(ctx, key, "b")
			return nil, err
		}
		_, err = p.Do(held.Context(), "other", "a")
		assert.ErrorIs(t, err, keyedmutex.ErrDeadlock)
	})
}

func TestPanicReachesEveryCallerAndFreesTheKey(t *testing.T) {
	for ending, crash := range kit.Crashes {
		kit.Bubble(t, ending, func(t *testing.T) {
			p := newParent()
			apply := p.Apply
			p.Linger, p.Cooldown = time.Second, time.Minute
			p.Apply = func(context.Context, string, []string) (results, error) { crash(); return nil, nil }
			do := func() string { return kit.Ending(func() { _, _ = p.Do(t.Context(), "k", "a") }) }
			for _, got := range []func() string{kit.Go(do), kit.Go(do)} {
				assert.Contains(t, got(), ending)
				assert.Equal(t, ending == "boom", strings.Contains(got(), "batch_test.go"), "a panic has its stack")
			}
			p.Apply = apply
			assert.NoError(t, p.ask(t.Context(), t, "b")()[0])
			assert.Equal(t, "b@61", p.seen())
		})
	}
}

func TestPanicWithNoCallerLeftIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newParent()
		p.Apply = func(context.Context, string, []string) (results, error) {
			time.Sleep(time.Minute)
			panic(kit.ErrUnknown)
		}
		ctx, events := kit.Observe(kit.CancelAfter(t, 40*time.Second, nil))
		assert.ErrorIs(t, p.ask(ctx, t, "a")()[0], context.Canceled)
		time.Sleep(time.Hour)
		assert.Equal(t, []progress.Event{
			{Kind: progress.Dispatched, Key: "k", State: "batch of 1"},
			{Kind: progress.Waiting, Key: "k", State: "for its batch", Elapsed: 30 * time.Second},
		}, events(progress.Dispatched, progress.Waiting))
		require.Len(t, events(progress.Failed), 1)
		assert.ErrorIs(t, events(progress.Failed)[0].Err, kit.ErrUnknown)
	})
}

func TestBackendFaults(t *testing.T) {
	kit.Bubble(t, "unreachable", func(t *testing.T) {
		p := newParent()
		p.Locks.Backend = &kit.Backend{Down: kit.ErrUnknown}
		assert.ErrorIs(t, p.ask(t.Context(), t, "a")()[0], kit.ErrUnknown)
		assert.Empty(t, p.seen())
	})
	kit.Bubble(t, "lease lost", func(t *testing.T) {
		p, server := newParent(), new(kit.Backend)
		p.Locks.Backend, p.Linger = server, time.Second
		time.AfterFunc(5*time.Second, func() { server.Expire("k") })
		for i, err := range p.ask(t.Context(), t, "aB")() {
			assert.ErrorIs(t, err, keyedmutex.ErrLost)
			kit.AssertVerdict(t, classify.Verdict{Ambiguous: i == 0, Final: i == 0}, err)
		}
		assert.Equal(t, "aB@1 a@1", p.seen())
	})
}

func TestSkipDelaysSkipsLingerAndCooldown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newParent()
		p.Linger, p.Cooldown = time.Minute, time.Minute
		assertErrors(t, []error{nil, nil, nil, kit.ErrInvalid}, p.ask(cloudmut.SkipDelays(t.Context()), t, "abcD")())
		assert.Equal(t, "a@0 bcD@10 b@10 cD@20 c@20 D@30", p.seen())
	})
}

func TestMemoryFollowsWhatIsQueuedNow(t *testing.T) {
	b := batch.Batcher[int, int]{Apply: func(context.Context, string, []int) ([]batch.Result[int], error) { return nil, nil }}
	assert.Less(t, kit.Retained(func() {
		for i := range 10_000 {
			_, err := b.Do(t.Context(), strconv.Itoa(i), i)
			require.NoError(t, err)
		}
	}), int64(256<<10))
	runtime.KeepAlive(&b)
}

func TestABadOptionNamesItsField(t *testing.T) {
	apply := newParent().Apply
	type batcher = batch.Batcher[string, string]
	for field, c := range map[string]struct {
		b   *batcher
		key string
	}{
		"Apply":   {&batcher{}, "k"},
		"MaxSize": {&batcher{Apply: apply, MaxSize: -1}, "k"},
		"Timeout": {&batcher{Apply: apply, Timeout: -1}, "k"},
		"key":     {&batcher{Apply: apply}, ""},
	} {
		_, err := c.b.Do(t.Context(), c.key, "a")
		assert.ErrorContains(t, err, field)
		kit.AssertVerdict(t, classify.Verdict{Kind: classify.Invalid}, err)
	}
}

func assertErrors(t *testing.T, want, got []error) {
	t.Helper()
	require.Len(t, got, len(want))
	for i := range want {
		assert.ErrorIs(t, got[i], want[i])
		assert.Equal(t, classify.Of(want[i]), classify.Of(got[i]))
	}
}
