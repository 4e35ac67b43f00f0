package armhttp_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/azure/armhttp"
	"github.com/cloudmut/cloudmut/azure/internal/fakearm"
	"github.com/cloudmut/cloudmut/batch"
	"github.com/cloudmut/cloudmut/classify"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/progress"
	"github.com/cloudmut/cloudmut/retryable"
	"github.com/cloudmut/cloudmut/throttle"
)

func TestWhatIsFollowedAndWhatIsSubmittedAgain(t *testing.T) {
	creating, oldState := fakearm.Resource(201, "Creating"), made.With("Azure-AsyncOperation", pollURL)
	for _, tt := range []struct {
		name, method, id string
		replies          []reply
		traffic, outcome string
	}{
		{"done at once", "PUT", script, list(made), "PUT", "made"},
		{"nothing to delete", "DELETE", script, list(reply{Status: 204}), "DELETE", "made"},
		{"Azure-AsyncOperation outranks Location", "PUT", script, list(viaAsync.With("Location", "https://other.invalid/"), running, succeeded), "PUT GET GET", "made"},
		{"whatever the first body shows", "PUT", script, list(oldState, running, succeeded), "PUT GET GET", "made"},
		{"Location", "DELETE", part, list(viaLocation, viaLocation, reply{Status: 204}), "DELETE GET GET", "made"},
		{"Location that is the resource's address", "PUT", script, list(made.With("Location", fakearm.Host+script)), "PUT", "made"},
		{"provisioningState, with the key", "PATCH", script, list(creating, creating, made), "PATCH GET GET", "made"},
		{"provisioningState, with no key", "PUT", part, list(creating, creating, made), "PUT GET GET", "made"},
		{"a state of the resource's own, with no key", "PUT", part, list(fakearm.Resource(200, "Active")), "PUT", "accepted"},
		{"the same, after a while", "PUT", part, list(creating, fakearm.Resource(200, "Running")), "PUT GET", "accepted"},
		{"Location answers 200 and InProgress", "PUT", script, list(viaLocation, fakearm.Operation("InProgress", ""), made), "PUT GET GET", "made"},
		{"Location answers with a resource that is Running", "PUT", script, list(viaLocation, running), "PUT GET", "made"},
		{"a DELETE whose operation is below the resource", "DELETE", script, list(viaLocation.With("Location", script+"/operationResults/1"), missing), "DELETE GET", "made"},
		{"a 202 with nothing to poll", "POST", cluster + "/stop", list(reply{Status: 202}), "POST", "accepted"},
		{"failed at once", "PUT", script, list(fakearm.Resource(200, "Failed")), "PUT", "failed"},
		{"a poll with no status", "PUT", script, list(viaAsync, reply{Status: 200, Body: "{}"}, succeeded), "PUT GET GET", "made"},
		{"a 202 with no status", "PUT", script, list(viaAsync, reply{Status: 202}, succeeded), "PUT GET GET", "made"},
		{"Azure-AsyncOperation answers with the resource", "PUT", script, list(viaAsync, creating, made), "PUT GET GET", "made"},
		{"the same, and it failed", "PUT", script, list(viaAsync, fakearm.Resource(200, "Failed")), "PUT GET", "failed"},
		{"a DELETE whose Location is the resource", "DELETE", script, list(viaLocation.With("Location", script), fakearm.Resource(200, "Deleting"), missing), "DELETE GET GET", "made"},
		{"a 404 from any other Location", "DELETE", script, list(viaLocation, missing, made), "DELETE GET GET", "made"},
		{"a 404 from a PUT's own Location", "PUT", script, list(viaLocation.With("Location", script), missing, made), "PUT GET GET", "made"},
		{"a first body that breaks off", "PUT", script, list(reply{Status: 201, Breaks: true}, creating, made), "PUT GET GET", "made"},
		{"the same, with no key", "PUT", part, list(reply{Status: 201, Breaks: true}), "PUT", "accepted"},
		{"a poll that breaks off", "PUT", script, list(viaLocation, reply{Status: 200, Breaks: true}, made), "PUT GET GET", "made"},
		{"a poll that is Busy", "PUT", script, list(viaAsync, busy, succeeded), "PUT GET GET", "made"},
		{"the gateway's 400", "PUT", script, list(viaLocation, propagating.With("x-ms-failure-cause", "gateway"), made), "PUT GET GET", "made"},

		{"refused", "PUT", script, list(busy, throttled, propagating, made), "PUT PUT PUT PUT", "made"},
		{"failed as Busy", "PUT", script, list(viaAsync, maintenance, made), "PUT GET PUT", "made"},
		{"failed as Throttled", "PUT", script, list(viaAsync, fakearm.Operation("Failed", "TooManyRequests"), made), "PUT GET PUT", "made"},
		{"failed as Propagating", "PUT", script, list(viaLocation, propagating, made), "PUT GET PUT", "made"},
		{"Location answers 200 and Failed", "PUT", script, list(viaLocation, maintenance, made), "PUT GET PUT", "made"},
		{"the cause is in details", "PUT", script, list(viaAsync, reply{Status: 200, Body: `{"status":"failed","Error":{"code":"ResourceOperationFailure","details":[{"code":"ServiceIsInMaintenance"}]}}`}, made), "PUT GET PUT", "made"},
		{"a 429 that is RetryableError", "POST", cluster + "/stop", list(fakearm.Refusal(429, "RetryableError"), made), "POST POST", "made"},
		{"failed as RetryableError", "PUT", script, list(viaAsync, fakearm.Operation("Failed", "RetryableError"), made), "PUT GET PUT", "made"},
		{"a bare Conflict, by its message", "PUT", script, list(viaAsync, failedWith(`{"code":"Conflict","message":"Another operation is in progress."}`), made), "PUT GET PUT", "made"},
		{"the user's rule", "PUT", script, list(viaAsync, fakearm.Operation("Failed", "Zebra"), made), "PUT GET PUT", "made"},

		{"a 500", "PUT", script, list(serverError), "PUT", "unknown"},
		{"a 503 that is Throttled", "PUT", script, list(fakearm.Refusal(503, "ServerBusy")), "PUT", "unknown"},
		{"a 500 after Busy", "PUT", part, list(busy, serverError), "PUT PUT", "unknown"},
		{"a lost answer", "PUT", script, list(reply{Err: io.ErrUnexpectedEOF}), "PUT", "unknown"},
		{"Base's error is Busy", "PUT", script, list(reply{Err: kit.ErrBusy}), "PUT", "refused"},
		{"an old etag", "PUT", script, list(fakearm.Refusal(412, "PreconditionFailed")), "PUT", "refused"},
		{"not found", "PUT", script, list(fakearm.Refusal(404, "ParentResourceNotFound")), "PUT", "refused"},
		{"an unregistered provider, which the SDK mends", "PUT", script, list(fakearm.Refusal(409, "MissingSubscriptionRegistration")), "PUT", "refused"},
		{"failed as Transient", "PUT", script, list(viaAsync, fakearm.Operation("Failed", "InternalServerError")), "PUT GET", "failed"},
		{"a script's output", "POST", widget + "/runcommand", list(viaAsync, failedWith(scriptFailure)), "POST GET", "failed"},
		{"a script's output that has a code", "PUT", script, list(viaAsync, failedWith(`{"code":"ScriptError","message":"{\"code\": \"TooManyRequests\"}"}`)), "PUT GET", "failed"},
		{"a deployment with a Busy detail", "PUT", deployment, list(viaAsync, failedWith(`{"code":"DeploymentFailed","details":[{"code":"AnotherOperationInProgress"}]}`)), "PUT GET", "failed"},
		{"a deployment with a Busy code", "PUT", deployment, list(viaAsync, maintenance), "PUT GET", "failed"},
		{"preempted", "PUT", script, list(viaAsync, fakearm.Operation("Canceled", "OperationPreempted")), "PUT GET", "failed"},
		{"a failed delete", "DELETE", script, list(viaLocation, fakearm.Refusal(400, "InvalidParameter")), "DELETE GET", "failed"},
	} {
		kit.Bubble(t, tt.name, func(t *testing.T) {
			ctx, events := kit.Observe(t.Context())
			server := fakearm.Script(tt.replies...)
			transport := over(server)
			transport.Retry.For = retryable.Windows{Transient: time.Hour, Outdated: time.Hour, NotFound: time.Hour}
			transport.Retry.Rules = classify.Rules{{Code: "Zebra", Kind: classify.Busy}}
			got := do(transport, request(ctx, t, tt.method, tt.id))

			assert.Equal(t, tt.traffic, server.Traffic())
			finished := events(progress.Finished)
			require.Len(t, finished, 1)
			assert.Equal(t, tt.id, finished[0].Name)
			assert.Equal(t, server.Submissions(), finished[0].Attempt)
			assert.Equal(t, tt.outcome, finished[0].State)
			hidden := got.status/100 == 2 && finished[0].Err != nil
			assert.Equal(t, hidden, len(events(progress.Failed)) == 1, "progress is told what the answer does not show")
			if last := tt.replies[len(tt.replies)-1]; server.Requests()[len(server.Requests())-1].Method == tt.method {
				assertUnchanged(t, last, got)
			}
		})
	}
}

