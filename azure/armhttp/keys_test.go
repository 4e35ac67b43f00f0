package armhttp_test

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/azure/armhttp"
	"github.com/cloudmut/cloudmut/azure/internal/fakearm"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/progress"
)

func TestTheKeyIsTakenForListedParents(t *testing.T) {
	const bus = providers + "/microsoft.servicebus/namespaces/n"
	for id, want := range map[string]string{
		strings.ToUpper(script): cluster,
		cluster:                 cluster,
		cluster + "/providers/Microsoft.Authorization/locks/l":       "",
		providers + "/Microsoft.Network/virtualNetworks/v/subnets/s": providers + "/microsoft.network/virtualnetworks/v",
		bus:                                    bus,
		bus + "/queues/q/authorizationRules/r": bus,
		bus + "/queues/authorizationRules":     "",
		providers + "/Microsoft.Network/networkSecurityGroups/n/securityRules/r": "",
		"/subscriptions/s/resourcegroups/g":                                      "",
		"/subscriptions/s":                                                       "",
	} {
		ctx, events := kit.Observe(t.Context())
		require.NoError(t, put(ctx, t, over(fakearm.Script(made)), id).err)
		got := ""
		for _, e := range events(progress.Acquired) {
			got += e.Key
		}
		assert.Equal(t, want, got, id)
		assert.Len(t, events(progress.Finished), 1, id)
	}
}

func TestKeysReplacesTheBuiltInChoice(t *testing.T) {
	for _, tt := range []struct {
		keys, want []string
		ok         bool
	}{
		{[]string{"b", "a"}, []string{"a", "b"}, true}, {nil, nil, true}, {[]string{"a"}, []string{cluster}, false},
	} {
		ctx, events := kit.Observe(cloudmut.SkipDelays(t.Context()))
		transport := over(fakearm.Script(busy, made))
		transport.Keys = func(*http.Request) ([]string, bool) { return tt.keys, tt.ok }
		assertUnchanged(t, made, put(ctx, t, transport, script))
		var got []string
		for _, e := range events(progress.Acquired) {
			got = append(got, e.Key)
		}
		assert.Equal(t, slices.Concat(tt.want, tt.want), got, "once for each attempt")
	}
}

func TestOnlyAChangeThatWasRefusedTakesAnUnlistedParentsKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &fakearm.Server{Conflict: fakearm.Refuse}
		transport := over(server)
		start := func(n int) (func() response, func(...progress.Kind) []progress.Event) {
			ctx, events := kit.Observe(t.Context())
			return kit.Go(func() response { return put(ctx, t, transport, fmt.Sprint(part, n)) }), events
		}
		var keyed []int
		first, firstEvents := start(1)
		second, secondEvents := start(2) // is answered Busy
		third, thirdEvents := start(3)
		first()
		second()
		third()
		later, laterEvents := start(4)
		later()
		for i, events := range []func(...progress.Kind) []progress.Event{firstEvents, secondEvents, thirdEvents, laterEvents} {
			if len(events(progress.Acquired)) > 0 {
				keyed = append(keyed, i+1)
			}
		}
		assert.Equal(t, []int{2, 3}, keyed)
		assert.Equal(t, 6, server.Submissions())
	})
}

func TestNothingIsKeptOfParentsThatAreIdle(t *testing.T) {
	transport, ctx := over(roundTripper(made.To)), t.Context()
	long := strings.Repeat("w", 4000) // so that the keys, if kept, would far outweigh anything else
	retained := kit.Retained(func() {
		for i := range 1000 {
			require.NoError(t, put(ctx, t, transport, fmt.Sprint(widget, long, i, "/parts/p")).err)
		}
	})
	assert.Less(t, retained, int64(2<<20))
	assert.NoError(t, put(ctx, t, transport, part).err)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestNoKeyIsHeldThroughAPause(t *testing.T) {
	for name, refusal := range map[string]reply{"busy": busy, "throttled": throttled, "propagating": propagating} {
		kit.Bubble(t, name, func(t *testing.T) {
			transport := over(fakearm.Script(refusal, viaAsync, running, succeeded))
			result := kit.Go(func() response { return put(t.Context(), t, transport, script) })
			assert.False(t, isHeld(t, transport.Locks, cluster))
			time.Sleep(time.Second)
			assert.True(t, isHeld(t, transport.Locks, cluster), "while the operation runs")
			assert.Equal(t, 201, result().status)
			assert.False(t, isHeld(t, transport.Locks, cluster))
		})
	}
}

func TestTimeoutStartsOnceTheKeyIsHeld(t *testing.T) {
	for key, replies := range map[string][]reply{cluster: list(viaAsync, succeeded), widget: list(busy, viaAsync, succeeded)} {
		synctest.Test(t, func(t *testing.T) {
			transport := over(fakearm.Script(replies...))
			transport.Retry.Timeout = time.Minute
			held, err := transport.Locks.Lock(t.Context(), key)
			require.NoError(t, err)
			held.UnlockAfter(10 * time.Minute)
			assert.Equal(t, "1", put(t.Context(), t, transport, key+"/children/c").header.Get("Retry-After"))
		})
	}
}

func TestAPanicGivesTheKeyBack(t *testing.T) {
	// An unlisted parent has its first request sent without the key, and the others with it.
	for id, key := range map[string]string{script: cluster, part: widget} {
		for ending, crash := range kit.Crashes {
			for crashesAt := range 3 {
				kit.Bubble(t, fmt.Sprint(path.Base(id), " ", ending, " ", crashesAt), func(t *testing.T) {
					replies := list(busy, viaAsync, running)[:crashesAt+1]
					replies[crashesAt].Before = crash
					transport := over(fakearm.Script(append(replies, made)...))
					assert.Equal(t, ending, kit.Ending(func() { put(t.Context(), t, transport, id) }))
					require.False(t, isHeld(t, transport.Locks, key))

					ctx, events := kit.Observe(t.Context())
					assertUnchanged(t, made, put(ctx, t, transport, id))
					assert.Equal(t, id == script, len(events(progress.Acquired)) == 1, "the parent is still taken for busy")
				})
			}
		}
	}
}

func TestTheTransportAndRunExcludeEachOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := fakearm.Script(made)
		run := kit.Go(func() error {
			return cloudmut.Run(t.Context(), cloudmut.Mutation{Keys: []string{cluster}, Apply: func(ctx context.Context) error { return kit.Sleep(ctx, time.Minute) }})
		})
		began := time.Now()
		assertUnchanged(t, made, put(t.Context(), t, &armhttp.Transport{Base: server}, script))
		assert.Equal(t, time.Minute, server.Requests()[0].At.Sub(began))
		assert.NoError(t, run())
	})
}

