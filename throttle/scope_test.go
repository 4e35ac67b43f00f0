package throttle_test

import (
	"context"
	"errors"
	"runtime"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/ratelimit"
	"github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/throttle"
)

// A scope is what an interceptor knows of a request.
type scope struct{ account, table string }

var (
	errAccount = testkit.With(classify.Verdict{Kind: classify.Throttled, RetryAfter: time.Minute})
	errTable   = testkit.With(classify.Verdict{Kind: classify.Throttled, RetryAfter: time.Minute})
)

func (s scope) Account() string              { return s.account }
func (s scope) Resource() string             { return s.table }
func (scope) IsResourceLimit(err error) bool { return errors.Is(err, errTable) }

// call makes a call that ends with err, and returns how long it waited.
func (s scope) call(t *testing.T, th *throttle.Throttle, err error) time.Duration {
	began := time.Now()
	_ = ratelimit.Of(th).NewCall(nil, s).Do(t.Context(), func(context.Context) error { return err })
	return time.Since(began)
}

// pause has calls rejected until the next turn is a minute away.
func (s scope) pause(t *testing.T, th *throttle.Throttle, err error) {
	for range testkit.RejectionsToPause {
		s.call(t, th, err)
	}
}

func TestALimitHoldsOnlyTheCallsThatShareIt(t *testing.T) {
	hot := scope{"a", "x"}
	for name, c := range map[string]struct {
		err  error
		next scope
		want time.Duration
	}{
		"a table's, and that table":                 {errTable, hot, time.Minute},
		"a table's, and another table":              {errTable, scope{"a", "y"}, 0},
		"a table's, and another account's namesake": {errTable, scope{"b", "x"}, 0},
		"an account's, and another table":           {errAccount, scope{"a", "y"}, time.Minute},
		"an account's, and another account":         {errAccount, scope{"b", "x"}, 0},
	} {
		for _, first := range []scope{hot, {"b", "z"}} {
			testkit.Bubble(t, name+", after "+first.account, func(t *testing.T) {
				th := new(throttle.Throttle)
				first.call(t, th, nil)
				hot.pause(t, th, c.err)
				assert.Equal(t, c.want, c.next.call(t, th, nil))
			})
		}
	}
}

func TestACallThatNamesNoAccountSharesTheQueueOfTheOneInUse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		th, renewed := new(throttle.Throttle), scope{account: "renewed"}
		scope{account: "expired"}.call(t, th, nil)
		renewed.call(t, th, nil)
		time.Sleep(61 * time.Second)
		renewed.pause(t, th, errAccount)
		assert.Equal(t, time.Minute, testkit.WaitFor(t, th))
	})
}

func TestMemoryIsBoundedAndNoLimitIsForgotten(t *testing.T) {
	for name, find := range map[string]func(name string) (key string, s scope, rejection error){
		"tables":   func(name string) (string, scope, error) { return "", scope{table: name}, errTable },
		"accounts": func(name string) (string, scope, error) { return "", scope{account: name}, errAccount },
		"keys":     func(name string) (string, scope, error) { return name, scope{}, errAccount },
	} {
		testkit.Bubble(t, name, func(t *testing.T) {
			set := new(throttle.Set)
			reject := func(name string) time.Duration {
				key, s, err := find(name)
				return s.call(t, set.For(key), err)
			}
			reject("first")
			for range testkit.RejectionsToPause {
				reject("hot")
			}
			retained := testkit.Retained(func() {
				for n := range 100_000 {
					reject(strconv.Itoa(n))
				}
			})
			assert.Less(t, retained, int64(15<<20), "all of them would take over 50 MB")
			assert.Equal(t, time.Minute, reject("hot"))
		})
	}
}

func TestASetKeepsAThrottleThatSomebodyHolds(t *testing.T) {
	var set throttle.Set
	held := set.For("held")
	for n := range 5000 {
		if set.For(strconv.Itoa(n)); n%1000 == 0 {
			runtime.GC()
		}
	}
	assert.Same(t, held, set.For("held"))
}
