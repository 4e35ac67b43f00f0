package resthttp_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/classify"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/internal/testkit/compare"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/resthttp"
	"github.com/cloudmut/cloudmut/retryable"
	"github.com/cloudmut/cloudmut/throttle"
)

func gzipped(r reply) reply {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, r.Body)
	_ = w.Close()
	return status(r.Status, b.String()).with("Content-Encoding", "gzip")
}

func TestWhatIsSentAgain(t *testing.T) {
	noDial := reply{err: &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}}
	for _, tt := range []struct {
		name, method string
		header       []string
		replies      []reply
		sent, status int
	}{
		{"refusals", "POST", nil, []reply{busy, throttled, propagating, status(423, ""), made}, 5, 200},
		{"a refusal in gzip", "POST", []string{"Accept-Encoding", "gzip"}, []reply{gzipped(busy), made}, 2, 200},
		{"a failed dial", "POST", nil, []reply{noDial, made}, 2, 200},
		{"a POST after a 502", "POST", nil, []reply{badGateway, made}, 1, 502},
		{"a 5xx that reads like a refusal", "POST", nil, []reply{status(500, "rate limit exceeded"), made}, 1, 500},
		{"a PATCH with no answer", "PATCH", nil, []reply{lost, made}, 1, 0},
		{"a POST with a key", "POST", []string{"Idempotency-Key", "k"}, []reply{badGateway, lost, made}, 3, 200},
		{"a GET after faults", "GET", nil, []reply{badGateway, lost, made}, 3, 200},
		{"a PUT after faults", "PUT", nil, []reply{badGateway, lost, made}, 3, 200},
		{"a repeat that is refused", "PUT", nil, []reply{badGateway, busy, made}, 2, 502},
		{"the same, after no answer", "PUT", nil, []reply{lost, status(400, "")}, 2, 0},
		{"a repeated DELETE's 404", "DELETE", nil, []reply{badGateway, status(404, "")}, 2, 404},
		{"a read that is Busy", "GET", nil, []reply{busy, made}, 1, 409},
		{"a delete that is Propagating", "DELETE", nil, []reply{propagating, made}, 1, 400},
		{"a bulk request of which a part was made", "POST", nil, []reply{status(400, `[{"status":201},{"status":429,"message":"rate limit exceeded"}]`), made}, 1, 400},
		{"a nonce that our repeat has used twice", "POST", nil, []reply{throttled, status(401, "")}, 2, 429},
		{"a bare 409", "POST", nil, []reply{status(409, ""), made}, 1, 409},
		{"a 501", "GET", nil, []reply{status(501, ""), made}, 1, 501},
		{"a redirect", "POST", nil, []reply{status(307, ""), made}, 1, 307},
	} {
		kit.Bubble(t, tt.name, func(t *testing.T) {
			s := answering(tt.replies...)
			assert.Equal(t, tt.status, send(&resthttp.Transport{Base: s}, request(t.Context(), t, tt.method, tt.header...)))
			require.Len(t, s.bodies, tt.sent)
			assert.Equal(t, s.bodies[0], s.bodies[tt.sent-1])
		})
	}
}

func TestTheLastAnswerComesAtTheEndOfItsWindow(t *testing.T) {
	for name, tt := range map[string]struct {
		reply         reply
		timeout, want time.Duration
		throttles     *throttle.Set
	}{
		"Busy":                        {reply: busy, want: 10 * time.Minute},
		"Throttled":                   {reply: throttled, want: 5 * time.Minute},
		"Throttled, in a queue":       {reply: throttled, want: 5 * time.Minute, throttles: new(throttle.Set)},
		"Propagating":                 {reply: propagating, want: 2 * time.Minute},
		"a fault":                     {reply: badGateway, want: 30 * time.Second},
		"the client's Timeout":        {reply: busy, timeout: time.Minute, want: 58 * time.Second},
		"a delay that passes it":      {reply: throttled.with("Retry-After", "90"), timeout: time.Minute},
		"a delay of more than a hour": {reply: throttled.with("Retry-After", "7200")},
	} {
		kit.Bubble(t, name, func(t *testing.T) {
			client := &http.Client{Transport: &resthttp.Transport{Base: answering(tt.reply), Throttles: tt.throttles}, Timeout: tt.timeout}
			took, err := kit.Timed(func() error {
				_, err := compare.Do[struct{}](t.Context(), client, http.MethodPut, host, "text")
				return err
			})
			assert.True(t, compare.HasStatus(err, tt.reply.Status), "%v", err)
			assert.InDelta(t, tt.want.Seconds(), took.Seconds(), 0.5+tt.want.Seconds()/25)
		})
	}
}

