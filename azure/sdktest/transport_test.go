package sdktest_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/azure/internal/fakearm"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/progress"
)

func child(parent, method string, n int) string {
	id := fmt.Sprintf("%s/children/c%d", parent, n)
	if method == http.MethodPost {
		return id + "/restart"
	}
	return id
}

// changeAll changes n children of parent at once, and returns how many calls succeeded and how long that took.
func changeAll(t *testing.T, client begin, method, parent string, n int) (int, time.Duration) {
	var (
		wg        sync.WaitGroup
		successes atomic.Int32
	)
	began := time.Now()
	for i := range n {
		wg.Go(func() {
			if client.thenPoll(t.Context(), method, child(parent, method, i)) == nil {
				successes.Add(1)
			}
		})
	}
	wg.Wait()
	return int(successes.Load()), time.Since(began)
}

// TestTransportFigures pins the table in docs/reference/benchmarks.md, and prints it with -v.
func TestTransportFigures(t *testing.T) {
	const short, long = fakearm.OperationTime, 5 * time.Minute
	for _, tt := range []struct {
		name, parent  string
		conflict      fakearm.Conflict
		operation     time.Duration
		retryAfter    string
		changes, puts int
		seconds       float64
	}{
		{"a listed parent", listed, fakearm.FailOperation, short, "", 10, 10, 41.5},
		{"an unlisted parent whose operations fail", unlisted, fakearm.FailOperation, short, "", 10, 19, 41.5},
		{"an unlisted parent that refuses", unlisted, fakearm.Refuse, short, "", 10, 19, 41.5},
		{"one child", unlisted, fakearm.Allow, short, "", 1, 1, 5.05},
		{"children that never conflict", unlisted, fakearm.Allow, short, "", 100, 100, 5.05},

		{"operations that end just after a poll", listed, fakearm.FailOperation, 3100 * time.Millisecond, "", 10, 10, 41.5},
		{"long operations", listed, fakearm.FailOperation, long, "", 10, 10, 3067.2},
		{"long operations with Retry-After", listed, fakearm.FailOperation, long, "10", 10, 10, 3001.5},
		{"long operations under an unlisted parent that refuses", unlisted, fakearm.Refuse, long, "", 10, 70, 3067.2},
		{"long operations under an unlisted parent, which fail", unlisted, fakearm.FailOperation, long, "", 10, 70, 3067.2},
		{"short operations with Retry-After", listed, fakearm.FailOperation, short, "10", 10, 10, 101.5},
	} {
		onEachSDK(t, tt.name, func(t *testing.T, s sdk) {
			server := &fakearm.Server{Conflict: tt.conflict, Duration: tt.operation, Latency: 50 * time.Millisecond, RetryAfter: tt.retryAfter}
			transport := over(server)
			transport.Authorize = authorize
			successes, took := changeAll(t, s.newClient(t, server, transport), http.MethodPut, tt.parent, tt.changes)
			t.Logf("%d of %d made, %d PUTs, %v", len(server.Made()), tt.changes, server.Submissions(), took)
			assert.Equal(t, tt.changes, successes)
			assert.Len(t, server.Made(), tt.changes)
			assert.LessOrEqual(t, server.Submissions(), tt.puts)
			assert.LessOrEqual(t, took.Seconds(), tt.seconds)
		})
	}
	onEachSDK(t, "without the Transport", func(t *testing.T, s sdk) {
		server := new(fakearm.Server)
		successes, _ := changeAll(t, s.newClient(t, server, nil), http.MethodPut, listed, 10)
		t.Logf("%d of 10 made, %d PUTs", len(server.Made()), server.Submissions())
		assert.Equal(t, 1, successes)
		assert.Equal(t, 10, server.Submissions())
	})
}

// Two aliases of a provider are two processes, each with a Transport and locks of its own.
func TestTransportsThatShareNoLocksStillMakeEveryChangeOnce(t *testing.T) {
	onEachSDK(t, "", func(t *testing.T, s sdk) {
		server := new(fakearm.Server)
		var wg sync.WaitGroup
		for _, database := range []string{"/databases/a", "/databases/b"} {
			client := s.newClient(t, server, over(server))
			wg.Go(func() {
				successes, _ := changeAll(t, client, http.MethodPut, listed+database, 5)
				assert.Equal(t, 5, successes)
			})
		}
		wg.Wait()
		assert.Len(t, server.Made(), 10)
		assert.Greater(t, server.Submissions(), 10, "they never met")
	})
}

