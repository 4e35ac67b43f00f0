package sdktest_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/azure/internal/fakearm"
	"github.com/cloudmut/cloudmut/classify"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/internal/testkit/compare"
)

type ruleList struct {
	Etag       string `json:"etag,omitempty"`
	Properties struct {
		Rules []string `json:"rules"`
	} `json:"properties"`
}

func (c client) rules(ctx context.Context, t *testing.T, id string) ruleList {
	resource, err := c.read(ctx, id)
	require.NoError(t, err)
	return compare.Parse[ruleList](resource)
}

func (c client) write(ctx context.Context, id string, list ruleList) error {
	await, err := c.change(ctx, http.MethodPut, id, json.RawMessage(compare.JSON(list)))
	if err != nil {
		return err
	}
	return await(ctx)
}

// addRule reads id, adds a rule and writes it back, once.
func (c client) addRule(ctx context.Context, t *testing.T, id, rule string, withEtag bool) error {
	list := c.rules(ctx, t, id)
	if list.Properties.Rules = append(list.Properties.Rules, rule); !withEtag {
		list.Etag = ""
	}
	return c.write(ctx, id, list)
}

func anHour(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	t.Cleanup(cancel)
	return ctx
}

// forEachList runs test under a parent that is listed and one that is not, with and without the etag in the write.
func forEachList(t *testing.T, test func(t *testing.T, c client, server *fakearm.Server, parent string, withEtag bool)) {
	for _, parent := range []string{"routeTables/t", "networkSecurityGroups/n"} {
		for _, withEtag := range []bool{false, true} {
			onEachSDK(t, fmt.Sprint(parent, "/etag ", withEtag), func(t *testing.T, s sdk) {
				server := &fakearm.Server{Conflict: fakearm.Refuse, Stores: true, Latency: 50 * time.Millisecond}
				test(t, s.connect(t, server, over(server), 0), server, group+"/Microsoft.Network/"+parent, withEtag)
			})
		}
	}
}

func TestTenCallersWhoWriteBackOneResourceKeepTenRules(t *testing.T) {
	forEachList(t, func(t *testing.T, c client, _ *fakearm.Server, id string, withEtag bool) {
		ctx := anHour(t)
		require.NoError(t, c.write(ctx, id, ruleList{}))
		var wg sync.WaitGroup
		for i := range 10 {
			wg.Go(func() {
				for err := c.addRule(ctx, t, id, fmt.Sprint(i), withEtag); err != nil; err = c.addRule(ctx, t, id, fmt.Sprint(i), withEtag) {
					if !assert.True(t, classify.HasCode(err, "AnotherOperationInProgress"), "%v", err) {
						return
					}
					time.Sleep(2 * time.Second)
				}
			})
		}
		wg.Wait()
		assert.ElementsMatch(t, []string{"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"}, c.rules(ctx, t, id).Properties.Rules)
	})
}

func TestTenCallersWhoEachWriteBackTheirOwnChildAllSucceed(t *testing.T) {
	forEachList(t, func(t *testing.T, c client, server *fakearm.Server, parent string, withEtag bool) {
		ctx := anHour(t)
		var wg sync.WaitGroup
		for i := range 10 {
			wg.Go(func() {
				for _, rule := range []string{"creates it", "changes it", "and again"} {
					assert.NoError(t, c.addRule(ctx, t, child(parent, http.MethodPut, i), rule, withEtag))
				}
			})
		}
		wg.Wait()
		assert.Len(t, server.Made(), 30)
	})
}