func TestAStatedDelayOfAnHourIsWaitedOut(t *testing.T) {
	for _, throttles := range []*throttle.Set{nil, new(throttle.Set)} {
		synctest.Test(t, func(t *testing.T) {
			reset := time.Now().Add(time.Hour)
			transport := &resthttp.Transport{Throttles: throttles, Base: compare.Protocol(func(*http.Request, []byte) (compare.Reply, error) {
				if time.Now().Before(reset) {
					return compare.Reply{Status: 403, Header: http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {fmt.Sprint(reset.Unix())}}}, nil
				}
				return made.Reply, nil
			})}
			var results []func() int
			for range 100 {
				results = append(results, kit.Go(func() int { return send(transport, request(t.Context(), t, "GET")) }))
			}
			for _, result := range results {
				assert.Equal(t, 200, result())
			}
		})
	}
}

func TestARequestInFlightKeepsAllTheCallersTime(t *testing.T) {
	for _, deadline := range []time.Duration{time.Minute, 0} {
		synctest.Test(t, func(t *testing.T) {
			takes := cmp.Or(deadline, 2*time.Hour) - time.Millisecond
			client := &http.Client{Timeout: deadline, Transport: &resthttp.Transport{Base: compare.Protocol(func(r *http.Request, _ []byte) (compare.Reply, error) {
				return made.Reply, kit.Sleep(r.Context(), takes)
			})}}
			_, err := compare.Do[struct{}](t.Context(), client, http.MethodPost, host, "text")
			assert.NoError(t, err)
		})
	}
}

func TestABodyIsSentAgainOnlyWhole(t *testing.T) {
	for name, tt := range map[string]struct {
		size   int
		length int64
		sent   int
	}{
		"of known length":      {9, 9, 2},
		"of unknown length":    {9, -1, 1},
		"too large to keep":    {8<<20 + 1, 8<<20 + 1, 1},
		"shorter than it says": {3, 9, 0},
	} {
		kit.Bubble(t, name, func(t *testing.T) {
			s, text := answering(throttled, made), strings.Repeat("x", tt.size)
			r := request(t.Context(), t, "PUT")
			r.Body, r.GetBody, r.ContentLength = io.NopCloser(strings.NewReader(text)), nil, tt.length
			assert.Equal(t, []int{0, 429, 200}[tt.sent], send(&resthttp.Transport{Base: s}, r))
			require.Len(t, s.bodies, tt.sent)
			for _, body := range s.bodies {
				assert.True(t, body == text, "the body differs")
			}
		})
	}
}

func oneKey(*http.Request) ([]string, bool) { return []string{"key"}, true }

