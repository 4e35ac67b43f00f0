package sdktest_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/azure/internal/fakearm"
	"github.com/cloudmut/cloudmut/classify"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/internal/testkit/compare"
	"github.com/cloudmut/cloudmut/retryable"
)

var busy = fakearm.Refusal(409, "AnotherOperationInProgress")

// once has the first change get reply, after the service has had it or in its place.
func once(server *fakearm.Server, reply fakearm.Reply, served bool) *fakearm.Server {
	server.Gateway = func(r *http.Request, serve func() fakearm.Reply) fakearm.Reply {
		if r.Method == http.MethodGet || server.Submissions() > 1 {
			return serve()
		}
		if served {
			serve()
		}
		return reply
	}
	return server
}

func TestAPOSTThatGotA504IsMadeOnce(t *testing.T) {
	for _, parent := range []string{listed, unlisted} {
		for _, inRun := range []bool{false, true} {
			onEachSDK(t, fmt.Sprint(parent == listed, " ", inRun), func(t *testing.T, s sdk) {
				server := once(&fakearm.Server{Conflict: fakearm.Refuse, Duration: 5 * time.Minute}, fakearm.Refusal(504, "GatewayTimeout"), true)
				c := s.newClient(t, server, over(server))
				failover := func(ctx context.Context) error { return c.thenPoll(ctx, http.MethodPost, parent+"/failover") }
				if inRun {
					err := cloudmut.Run(t.Context(), cloudmut.Mutation{Apply: failover})
					assert.Equal(t, cloudmut.Unknown, cloudmut.OutcomeOf(err))
					assert.ErrorIs(t, err, retryable.ErrAmbiguous)
					assert.Equal(t, 1, server.Submissions())
				} else {
					assert.Error(t, failover(t.Context()))
				}
				time.Sleep(time.Hour)
				assert.Len(t, server.Made(), 1)
			})
		}
	}
}

func TestRunSendsAPOSTAgainOnceVerifySaysThatItWasNotMade(t *testing.T) {
	onEachSDK(t, "", func(t *testing.T, s sdk) {
		server := once(new(fakearm.Server), fakearm.Refusal(500, "InternalServerError"), false)
		c := s.newClient(t, server, over(server))
		require.NoError(t, cloudmut.Run(t.Context(), cloudmut.Mutation{
			Apply:  func(ctx context.Context) error { return c.thenPoll(ctx, http.MethodPost, listed+"/failover") },
			Verify: func(context.Context) (bool, error) { return len(server.Made()) > 0, nil },
		}))
		assert.Equal(t, 2, server.Submissions())
	})
}

func TestOneRefusalSlowsNoSibling(t *testing.T) {
	onEachSDK(t, "", func(t *testing.T, s sdk) {
		server := once(&fakearm.Server{Conflict: fakearm.Allow, Duration: time.Minute}, busy, false)
		c := s.newClient(t, server, over(server))
		var wg sync.WaitGroup
		for i := range 60 {
			wg.Go(func() {
				began := time.Now()
				assert.NoError(t, c.thenPoll(t.Context(), http.MethodPut, child(unlisted, http.MethodPut, i)))
				assert.Less(t, time.Since(began), 75*time.Second)
			})
			time.Sleep(20 * time.Second)
		}
		wg.Wait()
	})
}

func TestChangesThatAreRefusedDoNotKeepOutTheOneThatRepairsTheirParent(t *testing.T) {
	onEachSDK(t, "", func(t *testing.T, s sdk) {
		network, server := group+"/Microsoft.Network/virtualNetworks/v", &fakearm.Server{Duration: 30 * time.Second}
		server.Gateway = func(r *http.Request, serve func() fakearm.Reply) fakearm.Reply {
			if r.Method == http.MethodPut && r.URL.Path != network && len(server.Made()) == 0 {
				return fakearm.Refusal(400, "ReferencedResourceNotProvisioned")
			}
			return serve()
		}
		c := s.newClient(t, server, over(server))
		peerings := kit.Go(func() int { made, _ := changeAll(t, c, http.MethodPut, network, 3); return made })
		time.Sleep(time.Minute)
		took, _ := kit.Timed(func() error { return c.thenPoll(t.Context(), http.MethodPut, network) })
		assert.Less(t, took, 40*time.Second)
		assert.Equal(t, 3, peerings())
	})
}