func TestTheAnswerIsChangedInTwoWaysOnly(t *testing.T) {
	const old = `{"id":12345678901234567890,"properties":{"provisioningState":"Succeeded","x":[1]}}`
	first := reply{Status: 200, Body: old}.With("Azure-AsyncOperation", pollURL, "Content-Length", fmt.Sprint(len(old)), "ETag", "e")
	slow := first.With("Retry-After", "30", "retry-after-ms", "20000", "x-ms-retry-after-ms", "20000")

	kit.Bubble(t, "Retry-After", func(t *testing.T) {
		server := fakearm.Script(slow, running.With("Retry-After", "17"), succeeded)
		began := time.Now()
		assertUnchanged(t, first.With("Retry-After", "1"), put(t.Context(), t, over(server), script))
		assert.Equal(t, 37*time.Second, time.Since(began), "the service's pauses are kept")
	})
	kit.Bubble(t, "an old Succeeded", func(t *testing.T) {
		want := first.With("Retry-After", "1", "Content-Length", fmt.Sprint(len(old)-1))
		want.Body = `{"id":12345678901234567890,"properties":{"provisioningState":"Updating","x":[1]}}`
		assertUnchanged(t, want, put(t.Context(), t, over(fakearm.Script(slow, fakearm.Operation("Failed", "BadRequest"))), script))
	})
	kit.Bubble(t, "an old Failed", func(t *testing.T) {
		server := fakearm.Script(fakearm.Resource(200, "Failed").With("Azure-AsyncOperation", pollURL), succeeded)
		assert.Equal(t, fakearm.Resource(200, "Updating").Body, put(t.Context(), t, over(server), script).body)
	})
}