func TestNoLateWriteOverANewerState(t *testing.T) {
	changed, absent := status(200, `{"v":2}`), status(404, "")
	for _, tt := range []struct {
		name    string
		header  []string
		age     time.Duration
		waits   bool // for a key
		replies []reply
		traffic string
		status  int
	}{
		{name: "after Busy", replies: []reply{made, busy}, traffic: "GET PUT", status: 409},
		{name: "throttled, and unchanged", replies: []reply{made, throttled, throttled, made}, traffic: "GET PUT GET GET PUT", status: 200},
		{name: "throttled, and changed", replies: []reply{made, throttled, changed}, traffic: "GET PUT GET", status: 429},
		{name: "absent, and now there", replies: []reply{absent, throttled, made}, traffic: "GET PUT GET", status: 429},
		{name: "the read fails", replies: []reply{made, throttled, status(403, "")}, traffic: "GET PUT GET", status: 429},
		{name: "a fault, and changed", replies: []reply{made, badGateway, changed}, traffic: "GET PUT GET", status: 502},
		{name: "a key, and changed", waits: true, replies: []reply{made, changed}, traffic: "GET GET GET", status: 409},
		{name: "a key, and no two answers are alike", waits: true, replies: []reply{made, changed, status(200, `{"v":3}`)}, traffic: "GET GET GET PUT", status: 200},
		{name: "a key, and unchanged", waits: true, replies: []reply{made}, traffic: "GET GET PUT", status: 200},
		{name: "with a precondition", header: []string{"If-Match", "e"}, replies: []reply{made, busy, made}, traffic: "GET PUT PUT", status: 200},
		{name: "long after the read", age: 2 * time.Minute, replies: []reply{made, busy, made}, traffic: "GET PUT PUT", status: 200},
	} {
		kit.Bubble(t, tt.name, func(t *testing.T) {
			s := answering(tt.replies...)
			transport := &resthttp.Transport{Base: s, Locks: new(keyedmutex.Mutex), Keys: oneKey}
			send(transport, request(t.Context(), t, "GET"))
			if time.Sleep(tt.age); tt.waits {
				held, err := transport.Locks.Lock(t.Context(), "key")
				require.NoError(t, err)
				held.UnlockAfter(time.Second)
			}
			resp, err := transport.RoundTrip(request(t.Context(), t, "PUT", tt.header...))
			require.NoError(t, err)
			defer resp.Body.Close()
			assert.Equal(t, tt.traffic, s.traffic())
			assert.Equal(t, tt.status, resp.StatusCode)
			assert.Equal(t, tt.status == 409, classify.Is(classify.FromResponse(resp), classify.Busy))
		})
	}
}

func TestADecoderNeedNotReadToTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		padded := status(200, `{"v":1}`+strings.Repeat("\n", 5000))
		s := answering(padded, throttled, padded)
		client := &http.Client{Transport: &resthttp.Transport{Base: s}}
		for _, method := range []string{"GET", "PUT"} {
			_, err := compare.Do[struct{}](t.Context(), client, method, host, "")
			require.NoError(t, err)
		}
		assert.Equal(t, "GET PUT GET PUT", s.traffic())
	})
}

func TestACallBehindAKeyIsBusyBeforeItsDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, locks := answering(made), new(keyedmutex.Mutex)
		held, err := locks.Lock(t.Context(), "key")
		require.NoError(t, err)
		defer held.Unlock()
		client := &http.Client{Timeout: time.Minute, Transport: &resthttp.Transport{Base: s, Locks: locks, Keys: oneKey}}
		_, err = compare.Do[struct{}](t.Context(), client, http.MethodPost, host, "")
		kit.AssertVerdict(t, classify.Verdict{Kind: classify.Busy}, err)
		assert.True(t, os.IsTimeout(err))
		assert.Empty(t, s.traffic())
	})
}

func TestInsideRunTheRetryingIsLeftToIt(t *testing.T) {
	for name, tt := range map[string]struct {
		idempotent bool
		replies    []reply
		applies    int
		want       cloudmut.Outcome
	}{
		"a refusal":           {false, []reply{busy, made}, 2, cloudmut.Made},
		"a fault":             {false, []reply{badGateway, made}, 1, cloudmut.Unknown},
		"one that reads well": {false, []reply{status(503, `{"code":"Throttling"}`), made}, 1, cloudmut.Unknown},
		"Idempotent":          {true, []reply{badGateway, made}, 2, cloudmut.Made},
	} {
		kit.Bubble(t, name, func(t *testing.T) {
			s, applies := answering(tt.replies...), 0
			client := &http.Client{Transport: &resthttp.Transport{Base: s}}
			err := cloudmut.Run(t.Context(), cloudmut.Mutation{Idempotent: tt.idempotent, Apply: func(ctx context.Context) error {
				applies++
				_, err := compare.Do[struct{}](ctx, client, http.MethodPut, host, "text")
				return err
			}})
			assert.Equal(t, tt.want, cloudmut.OutcomeOf(err))
			assert.Equal(t, []int{tt.applies, tt.applies}, []int{applies, len(s.methods)})
		})
	}
}

