package retryable_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/cloudmut/cloudmut/classify"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/retryable"
	"github.com/cloudmut/cloudmut/waiter"
)

var errNo = errors.New("stands for a plain no from find")

func verified(ctx context.Context, p retryable.Policy, op, find *kit.Script) (string, error) {
	return retryable.DoVerified(ctx, p,
		func(ctx context.Context) (string, error) { return "made", op.Call(ctx) },
		func(ctx context.Context) (string, bool, error) {
			if err := find.Call(ctx); !errors.Is(err, errNo) {
				return "found", err == nil, err
			}
			return "", false, nil
		})
}

func TestOnlyANoThatLastsLetsOpRunAgain(t *testing.T) {
	type errs = []error
	for name, c := range map[string]struct {
		op, find     errs
		opAt, findAt []time.Duration
		want         string
	}{
		"a refusal needs no look": {errs{kit.ErrBusy, nil}, errs{nil}, kit.Seconds(0, 1), nil, "made"},
		"found":                   {errs{kit.ErrLostAnswer}, errs{nil}, kit.Seconds(0), kit.Seconds(1), "found"},
		"found late":              {errs{kit.ErrLostAnswer}, errs{errNo, errNo, errNo, nil}, kit.Seconds(0), kit.Seconds(1, 2, 3, 4), "found"},
		"never found":             {errs{kit.ErrLostAnswer, nil}, errs{errNo}, kit.Seconds(0, 4), kit.Seconds(1, 2, 3, 4), "made"},
		"a failed look is no no":  {errs{kit.ErrLostAnswer, nil}, errs{kit.ErrThrottled, kit.ErrLostAnswer, errNo}, kit.Seconds(0, 6), kit.Seconds(1, 2, 3, 4, 5, 6), "made"},
		"each doubt is resolved":  {errs{kit.ErrLostAnswer}, errs{errNo, errNo, errNo, errNo, errNo, nil}, kit.Seconds(0, 4), kit.Seconds(1, 2, 3, 4, 5, 6), "found"},
		"a Final doubt too":       {errs{kit.With(classify.Verdict{Ambiguous: true, Final: true})}, errs{nil}, kit.Seconds(0), kit.Seconds(0), "found"},
	} {
		kit.Bubble(t, name, func(t *testing.T) {
			p, op, find := everySecond, kit.NewScript(c.op...), kit.NewScript(c.find...)
			p.VerifyFor = 3 * time.Second
			got, err := verified(t.Context(), p, op, find)
			assert.NoError(t, err)
			assert.Equal(t, c.want, got)
			assert.Equal(t, c.opAt, op.At)
			assert.Equal(t, c.findAt, find.At)
		})
	}
}

func TestVerifyForIsThirtySecondsOrNoneAtAll(t *testing.T) {
	for verifyFor, want := range map[time.Duration]time.Duration{0: 31 * time.Second, -1: time.Second} {
		synctest.Test(t, func(t *testing.T) {
			p, op := everySecond, kit.NewScript(kit.ErrLostAnswer, nil)
			p.VerifyFor = verifyFor
			_, err := verified(t.Context(), p, op, kit.NewScript(errNo))
			assert.NoError(t, err)
			assert.Equal(t, []time.Duration{0, want}, op.At)
		})
	}
}

func TestSlowNoIsAsOldAsItsQuestion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		op, began, looks := kit.NewScript(kit.ErrLostAnswer), time.Now(), 0
		_, err := retryable.DoVerified(t.Context(), everySecond,
			func(ctx context.Context) (int, error) { return 0, op.Call(ctx) },
			func(context.Context) (int, bool, error) {
				visible := time.Since(began) > 20*time.Second
				if looks++; looks == 2 {
					time.Sleep(time.Minute)
				}
				return 0, visible, nil
			})
		assert.NoError(t, err)
		assert.Len(t, op.At, 1)
	})
}