func TestAnEtagShowsAReadThatIsLongAgo(t *testing.T) {
	for name, changed := range map[string]bool{"changed since": true, "unchanged": false} {
		onEachSDK(t, name, func(t *testing.T, s sdk) {
			server, ctx := &fakearm.Server{Conflict: fakearm.Refuse, Stores: true}, anHour(t)
			c, other := s.connect(t, server, over(server), 0), s.connect(t, server, nil, 0)
			require.NoError(t, c.addRule(ctx, t, listed, "first", false))
			list := c.rules(ctx, t, listed)
			time.Sleep(10 * time.Minute)
			if changed {
				require.NoError(t, other.addRule(ctx, t, listed, "another's", false))
			}
			server.Occupy(listed, time.Minute)
			assert.Equal(t, changed, classify.Is(c.write(ctx, listed, list), classify.Busy))
			assert.Len(t, server.Made(), 2)
		})
	}
}

func TestAResourceThatOurOwnOperationLeftFailedIsStillAbsent(t *testing.T) {
	onEachSDK(t, "", func(t *testing.T, s sdk) {
		server := &fakearm.Server{Stores: true}
		server.Occupy(listed, 10*time.Second)
		require.NoError(t, s.connect(t, server, over(server), 0).addRule(anHour(t), t, child(listed, http.MethodPut, 0), "rule", false))
		assert.Greater(t, server.Submissions(), 1)
		assert.Len(t, server.Made(), 1)
	})
}

func TestTwoWritesToAResourceThatIsPolledByItsStateEachGetTheirOwnResult(t *testing.T) {
	for _, id := range []string{listed, unlisted} {
		for _, firstFails := range []bool{true, false} {
			onEachSDK(t, fmt.Sprint(id == listed, " ", firstFails), func(t *testing.T, s sdk) {
				server := &fakearm.Server{Style: fakearm.ProvisioningState, Conflict: fakearm.Refuse}
				server.Gateway = func(_ *http.Request, serve func() fakearm.Reply) fakearm.Reply {
					if server.FailWith = ""; (server.Submissions() == 1) == firstFails {
						server.FailWith = "QuotaExceeded"
					}
					return serve()
				}
				c := s.newClient(t, server, over(server))
				first := kit.Go(func() error { return c.thenPoll(t.Context(), http.MethodPut, id) })
				second := kit.Go(func() error { return c.thenPoll(t.Context(), http.MethodPut, id) })
				assert.Equal(t, firstFails, first() != nil, "%v", first())
				assert.Equal(t, firstFails, second() == nil, "%v", second())
			})
		}
	}
}

func TestAResourceThatAnotherMadeAndLeftFailedIsNotAbsent(t *testing.T) {
	onEachSDK(t, "", func(t *testing.T, s sdk) {
		server, ctx, id := &fakearm.Server{Stores: true}, anHour(t), child(listed, http.MethodPut, 0)
		server.Occupy(listed, 10*time.Second)
		transport, other := over(server), s.connect(t, server, nil, 0)
		transport.Retry.MinDelay, transport.Retry.MaxDelay = 10*time.Minute, 10*time.Minute
		transport.Retry.For.Busy = time.Hour
		late := kit.Go(func() error { return s.connect(t, server, transport, 0).addRule(ctx, t, id, "late", false) })

		time.Sleep(time.Minute)
		require.NoError(t, other.addRule(ctx, t, id, "kept", false))
		server.FailWith = "QuotaExceeded"
		require.Error(t, other.addRule(ctx, t, id, "fails", false))
		server.FailWith = ""

		require.Error(t, late())
		assert.Equal(t, []string{"kept"}, other.rules(ctx, t, id).Properties.Rules)
	})
}