func TestWhatIsPassedThrough(t *testing.T) {
	for _, tt := range []struct{ method, id string }{
		{"GET", script}, {"HEAD", script}, {"OPTIONS", script},
		{"POST", cluster + "/listKeys"}, {"POST", cluster + "/CheckNameAvailability"}, {"POST", cluster + "/validate"},
		{"POST", cluster + "/rollingUpgrades/cancel"}, {"POST", cluster + "/abort"}, {"POST", cluster + "/stoppacketcapture"},
		{"POST", cluster + "/query"}, {"POST", cluster + "/getLearnedRoutes"}, {"POST", cluster + "/fetchKeys"}, {"POST", deployment + "/whatIf"},
		{"POST", cluster + "/sharedKeys"}, {"POST", cluster + "/publishxml"}, {"POST", cluster + "/learnedRoutes"}, {"POST", cluster + "/effectiveRoutes"},
		{"POST", cluster + "/principalCheckNameAvailability"}, {"POST", cluster + "/peerings/p/arpTables/primary"},
		{"POST", "https://login.microsoftonline.com/tenant/oauth2/v2.0/token"},
		{"PUT", "https://account.blob.core.windows.net/subscriptions/s/resourcegroups/g"},
		{"PUT", "https://vault.vault.azure.net/secrets/s?api-version=7.4"},
		{"PUT", "https://hsm.managedhsm.azure.net/providers/Microsoft.Authorization/roleAssignments/r?api-version=7.4"},
		{"PUT", "https://api.management.azure-api.net" + script + "?api-version=1"},
		{"POST", "https://westus.monitoring.azure.com" + cluster + "/metrics"},
		{"POST", "https://billing.invalid/subscriptions/42"},
		{"POST", "https://arm.invalid"},
	} {
		server := fakearm.Script(busy)
		transport := over(server)
		transport.Authorize = func(*http.Request) error { return assert.AnError }
		r := request(t.Context(), t, tt.method, tt.id)
		assertUnchanged(t, busy, do(transport, r))
		require.Len(t, server.Requests(), 1, tt)
		assert.Same(t, r, server.Requests()[0].Request, tt)
	}
	for _, host := range []string{"management.azure.com", "westus.management.azure.com", "management.usgovcloudapi.net", "management.local.azurestack.external"} {
		assertUnchanged(t, made, put(cloudmut.SkipDelays(t.Context()), t, over(fakearm.Script(busy, made)), "https://"+host+script+"?api-version=1"))
	}
}

func TestACallerThatIsInChargeIsPassedThrough(t *testing.T) {
	for name, around := range map[string]func(context.Context, *keyedmutex.Mutex, func(context.Context)){
		"a Run's Apply": func(ctx context.Context, locks *keyedmutex.Mutex, call func(context.Context)) {
			require.NoError(t, cloudmut.Run(ctx, cloudmut.Mutation{Locks: locks, Keys: []string{cluster}, Apply: func(ctx context.Context) error { call(ctx); return nil }}))
		},
		"the key's holder": func(ctx context.Context, locks *keyedmutex.Mutex, call func(context.Context)) {
			held, err := locks.Lock(ctx, cluster)
			require.NoError(t, err)
			defer held.Unlock()
			call(held.Context())
		},
	} {
		kit.Bubble(t, name, func(t *testing.T) {
			server := fakearm.Script(busy, viaAsync)
			transport := over(server)
			around(t.Context(), transport.Locks, func(ctx context.Context) {
				assertUnchanged(t, busy, put(ctx, t, transport, script))
				assertUnchanged(t, viaAsync, put(ctx, t, transport, script))
			})
			assert.Equal(t, "PUT PUT", server.Traffic())
		})
	}
	kit.Bubble(t, "another Transport", func(t *testing.T) {
		server := fakearm.Script(viaAsync, succeeded)
		outer, inner := over(nil), over(server)
		outer.Base, outer.Locks = inner, inner.Locks
		assert.Equal(t, 201, put(t.Context(), t, outer, script).status)
		assert.Equal(t, "PUT GET", server.Traffic())
	})
}