func TestABadPolicyIsAnErrorThatNamesTheField(t *testing.T) {
	s := answering(made)
	_, err := compare.Do[struct{}](t.Context(), &http.Client{Transport: &resthttp.Transport{Base: s, Retry: retryable.Policy{Timeout: -1}}}, http.MethodGet, host, "")
	assert.ErrorContains(t, err, "resthttp: Transport.Retry: retryable: Policy.Timeout is negative")
	assert.Empty(t, s.traffic())
}

func TestMemoryIsBoundedHoweverManyResourcesAreRead(t *testing.T) {
	transport := &resthttp.Transport{Base: compare.Protocol(func(*http.Request, []byte) (compare.Reply, error) { return made.Reply, nil })}
	retained := kit.Retained(func() {
		for i := range 200_000 {
			r := request(t.Context(), t, "GET")
			r.URL.Path, r.URL.RawQuery = fmt.Sprint("/things/", i), "api-version=2024-01-01"
			send(transport, r)
		}
	})
	t.Logf("%d MB", retained>>20)
	assert.Less(t, retained, int64(32<<20))
	assert.Equal(t, 200, send(transport, request(t.Context(), t, "GET")))
}

func TestAReadCountsUnderAnySpellingOfItsPath(t *testing.T) {
	for _, path := range []string{"/things/a/", "/Things/A"} {
		kit.Bubble(t, path, func(t *testing.T) {
			s, read := answering(made, throttled, status(200, `{"v":2}`)), request(t.Context(), t, "GET")
			transport := &resthttp.Transport{Base: s}
			read.URL.Path = path
			send(transport, read)
			assert.Equal(t, 429, send(transport, request(t.Context(), t, "PUT")))
			assert.Equal(t, "GET PUT GET", s.traffic())
		})
	}
}

func TestAPOSTIsNotSentAgainTooLateToFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := &http.Client{Timeout: 30 * time.Second, Transport: &resthttp.Transport{Base: answering(throttled)}}
		took, err := kit.Timed(func() error {
			_, err := compare.Do[struct{}](t.Context(), client, http.MethodPost, host, "")
			return err
		})
		assert.True(t, compare.HasStatus(err, 429), "%v", err)
		assert.Equal(t, 15*time.Second, took)
	})
}

func TestARefusalInsideAGraphQLAnswerIsRunsToRetry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := &http.Client{Transport: &resthttp.Transport{Base: answering(status(200, `{"Error":"RATE_LIMITED"}`), made)}}
		require.NoError(t, cloudmut.Run(t.Context(), cloudmut.Mutation{Apply: func(ctx context.Context) error {
			answer, err := compare.Do[struct{ Error string }](ctx, client, http.MethodPost, host+"/graphql", "{}")
			if answer.Error != "" {
				return &classify.ServiceError{Code: answer.Error, Status: 429}
			}
			return err
		}}))
	})
}

func TestItCanBeTheDefaultTransportAndClosesIdleConnections(t *testing.T) {
	closed := make(chan struct{})
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateClosed {
			close(closed)
		}
	}
	server.Start()
	defer server.Close()
	defer func(standard http.RoundTripper) { http.DefaultTransport = standard }(http.DefaultTransport)
	http.DefaultTransport = new(resthttp.Transport)

	_, err := compare.Do[struct{}](t.Context(), http.DefaultClient, http.MethodGet, server.URL, "")
	assert.True(t, compare.HasStatus(err, 404), "%v", err)
	http.DefaultClient.CloseIdleConnections()
	select {
	case <-closed:
	case <-time.After(time.Minute):
		t.Error("the connection is still open")
	}
}

func TestAPOSTThatWeLeftTooLittleTimeIsNotMadeTwice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, creates := time.Now(), 0
		slow := compare.Protocol(func(r *http.Request, _ []byte) (compare.Reply, error) {
			if time.Since(began) < 14*time.Second {
				return throttled.Reply, nil
			}
			creates++
			return made.Reply, kit.Sleep(r.Context(), 20*time.Second)
		})
		client := &http.Client{Timeout: 30 * time.Second, Transport: &resthttp.Transport{Base: slow}}
		for range 3 { // the caller's own loop
			_, err := compare.Do[struct{}](t.Context(), client, http.MethodPost, host, "")
			assert.Error(t, err)
		}
		assert.Equal(t, 1, creates)
	})
}