func TestEachMethodAndStyleOutlastsAStranger(t *testing.T) {
	for _, style := range fakearm.Styles {
		for _, method := range []string{http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodPost} {
			for name, conflict := range map[string]fakearm.Conflict{"failed": fakearm.FailOperation, "refused": fakearm.Refuse} {
				onEachSDK(t, fmt.Sprint(style, "/", method, "/", name), func(t *testing.T, s sdk) {
					server := &fakearm.Server{Style: style, Conflict: conflict}
					server.Occupy(listed, time.Minute)
					successes, _ := changeAll(t, s.newClient(t, server, over(server)), method, listed, 3)
					assert.Equal(t, 3, successes)
					assert.Len(t, server.Made(), 3)
					for _, r := range server.Requests() {
						if r.Method == method {
							assert.JSONEq(t, `{"location":"westus"}`, r.Body)
						} else {
							assert.Empty(t, r.Body)
						}
					}
				})
			}
		}
	}
}

func TestTheSDKReportsAFailedOperationInItsOwnWay(t *testing.T) {
	for _, style := range fakearm.Styles {
		onEachSDK(t, string(style), func(t *testing.T, s sdk) {
			server := &fakearm.Server{Style: style, FailWith: "QuotaExceeded"}
			require.Error(t, s.newClient(t, server, over(server)).thenPoll(t.Context(), http.MethodPut, listed))
			assert.Equal(t, 1, server.Submissions())
		})
	}
	onEachSDK(t, "behind an old Succeeded", func(t *testing.T, s sdk) {
		server := &fakearm.Server{FailWith: "QuotaExceeded", Gateway: func(r *http.Request, serve func() fakearm.Reply) fakearm.Reply {
			reply := serve()
			reply.Body = strings.Replace(reply.Body, "Creating", "Succeeded", 1)
			return reply
		}}
		assert.ErrorContains(t, s.newClient(t, server, over(server)).thenPoll(t.Context(), http.MethodPut, listed), "QuotaExceeded")
	})
}

// The Transport brings this about itself: the operation that met a conflict left the resource Failed.
func TestTheSDKReportsASuccessBehindAnOldFailed(t *testing.T) {
	onEachSDK(t, "", func(t *testing.T, s sdk) {
		server := new(fakearm.Server)
		server.Gateway = func(_ *http.Request, serve func() fakearm.Reply) fakearm.Reply {
			reply := serve()
			if server.Submissions() > 1 {
				reply.Body = strings.Replace(reply.Body, "Creating", "Failed", 1)
			}
			return reply
		}
		server.Occupy(listed, time.Second)
		require.NoError(t, s.newClient(t, server, over(server)).thenPoll(t.Context(), http.MethodPut, listed))
		assert.Len(t, server.Made(), 1)
	})
}

func TestPollsThatFailLeadToNoSecondSubmission(t *testing.T) {
	for _, style := range fakearm.Styles {
		for name, failure := range map[string]fakearm.Reply{
			"401": fakearm.Refusal(401, "ExpiredAuthenticationToken"), "404": fakearm.Refusal(404, "NotFound"),
			"429": fakearm.Refusal(429, "TooManyRequests"), "500": fakearm.Refusal(500, "InternalServerError"),
			"gateway": fakearm.Refusal(409, "AnotherOperationInProgress").With("x-ms-failure-cause", "gateway"), "no answer": {Err: io.ErrUnexpectedEOF},
		} {
			onEachSDK(t, fmt.Sprint(style, "/", name), func(t *testing.T, s sdk) {
				until := time.Now().Add(20 * time.Second)
				server := &fakearm.Server{Style: style, Duration: time.Minute, Gateway: func(r *http.Request, serve func() fakearm.Reply) fakearm.Reply {
					if r.Method == http.MethodGet && time.Now().Before(until) {
						return failure
					}
					return serve()
				}}
				successes, _ := changeAll(t, s.newClient(t, server, over(server)), http.MethodPut, listed, 2)
				assert.Equal(t, 2, successes)
				assert.Equal(t, 2, server.Submissions())
			})
		}
	}
}