func TestAPollThatSeesOnlyRunningKeepsTheKeyPastTheTransientWindow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		transport := over(fakearm.Script(viaAsync, reply{Status: 202}))
		result := kit.Go(func() response { return put(kit.CancelAfter(t, 20*time.Minute, nil), t, transport, script) })
		time.Sleep(19 * time.Minute)
		assert.True(t, isHeld(t, transport.Locks, cluster))
		assertUnchanged(t, viaAsync, result())
	})
}

func TestARelativeURLIsResolvedAgainstTheRequestThatGotIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := fakearm.Script(viaLocation.With("Location", "/operations/1?step=1"), viaLocation.With("Location", "?step=2"), made)
		put(t.Context(), t, over(server), script)
		require.Len(t, server.Requests(), 3)
		assert.Equal(t, fakearm.Host+"/operations/1?step=1", server.Requests()[1].URL.String())
		assert.Equal(t, fakearm.Host+"/operations/1?step=2", server.Requests()[2].URL.String())
	})
}

func TestALeaseThatIsLostWhileSubmittingIsAmbiguous(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		backend := new(kit.Backend)
		transport := over(roundTripper(func(r *http.Request) (*http.Response, error) { return nil, kit.Hang(r.Context()) }))
		transport.Locks.Backend = backend
		time.AfterFunc(time.Second, func() { backend.Expire(cluster) })
		err := put(t.Context(), t, transport, script).err
		assert.ErrorIs(t, err, keyedmutex.ErrLost)
		kit.AssertVerdict(t, classify.Verdict{Ambiguous: true, Final: true}, err)
	})
}

func TestTheLastAnswerGoesBackWhenTheRetriesRunOut(t *testing.T) {
	for _, id := range []string{script, part} {
		synctest.Test(t, func(t *testing.T) {
			last := busy.With("Retry-After", "7", "ETag", "last")
			server := fakearm.Script(busy, busy, last, made)
			transport := over(server)
			transport.Retry.MaxAttempts = 3
			assertUnchanged(t, last, put(t.Context(), t, transport, id))
			assert.Equal(t, 3, server.Submissions())
		})
	}
}