func TestWhatDoesNotConflictDoesNotWaitForAListedParent(t *testing.T) {
	onEachSDK(t, "", func(t *testing.T, s sdk) {
		server := &fakearm.Server{Conflict: fakearm.Allow, Duration: 40 * time.Minute}
		transport := over(server)
		transport.Authorize = authorize
		c := s.newClient(t, server, transport)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		var wg sync.WaitGroup
		requests := []string{
			"PUT ", "PUT /providers/Microsoft.Authorization/roleAssignments/r", "PUT /providers/Microsoft.Authorization/locks/l",
			"PUT /providers/Microsoft.Insights/diagnosticSettings/d", "POST /effectiveRoutes", "POST /queryStatus", "POST /stoppacketcapture",
		}
		for _, request := range requests {
			method, path, _ := strings.Cut(request, " ")
			done := kit.Go(func() error { _, err := c(ctx, method, listed+path); return err })
			wg.Go(func() { _ = done() })
		}
		assert.Equal(t, len(requests), server.Submissions())
		wg.Wait()
	})
}

func TestAClientInsideACallbackStillTakesTheKeyThatItsCallerDoesNotHold(t *testing.T) {
	for name, around := range map[string]func(context.Context, int, func(context.Context) error) error{
		"a Run with another key": func(ctx context.Context, i int, op func(context.Context) error) error {
			return cloudmut.Run(ctx, cloudmut.Mutation{Keys: []string{fmt.Sprint("other ", i)}, Apply: op})
		},
		"DoVerified": func(ctx context.Context, _ int, op func(context.Context) error) error {
			_, err := retryable.DoVerified(ctx, retryable.Policy{}, func(ctx context.Context) (bool, error) { return true, op(ctx) }, nil)
			return err
		},
		"after Run has returned": func(ctx context.Context, _ int, op func(context.Context) error) error {
			keep := func(inner context.Context) error { ctx = context.WithoutCancel(inner); return nil }
			return errors.Join(cloudmut.Run(ctx, cloudmut.Mutation{Apply: keep}), op(ctx))
		},
	} {
		onEachSDK(t, name, func(t *testing.T, s sdk) {
			server := new(fakearm.Server)
			c := s.newClient(t, server, over(server))
			var wg sync.WaitGroup
			for i := range 10 {
				wg.Go(func() {
					assert.NoError(t, around(t.Context(), i, func(ctx context.Context) error {
						return c.thenPoll(ctx, http.MethodPut, child(listed, http.MethodPut, i))
					}))
				})
			}
			wg.Wait()
			assert.Equal(t, 10, server.Submissions())
		})
	}
}

func TestTwoRunsThatChangeEachOthersParentDoNotDeadlock(t *testing.T) {
	onEachSDK(t, "", func(t *testing.T, s sdk) {
		server := new(fakearm.Server)
		transport := over(server)
		c := s.newClient(t, server, transport)
		peer := func(own, other string) func() error {
			return kit.Go(func() error {
				return cloudmut.Run(t.Context(), cloudmut.Mutation{Locks: transport.Locks, Keys: []string{strings.ToLower(listed + own)}, Apply: func(ctx context.Context) error {
					time.Sleep(time.Second)
					return c.thenPoll(ctx, http.MethodPut, child(listed+other, http.MethodPut, 0))
				}})
			})
		}
		a, b := peer("a", "b"), peer("b", "a")
		assert.NoError(t, errors.Join(a(), b()))
		assert.Equal(t, 2, server.Submissions())
	})
}

func TestTheNextChangeWaitsForAnOperationThatItsCallerHasLeft(t *testing.T) {
	for name, tt := range map[string]struct{ deadline, operation time.Duration }{
		"Begin has 30 s":             {30 * time.Second, 10 * time.Minute},
		"it outlasts the first hour": {0, 150 * time.Minute},
	} {
		kit.Bubble(t, name, func(t *testing.T) {
			server := &fakearm.Server{Duration: tt.operation}
			transport := over(server)
			ctx := t.Context()
			if tt.deadline > 0 {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, tt.deadline)
				defer cancel()
			}
			_, err := newAzcore(t, server, transport)(ctx, http.MethodPut, child(listed, http.MethodPut, 0))
			require.NoError(t, err)
			assert.NoError(t, ctx.Err(), "it answers before the deadline")

			another := over(server)
			another.Locks = transport.Locks
			hurried, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			_, err = newAzcore(t, server, another)(hurried, http.MethodPut, child(listed, http.MethodPut, 1))
			kit.AssertVerdict(t, classify.Verdict{Kind: classify.Busy}, err)
			_, err = newAzcore(t, server, another)(t.Context(), http.MethodPut, child(listed, http.MethodPut, 2))
			require.NoError(t, err)
			assert.Equal(t, 2, server.Submissions())
		})
	}
}