func TestATokenThatExpiresInTheQueueIsReplaced(t *testing.T) {
	for _, withAuthorize := range []bool{true, false} {
		onEachSDK(t, fmt.Sprint("Authorize ", withAuthorize), func(t *testing.T, s sdk) {
			server := &fakearm.Server{Duration: 4 * time.Minute}
			transport, want := over(server), 5
			if withAuthorize {
				transport.Authorize = authorize
			} else if s.name == goAzureSDK.name { // azcore signs each request, and go-autorest signs its repeat of a 409
				want = 3 // the others are sent after tokenLife
			}
			successes, _ := changeAll(t, s.newClient(t, server, transport), http.MethodPut, listed, 5)
			assert.Equal(t, want, successes)
			assert.Len(t, server.Made(), want)
		})
	}
}

func TestAContextThatEndsAtEachStage(t *testing.T) {
	for _, tt := range []struct {
		stage, outcome string
		submissions    int
	}{
		{"queue", "not sent", 0}, {"submission", "unknown", 1}, {"acceptance", "accepted", 1}, {"polling", "accepted", 1}, {"pause", "refused", 1},
	} {
		onEachSDK(t, tt.stage, func(t *testing.T, s sdk) {
			ctx, events := kit.Observe(t.Context())
			ctx, cancel := context.WithTimeout(ctx, time.Hour)
			defer cancel()
			time.AfterFunc(100*time.Millisecond, cancel)
			server := &fakearm.Server{Conflict: fakearm.Refuse}
			transport := over(server)
			switch tt.stage {
			case "queue":
				held, err := transport.Locks.Lock(t.Context(), strings.ToLower(listed))
				require.NoError(t, err)
				defer held.Unlock()
			case "submission":
				server.Gateway = func(r *http.Request, _ func() fakearm.Reply) fakearm.Reply {
					return fakearm.Reply{Err: kit.Hang(r.Context())}
				}
			case "acceptance":
				server.Gateway = func(_ *http.Request, serve func() fakearm.Reply) fakearm.Reply {
					<-ctx.Done()
					return serve()
				}
			case "pause":
				server.Occupy(listed, time.Hour)
			}
			began := time.Now()
			_, err := s.newClient(t, server, transport)(ctx, http.MethodPost, listed+"/stop")

			assert.Equal(t, 100*time.Millisecond, time.Since(began))
			assert.Equal(t, tt.submissions, server.Submissions())
			require.NotEmpty(t, events(progress.Finished))
			assert.Equal(t, tt.outcome, events(progress.Finished)[0].State)
			if s.name != "go-azure-sdk" { // which reports the context's error, whatever the answer
				assert.Equal(t, tt.outcome == "accepted", err == nil, "%v", err)
			}
			if tt.stage != "queue" {
				assert.Zero(t, kit.ClosedFor(t, transport.Locks, strings.ToLower(listed)))
			}
		})
	}
}

func TestALostLeaseLeavesThePollingToTheSDK(t *testing.T) {
	onEachSDK(t, "", func(t *testing.T, s sdk) {
		server, backend := &fakearm.Server{Duration: time.Minute}, new(kit.Backend)
		transport := over(server)
		transport.Locks.Backend = backend
		time.AfterFunc(10*time.Second, func() { backend.Expire(strings.ToLower(listed)) })
		ctx, events := kit.Observe(t.Context())
		require.NoError(t, s.newClient(t, server, transport).thenPoll(ctx, http.MethodPut, listed))
		assert.Len(t, server.Made(), 1)
		require.Len(t, events(progress.Failed), 1)
		assert.Equal(t, 10*time.Second, events(progress.Failed)[0].Elapsed)
	})
}

func TestOnlyTheSDKsOwnRetriesRepeatAServerError(t *testing.T) {
	for method, byAzcore := range map[string]int{http.MethodPost: 1, http.MethodPut: 4} {
		onEachSDK(t, method, func(t *testing.T, s sdk) {
			alone, server := fakearm.Script(fakearm.Refusal(500, "InternalServerError")), fakearm.Script(fakearm.Refusal(500, "InternalServerError"))
			require.Error(t, s.newClient(t, alone, nil).thenPoll(t.Context(), method, child(listed, method, 0)))
			require.Error(t, s.newClient(t, server, over(server)).thenPoll(t.Context(), method, child(listed, method, 0)))
			assert.Greater(t, alone.Submissions(), 1)
			if s.name == "azcore" {
				assert.Equal(t, byAzcore, server.Submissions())
			} else {
				assert.InDelta(t, alone.Submissions(), server.Submissions(), 1, "go-azure-sdk's last try ties with the deadline")
			}
		})
	}
}