func TestAPatchOfOurOwnDoesNotLetAPutOfAnOlderReadThrough(t *testing.T) {
	onEachSDK(t, "", func(t *testing.T, s sdk) {
		server, ctx := &fakearm.Server{Conflict: fakearm.Refuse, Stores: true}, anHour(t)
		server.Gateway = func(r *http.Request, serve func() fakearm.Reply) fakearm.Reply {
			if r.Method == http.MethodPatch { // of tags, which is made at once
				return fakearm.Resource(http.StatusOK, "Succeeded")
			}
			return serve()
		}
		c, other := s.connect(t, server, over(server), 0), s.connect(t, server, nil, 0)
		require.NoError(t, other.addRule(ctx, t, listed, "first", false))
		list := c.rules(ctx, t, listed)
		_, err := c.change(ctx, http.MethodPatch, listed, content)
		require.NoError(t, err)

		theirs := kit.Go(func() error { return other.addRule(ctx, t, listed, "theirs", false) })
		list.Etag = ""
		time.Sleep(time.Second)
		require.Error(t, c.write(ctx, listed, list))
		require.NoError(t, theirs())
		assert.Equal(t, []string{"first", "theirs"}, other.rules(ctx, t, listed).Properties.Rules)
	})
}

func TestAWriteAfterAChangeWhoseEndOnlyTheSDKSawIsNotLate(t *testing.T) {
	for name, expired := range map[string]bool{"its operation can be read": false, "its operation has expired": true} {
		kit.Bubble(t, name, func(t *testing.T) {
			server, ctx := &fakearm.Server{Stores: true, Duration: 20 * time.Second}, anHour(t)
			c := azcoreSDK.connect(t, server, over(server), 0)
			c.rules(ctx, t, listed)
			short, cancel := context.WithTimeout(ctx, 5*time.Second)
			defer cancel()
			_, err := c.change(short, http.MethodPut, listed, content)
			require.NoError(t, err)
			time.Sleep(30 * time.Second)

			server.Gateway = func(r *http.Request, serve func() fakearm.Reply) fakearm.Reply {
				if expired && server.Submissions() == 1 && r.Method == http.MethodGet {
					return fakearm.Refusal(http.StatusNotFound, "NotFound")
				}
				return serve()
			}
			short, cancel = context.WithTimeout(ctx, 5*time.Second)
			defer cancel()
			_, err = c.change(short, http.MethodPut, listed, content)
			require.NoError(t, err)
			assert.Equal(t, 2, server.Submissions())
		})
	}
}

func TestAnEndThatIsSeenLateDoesNotLetAWriteOverTheNextChangeThrough(t *testing.T) {
	onEachSDK(t, "", func(t *testing.T, s sdk) {
		server, ctx := &fakearm.Server{Conflict: fakearm.Refuse, Stores: true, Duration: 8 * time.Second, RetryAfter: "10"}, anHour(t)
		c := s.connect(t, server, over(server), 0)
		first := kit.Go(func() error { return c.addRule(ctx, t, unlisted, "first", false) })
		time.Sleep(9 * time.Second) // it has ended, and no poll has seen that
		list := c.rules(ctx, t, unlisted)
		second := kit.Go(func() error { return c.addRule(ctx, t, unlisted, "second", false) })
		time.Sleep(2 * time.Second)

		list.Etag = ""
		require.Error(t, c.write(ctx, unlisted, list))
		require.NoError(t, errors.Join(first(), second()))
		assert.Equal(t, []string{"first", "second"}, c.rules(ctx, t, unlisted).Properties.Rules)
	})
}

func TestALateWriteDoesNotTakeAnothersReadForThatOfTheSDK(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &fakearm.Server{Style: fakearm.ProvisioningState, Conflict: fakearm.Refuse}
		server.Gateway = func(_ *http.Request, serve func() fakearm.Reply) fakearm.Reply {
			if server.FailWith = ""; server.Submissions() == 2 {
				server.FailWith = "QuotaExceeded"
			}
			return serve()
		}
		c := newGoAzureSDK(t, server, over(server)) // which reads 10 s after it is answered
		put := func() error { return c.thenPoll(t.Context(), http.MethodPut, unlisted) }
		first := kit.Go(put)
		time.Sleep(5 * time.Second)
		fails := kit.Go(put)
		time.Sleep(time.Second)

		require.NoError(t, put())
		require.Error(t, fails())
		_ = first() // the second misleads it, as it does without the Transport
	})
}
