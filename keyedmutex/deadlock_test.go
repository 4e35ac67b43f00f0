package keyedmutex_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/ctxkey"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/progress"
)

func TestAskingForAHeldKeyFailsAtOnce(t *testing.T) {
	for name, c := range map[string]struct{ outer, inner keyedmutex.Request }{
		"alone over alone":          {alone("k"), alone("k")},
		"shared over alone":         {alone("k"), shared("k")},
		"alone over shared":         {shared("k"), alone("k")},
		"with Try":                  {alone("k"), keyedmutex.Request{Keys: []string{"k"}, Try: true}},
		"behind a key that is busy": {alone("k"), alone("busy", "k")},
	} {
		kit.Bubble(t, name, func(t *testing.T) {
			var m keyedmutex.Mutex
			hold(t.Context(), t, &m, alone("busy"))
			outer := hold(t.Context(), t, &m, c.outer)
			between := hold(outer.Context(), t, new(keyedmutex.Mutex), alone("k"))
			err := visit(between.Context(), &m, c.inner)
			assert.ErrorIs(t, err, keyedmutex.ErrDeadlock)
			assert.ErrorContains(t, err, `"k"`)
			kit.AssertVerdict(t, classify.Verdict{}, err)
		})
	}
}

func TestSharedOverSharedPassesAWaitingWriter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m keyedmutex.Mutex
		outer := hold(t.Context(), t, &m, shared("k"))
		writer := kit.Go(func() error { return visit(t.Context(), &m, alone("k")) })
		assert.NoError(t, visit(outer.Context(), &m, shared("k")))
		outer.Unlock()
		assert.NoError(t, writer())
	})
}

func TestCycleIsNamedToWhoeverClosesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m keyedmutex.Mutex
		red := hold(progress.WithName(t.Context(), "red"), t, &m, alone("a"))
		blue := hold(progress.WithName(t.Context(), "blue"), t, &m, alone("c"))
		flat := kit.Go(func() error { return visit(t.Context(), &m, alone("b", "c")) })
		nested := kit.Go(func() error { return visit(red.Context(), &m, alone("b")) })

		err := visit(blue.Context(), &m, alone("a"))
		assert.ErrorIs(t, err, keyedmutex.ErrDeadlock)
		assert.ErrorContains(t, err,
			`"blue" waits for "a", held by "red", which waits for "b", held by a caller, which waits for "c", held by "blue"`)
		blue.Unlock()
		assert.NoError(t, flat())
		assert.NoError(t, nested())
	})
}

func TestWaitThatWillEndIsNoDeadlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m keyedmutex.Mutex
		outer := hold(t.Context(), t, &m, alone("parent"))
		time.AfterFunc(time.Second, hold(outer.Context(), t, &m, alone("child")).Unlock)
		assert.NoError(t, visit(outer.Context(), &m, alone("child")), "siblings take turns")

		later := context.WithoutCancel(outer.Context())
		outer.Unlock()
		assert.NoError(t, visit(later, &m, alone("parent")), "an unlocked grant holds nothing")
	})
}

func TestUnlockedGrantIsNoLongerPartOfACycle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m keyedmutex.Mutex
		reader, red := hold(t.Context(), t, &m, shared("a")), hold(t.Context(), t, &m, shared("a"))
		blue := hold(t.Context(), t, &m, alone("b"))
		detached := kit.Go(func() error { return visit(context.WithoutCancel(red.Context()), &m, alone("b")) })
		red.Unlock()
		time.AfterFunc(time.Second, reader.Unlock)
		assert.NoError(t, visit(blue.Context(), &m, alone("a")))
		blue.Unlock()
		assert.NoError(t, detached())
	})
}

func TestARequestThatGivesWayIsTheOneThatFailsInACycle(t *testing.T) {
	for name, givesWayFirst := range map[string]bool{"it closes the cycle": false, "the other closes it": true} {
		kit.Bubble(t, name, func(t *testing.T) {
			var m keyedmutex.Mutex
			red, blue := hold(t.Context(), t, &m, alone("a")), hold(t.Context(), t, &m, alone("b"))
			optional := func() error {
				defer red.Unlock()
				return visit(context.WithValue(red.Context(), ctxkey.GivesWay{}, true), &m, alone("b"))
			}
			needed := func() error {
				defer blue.Unlock()
				return visit(blue.Context(), &m, alone("a"))
			}
			if givesWayFirst {
				optional = kit.Go(optional)
			}
			needed = kit.Go(needed)
			assert.ErrorIs(t, optional(), keyedmutex.ErrDeadlock)
			assert.NoError(t, needed())
		})
	}
}

func TestContextSaysWhichKeysItHolds(t *testing.T) {
	var other keyedmutex.Mutex
	outer := hold(t.Context(), t, nil, shared("outer"))
	inner := hold(outer.Context(), t, &other, alone("inner"))
	owner := inner.Context().Value(ctxkey.Owner{}).(interface {
		Holds(*keyedmutex.Mutex, string) bool
	})
	assert.True(t, owner.Holds(nil, "outer"))
	assert.True(t, owner.Holds(&other, "inner"))
	assert.False(t, owner.Holds(&other, "outer"))
	outer.Unlock()
	defer hold(t.Context(), t, nil, shared("outer")).Unlock()
	assert.False(t, owner.Holds(nil, "outer"), "another's hold is not its own")
}