func TestAnAcceptanceGoesBackWhenItsEndIsNotSeen(t *testing.T) {
	for _, tt := range []struct {
		name  string
		poll  reply
		took  time.Duration
		setUp func(*armhttp.Transport, context.CancelFunc)
	}{
		{"500 for good", serverError, 5 * time.Minute, nil},
		{"a dead token", fakearm.Refusal(401, "ExpiredAuthenticationToken"), 2 * time.Minute, nil},
		{"For.Transient", serverError, time.Minute, func(tr *armhttp.Transport, _ context.CancelFunc) { tr.Retry.For.Transient = time.Minute }},
		{"Once", serverError, 5 * time.Minute, func(tr *armhttp.Transport, _ context.CancelFunc) { tr.Retry = retryable.Once() }},
		{"throttled polls", throttled, time.Hour, func(tr *armhttp.Transport, _ context.CancelFunc) { tr.Retry = retryable.Once() }},
		{"Timeout", viaLocation, time.Minute, func(tr *armhttp.Transport, _ context.CancelFunc) { tr.Retry.Timeout = time.Minute }},
		{"the context", viaLocation, time.Minute, func(_ *armhttp.Transport, cancel context.CancelFunc) { time.AfterFunc(time.Minute, cancel) }},
		{"the lease", viaLocation, time.Minute, func(tr *armhttp.Transport, _ context.CancelFunc) {
			backend := new(kit.Backend)
			tr.Locks.Backend = backend
			time.AfterFunc(time.Minute, func() { backend.Expire(cluster) })
		}},
	} {
		kit.Bubble(t, tt.name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			ctx, events := kit.Observe(ctx)
			first := viaLocation.With("Retry-After", "10")
			server := fakearm.Script(first, tt.poll)
			transport := over(server)
			if tt.setUp != nil {
				tt.setUp(transport, cancel)
			}
			began := time.Now()
			assertUnchanged(t, first, put(ctx, t, transport, script))
			assert.WithinRange(t, time.Now(), began.Add(tt.took), began.Add(tt.took+20*time.Second))
			assert.Equal(t, 1, server.Submissions())
			require.Len(t, events(progress.Failed), 1)
			err := events(progress.Failed)[0].Err
			kit.AssertVerdict(t, classify.Verdict{Ambiguous: true, Final: true}, err)
			assert.Equal(t, tt.name == "the lease", errors.Is(err, keyedmutex.ErrLost))
			assert.False(t, isHeld(t, transport.Locks, cluster))
		})
	}
}

func TestOnlyPollsThatFailInARowCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		polls := 0
		server := &fakearm.Server{Duration: 20 * time.Minute, Gateway: func(_ *http.Request, serve func() reply) reply {
			if polls++; polls%2 == 0 {
				return serverError
			}
			return serve()
		}}
		assert.Equal(t, "1", put(t.Context(), t, over(server), script).header.Get("Retry-After"))
	})
}

func TestAttemptTimeoutBoundsOneRequest(t *testing.T) {
	for hangs, traffic := range map[int]string{1: "PUT", 2: "PUT GET GET"} {
		synctest.Test(t, func(t *testing.T) {
			server := &fakearm.Server{}
			server.Gateway = func(r *http.Request, serve func() reply) reply {
				if len(server.Requests()) == hangs {
					return reply{Err: kit.Hang(r.Context())}
				}
				return serve()
			}
			transport := over(server)
			transport.Retry.AttemptTimeout = 5 * time.Second
			got := put(t.Context(), t, transport, script)
			assert.Equal(t, traffic, server.Traffic())
			if hangs == 1 {
				assert.ErrorIs(t, got.err, context.DeadlineExceeded)
				assert.True(t, classify.Of(got.err).Ambiguous)
			} else {
				assert.Equal(t, "1", got.header.Get("Retry-After"))
			}
		})
	}
}

func TestABadPolicyIsAnErrorThatNamesTheField(t *testing.T) {
	for field, policy := range map[string]retryable.Policy{"Retry.VerifyFirst": {VerifyFirst: true}, "MaxAttempts": {MaxAttempts: -1}} {
		server := fakearm.Script(made)
		transport := over(server)
		transport.Retry = policy
		ctx, events := kit.Observe(t.Context())
		err := put(ctx, t, transport, script).err
		require.Len(t, events(progress.Finished), 1, "go-azure-sdk can drop the error")
		assert.Equal(t, "not sent", events(progress.Finished)[0].State)
		assert.ErrorContains(t, err, field)
		kit.AssertVerdict(t, classify.Verdict{Kind: classify.Invalid}, err)
		assert.Empty(t, server.Traffic())
	}
}