func TestThrottledPollsKeepTheKeyUnderOnce(t *testing.T) {
	onEachSDK(t, "", func(t *testing.T, s sdk) {
		var seen sync.Map
		server := new(fakearm.Server)
		server.Gateway = func(r *http.Request, serve func() fakearm.Reply) fakearm.Reply {
			if _, again := seen.LoadOrStore(r.URL.Path, true); r.Method == http.MethodGet && !again {
				return fakearm.Refusal(429, "TooManyRequests")
			}
			return serve()
		}
		transport := over(server)
		transport.Retry = retryable.Once()
		made, _ := changeAll(t, s.newClient(t, server, transport), http.MethodPut, listed, 5)
		assert.Equal(t, 5, made)
	})
}

func TestNoWaitReturnsTheAcceptanceOfAChangeThatHoldsNoKey(t *testing.T) {
	for parent, want := range map[string]time.Duration{unlisted: 0, listed: 4 * time.Second} {
		onEachSDK(t, fmt.Sprint(want), func(t *testing.T, s sdk) {
			server := new(fakearm.Server)
			transport := over(server)
			transport.NoWait = true
			took, err := kit.Timed(func() error {
				_, err := s.newClient(t, server, transport)(anHour(t), http.MethodPut, parent)
				return err
			})
			require.NoError(t, err)
			assert.Equal(t, want, took)
		})
	}
}

func TestADeleteWhoseOperationGoesWithItsResourceSucceedsAtOnce(t *testing.T) {
	for _, s := range []sdk{azcoreSDK, goAzureSDK} { // go-autorest takes that 404 for a failure, with or without the Transport
		kit.Bubble(t, s.name, func(t *testing.T) {
			hub, began := group+"/Microsoft.Devices/IotHubs/h", time.Now()
			server := &fakearm.Server{Gateway: func(*http.Request, func() fakearm.Reply) fakearm.Reply {
				if time.Since(began) < 20*time.Second {
					return fakearm.Reply{Status: 202}.With("Location", fakearm.Host+hub+"/operationResults/1?api-version=1")
				}
				return fakearm.Refusal(404, "ResourceNotFound")
			}}
			require.NoError(t, s.newClient(t, server, over(server)).thenPoll(t.Context(), http.MethodDelete, hub))
			assert.Less(t, time.Since(began), 40*time.Second)
		})
	}
}

func TestAResourceThatRestsInAStateOfItsOwnIsNotWaitedFor(t *testing.T) {
	for _, state := range []string{"Created", "Pending"} {
		kit.Bubble(t, state, func(t *testing.T) {
			server := &fakearm.Server{Gateway: func(*http.Request, func() fakearm.Reply) fakearm.Reply { return fakearm.Resource(http.StatusOK, state) }}
			took, err := kit.Timed(func() error {
				_, err := newAzcore(t, server, over(server))(t.Context(), http.MethodPut, listed)
				return err
			})
			require.NoError(t, err)
			assert.Zero(t, took)
		})
	}
}

func TestAPOSTThatLostAzcoresTryTimeoutStillEnds(t *testing.T) {
	kit.Bubble(t, "", func(t *testing.T) {
		server := compare.Protocol(func(r *http.Request, _ []byte) (compare.Reply, error) { return compare.Reply{}, kit.Hang(r.Context()) })
		took, err := kit.Timed(func() error {
			_, err := azcoreSDK.connect(t, server, over(server), 30*time.Second).change(t.Context(), http.MethodPost, listed+"/restart", content)
			return err
		})
		require.Error(t, err)
		assert.Equal(t, 5*time.Minute, took)
	})
}

func TestACreateThatMeetsItsOwnFailedResourceGetsTheFailure(t *testing.T) {
	onEachSDK(t, "", func(t *testing.T, s sdk) {
		server := &fakearm.Server{FailWith: "RetryableError"}
		server.Gateway = func(r *http.Request, serve func() fakearm.Reply) fakearm.Reply {
			if r.Method == http.MethodPut && server.Submissions() > 1 {
				return fakearm.Refusal(http.StatusPreconditionFailed, "PreconditionFailed")
			}
			return serve()
		}
		assert.ErrorContains(t, s.newClient(t, server, over(server)).thenPoll(t.Context(), http.MethodPut, listed), "RetryableError")
	})
}

func TestARefusalLeavesTimeForTheSDKsOwnRepeatsOfIt(t *testing.T) {
	const latency = 100 * time.Millisecond // go-autorest sends a 409 three times
	for deadline := 3*latency + time.Millisecond; deadline < 10*latency; deadline += latency / 10 {
		onEachSDK(t, deadline.String(), func(t *testing.T, s sdk) {
			server := &fakearm.Server{Conflict: fakearm.Refuse, Latency: latency}
			server.Occupy(unlisted, time.Hour)
			ctx, cancel := context.WithTimeout(t.Context(), deadline)
			defer cancel()
			_, err := s.newClient(t, server, over(server))(ctx, http.MethodPut, unlisted)
			assert.True(t, classify.HasCode(err, "AnotherOperationInProgress"), "%v", err)
		})
	}
}