func TestNoAnswerIsErrAmbiguous(t *testing.T) {
	want := classify.Verdict{Kind: classify.Transient, Ambiguous: true, Final: true}
	for name, c := range map[string]struct {
		timeout       time.Duration
		find, matches error
	}{
		"find is denied":           {0, kit.ErrDenied, kit.ErrDenied},
		"find says NotFound":       {0, kit.ErrNotFound, kit.ErrNotFound},
		"find keeps failing":       {0, kit.ErrTransient, kit.ErrTransient},
		"time runs out on a no":    {10 * time.Second, errNo, context.DeadlineExceeded},
		"time runs out on a fault": {10 * time.Second, kit.ErrThrottled, context.DeadlineExceeded},
	} {
		kit.Bubble(t, name, func(t *testing.T) {
			op := kit.NewScript(kit.ErrLostAnswer, nil)
			_, err := verified(t.Context(), retryable.Policy{Timeout: c.timeout}, op, kit.NewScript(c.find))
			for _, target := range []error{retryable.ErrAmbiguous, kit.ErrLostAnswer, c.matches} {
				assert.ErrorIs(t, err, target)
			}
			kit.AssertVerdict(t, want, err)
			assert.Len(t, op.At, 1)
		})
	}
	_, err := retryable.DoVerified(t.Context(), everySecond, func(context.Context) (int, error) { return 0, kit.ErrLostAnswer }, nil)
	assert.ErrorIs(t, err, retryable.ErrAmbiguous)
	kit.AssertVerdict(t, want, err)
}

func TestLastAttemptIsVerifiedToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := retryable.Policy{MaxAttempts: 1}
		got, err := verified(t.Context(), p, kit.NewScript(kit.ErrLostAnswer), kit.NewScript(errNo, nil))
		assert.NoError(t, err)
		assert.Equal(t, "found", got)

		op := kit.NewScript(kit.ErrLostAnswer, nil)
		_, err = verified(t.Context(), p, op, kit.NewScript(errNo))
		assert.ErrorIs(t, err, kit.ErrLostAnswer)
		assert.NotErrorIs(t, err, retryable.ErrAmbiguous)
		assert.Len(t, op.At, 1)
	})
}

func TestFindIsAskedAgainWhenTheRepeatRunsIntoTheFirstAttempt(t *testing.T) {
	for _, refusal := range []error{kit.ErrExists, kit.ErrNotFound, kit.ErrOutdated, kit.ErrBusy, waiter.Failed(kit.ErrExists)} {
		synctest.Test(t, func(t *testing.T) {
			op, began := kit.NewScript(kit.ErrLostAnswer, refusal), time.Now()
			id, err := retryable.DoVerified(t.Context(), everySecond,
				func(ctx context.Context) (string, error) { return "", op.Call(ctx) },
				func(context.Context) (string, bool, error) { return "id", time.Since(began) >= 40*time.Second, nil })
			assert.NoError(t, err)
			assert.Equal(t, "id", id)
			assert.Len(t, op.At, 2)
		})
	}
	kit.Bubble(t, "and is not found", func(t *testing.T) {
		id, err := verified(t.Context(), everySecond, kit.NewScript(kit.ErrLostAnswer, kit.ErrExists), kit.NewScript(errNo))
		assert.Empty(t, id)
		kit.AssertVerdict(t, classify.Verdict{Kind: classify.Exists, Ambiguous: true}, err)
	})
	kit.Bubble(t, "but not with no doubt before it", func(t *testing.T) {
		_, err := verified(t.Context(), everySecond, kit.NewScript(kit.ErrBusy, kit.ErrExists), kit.NewScript(nil))
		assert.ErrorIs(t, err, kit.ErrExists)
	})
}

func TestVerifyFirst(t *testing.T) {
	p := everySecond
	p.VerifyFirst, p.VerifyFor, p.MaxAttempts = true, 3*time.Second, 1
	for want, c := range map[string]struct {
		find []error
		opAt []time.Duration
	}{
		"found": {[]error{errNo, errNo, nil}, nil},
		"made":  {[]error{errNo}, kit.Seconds(4)},
		"":      {[]error{kit.ErrDenied}, nil},
	} {
		kit.Bubble(t, want, func(t *testing.T) {
			op := kit.NewScript(nil)
			got, err := verified(t.Context(), p, op, kit.NewScript(c.find...))
			assert.Equal(t, want, got)
			assert.Equal(t, want == "", errors.Is(err, retryable.ErrAmbiguous))
			assert.Equal(t, c.opAt, op.At)
		})
	}
	op := kit.NewScript(nil)
	_, noFind := retryable.DoVerified(t.Context(), p, func(ctx context.Context) (int, error) { return 0, op.Call(ctx) }, nil)
	for _, err := range []error{noFind, retryable.Do(t.Context(), p, op.Call)} {
		assert.ErrorContains(t, err, "VerifyFirst")
		kit.AssertVerdict(t, classify.Verdict{Kind: classify.Invalid}, err)
	}
	assert.Empty(t, op.At)
}