func TestEachRequestToARMWaitsForItsThrottle(t *testing.T) {
	for _, tt := range []struct {
		paused, method, id string
		at                 []float64
	}{
		{"arm.invalid/s/write", "PUT", script, []float64{30, 30}},
		{"arm.invalid/s/write", "POST", cluster + "/listKeys", []float64{30}},
		{"arm.invalid/s/write", "DELETE", script, []float64{0, 0}},
		{"arm.invalid/s/delete", "DELETE", script, []float64{30, 30}},
		{"arm.invalid/s/read", "GET", "/subscriptions/S/providers/Microsoft.Kusto/clusters", []float64{30}},
		{"arm.invalid/s/read", "PUT", script, []float64{0, 30}},
		{"arm.invalid/other/write", "PUT", script, []float64{0, 0}},
		{"Retry.Throttle", "PUT", script, []float64{30, 30}},
	} {
		kit.Bubble(t, fmt.Sprint(tt.paused, " ", tt.method), func(t *testing.T) {
			server := fakearm.Script(viaAsync.With("Azure-AsyncOperation", fakearm.Host+"/subscriptions/s/operations/1"), succeeded)
			transport := over(server)
			transport.Throttles = new(throttle.Set)
			transport.Retry.Throttle, transport.Retry.AttemptTimeout = transport.Throttles.For("Retry.Throttle"), time.Second
			kit.Pause(t, transport.Throttles.For(tt.paused), 30*time.Second)
			began := time.Now()
			require.NoError(t, do(transport, request(t.Context(), t, tt.method, tt.id)).err)
			require.Len(t, server.Requests(), len(tt.at))
			for i, r := range server.Requests() {
				assert.InDelta(t, tt.at[i], r.At.Sub(began).Seconds(), 8)
			}
		})
	}
}

func TestAThrottleLearnsFromTheAnswers(t *testing.T) {
	for _, method := range []string{"GET", "PUT"} {
		kit.Bubble(t, method, func(t *testing.T) {
			refusal := throttled.With("Retry-After", "30")
			server := fakearm.Script(refusal)
			transport := over(server)
			transport.Throttles, transport.Retry = new(throttle.Set), retryable.Once()
			ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
			defer cancel()
			var got response
			for i := 0; i < 50 && got.err == nil; i++ {
				if got = do(transport, request(ctx, t, method, script)); got.err == nil {
					assertUnchanged(t, refusal, got)
				}
			}
			assert.ErrorIs(t, got.err, context.DeadlineExceeded)
			kit.AssertVerdict(t, classify.Verdict{Kind: classify.Throttled}, got.err)
			assert.Less(t, len(server.Requests()), 20)
		})
	}
}

func TestABatchIsNotHalvedAfterAPartWasMade(t *testing.T) {
	for _, key := range []string{"another key", cluster} {
		kit.Bubble(t, key, func(t *testing.T) {
			server := &fakearm.Server{Conflict: fakearm.Allow}
			transport := over(server)
			batcher := &batch.Batcher[string, bool]{Locks: transport.Locks, Apply: func(ctx context.Context, _ string, names []string) ([]batch.Result[bool], error) {
				require.NoError(t, put(ctx, t, transport, script+names[0]).err)
				return nil, kit.ErrInvalid // of a later part
			}}
			held, err := transport.Locks.Lock(t.Context(), key)
			require.NoError(t, err)
			var results []func() error
			for _, name := range []string{"a", "b"} {
				results = append(results, kit.Go(func() error { _, err := batcher.Do(t.Context(), key, name); return err }))
			}
			held.Unlock()
			for _, result := range results {
				assert.True(t, classify.Of(result()).Ambiguous)
			}
			assert.Equal(t, 1, server.Submissions())
		})
	}
}

func TestAChangeThatOutlivesAnApplyMakesItAmbiguous(t *testing.T) {
	for _, key := range []string{"another key", cluster} {
		kit.Bubble(t, key, func(t *testing.T) {
			transport := over(&fakearm.Server{Latency: time.Minute})
			var change func() response
			batcher := &batch.Batcher[string, bool]{Locks: transport.Locks, Apply: func(ctx context.Context, _ string, _ []string) ([]batch.Result[bool], error) {
				change = kit.Go(func() response { return put(context.WithoutCancel(ctx), t, transport, script) })
				return nil, kit.ErrInvalid
			}}
			_, err := batcher.Do(t.Context(), key, "a")
			assert.True(t, classify.Of(err).Ambiguous, "%v", err)
			assert.Equal(t, 201, change().status)
		})
	}
}
