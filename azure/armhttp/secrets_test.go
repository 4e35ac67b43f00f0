package armhttp_test

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/azure/internal/fakearm"
	"github.com/cloudmut/cloudmut/classify"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/progress"
)

var elsewhere = []string{
	"https://other.invalid", "http://arm.invalid", "https://arm.invalid:8443", "https://sub.arm.invalid",
	"https://arm.invalid.other.invalid", "https://arm.invalid@other.invalid", "//other.invalid", "https://%zz",
	"https://arm.İnvalid", // in lower case it is the same, but net/http would dial its Punycode
	"https:other.invalid",
}

func TestNoPollGoesToAnotherOrigin(t *testing.T) {
	for _, origin := range elsewhere {
		url := origin + "/poll?s=SECRET"
		for name, replies := range map[string][]reply{
			"Azure-AsyncOperation": list(viaAsync.With("Azure-AsyncOperation", url)),
			"Location":             list(viaLocation.With("Location", url)),
			"a later Location":     list(viaLocation, viaLocation.With("Location", url)),
			"a redirected poll":    list(viaLocation, reply{Status: 302}.With("Location", url)),
		} {
			kit.Bubble(t, origin+" "+name, func(t *testing.T) {
				ctx, events := kit.Observe(t.Context())
				server := fakearm.Script(replies...)
				assertUnchanged(t, replies[0], put(ctx, t, over(server), script))
				for _, r := range server.Requests() {
					require.Equal(t, fakearm.Host, r.URL.Scheme+"://"+r.URL.Host)
				}
				require.Len(t, events(progress.Failed), 1)
				assert.NotContains(t, fmt.Sprint(events()), "SECRET")
			})
		}
	}
	kit.Bubble(t, "another spelling of the same", func(t *testing.T) {
		server := fakearm.Script(viaLocation, viaLocation.With("Location", "https://ARM.invalid:443/next"), made)
		put(t.Context(), t, over(server), script)
		require.Len(t, server.Requests(), 3)
		assert.Equal(t, "/next", server.Requests()[2].URL.Path)
	})
}

func TestAuthorizeGivesNoTokenToARedirectedRequest(t *testing.T) {
	for origin, want := range map[string]string{"https://other.invalid": "", "http://arm.invalid": "Bearer SECRET", fakearm.Host: "Bearer fresh"} {
		synctest.Test(t, func(t *testing.T) {
			redirect := reply{Status: 307}.With("Location", origin+script+"?api-version=1")
			server := fakearm.Script(redirect, redirect, made)
			transport := over(server)
			transport.Authorize = func(r *http.Request) error {
				r.Header.Set("Authorization", "Bearer fresh")
				return nil
			}
			assert.Equal(t, 200, put(t.Context(), t, roundTripper((&http.Client{Transport: transport}).Do), script).status)
			require.Len(t, server.Requests(), 3)
			for _, r := range server.Requests()[1:] {
				assert.Equal(t, want, r.Header.Get("Authorization"), "net/http keeps the caller's own token for the same host")
			}
		})
	}
}

func TestAuthorizeIsCalledForEachRequestAndMayFail(t *testing.T) {
	for failsAt, traffic := range []string{"", "PUT", "PUT PUT GET", "PUT PUT GET"} {
		synctest.Test(t, func(t *testing.T) {
			server, calls := fakearm.Script(busy, viaAsync, succeeded), 0
			transport := over(server)
			transport.Authorize = func(r *http.Request) error {
				if calls++; calls == failsAt+1 {
					return assert.AnError
				}
				r.Header.Set("Authorization", fmt.Sprint("Bearer ", calls))
				return nil
			}
			got := put(t.Context(), t, transport, script)
			assert.Equal(t, traffic, server.Traffic())
			assert.Equal(t, []int{0, 409, 201, 201}[failsAt], got.status)
			tokens := map[string]bool{}
			for _, r := range server.Requests() {
				tokens[r.Header.Get("Authorization")] = true
			}
			assert.Len(t, tokens, len(server.Requests()))
			if failsAt == 0 {
				assert.ErrorIs(t, got.err, assert.AnError)
				assert.False(t, classify.Of(got.err).Ambiguous)
			}
		})
	}
}

func TestNoSecretReachesAnEvent(t *testing.T) {
	lost := reply{Err: &url.Error{Op: "Get", URL: pollURL, Err: io.ErrUnexpectedEOF}}
	echo := reply{Status: 200, Body: `{"properties":{"provisioningState":"Failed","password":"SECRET"}}`}
	for name, replies := range map[string][]reply{
		"a query with no name": list(viaAsync, reply{Err: &url.Error{Op: "Get", URL: fakearm.Host + "/poll?SECRET", Err: io.EOF}}),
		"a lost answer":        list(lost), "lost polls": list(viaAsync, lost), "refusals": list(busy, serverError),
		"refused polls": list(viaLocation, serverError), "a resource that repeats the request": list(fakearm.Resource(201, "Creating"), echo),
	} {
		kit.Bubble(t, name, func(t *testing.T) {
			ctx, events := kit.Observe(t.Context())
			got := put(ctx, t, over(fakearm.Script(replies...)), script)
			require.Error(t, events(progress.Finished)[0].Err)
			assert.NotContains(t, fmt.Sprintf("%+v", events()), "SECRET")
			assert.Equal(t, replies[0].Err, got.err, "Base's own error goes back")
		})
	}
}

func TestAQueryInAQuotedMessageDoesNotHideTheCause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const cause = `{"message":"See \"https://x.invalid/a?b=1\u0026s=SECRET\".","code":"ServiceIsInMaintenance"}`
		ctx, events := kit.Observe(t.Context())
		server := fakearm.Script(viaAsync, reply{Status: 200, Body: `{"status":"Failed","error":` + cause + `}`}, made)
		assertUnchanged(t, made, put(ctx, t, over(server), script))
		require.Len(t, events(progress.Retrying), 1)
		assert.ErrorContains(t, events(progress.Retrying)[0].Err, `"See \"https://x.invalid/a\"."`)
	})
}

func TestPollsHaveNoBodyAndNoConditions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := fakearm.Script(viaAsync, succeeded)
		r := request(t.Context(), t, "PUT", script)
		for _, name := range []string{"If-Match", "if-none-match", "If-Unmodified-Since", "Content-Type", "Content-Length", "Accept-Encoding", "User-Agent"} {
			r.Header[name] = []string{"x"}
		}
		before := r.Header.Clone()
		resp, err := over(server).RoundTrip(r)
		require.NoError(t, err)
		defer resp.Body.Close()
		assert.Same(t, r, resp.Request)
		assert.Equal(t, before, r.Header, "the caller's request was modified")

		submission, poll := server.Requests()[0], server.Requests()[1]
		before.Del("Accept-Encoding")
		assert.Equal(t, before, submission.Header)
		assert.Equal(t, http.Header{"Authorization": {"Bearer SECRET"}, "User-Agent": {"x"}}, poll.Header)
		assert.Nil(t, poll.Request.Body)
		assert.Equal(t, pollURL, poll.URL.String())
	})
}

const overTheBound = 8<<20 + 1

type countedBody struct {
	io.Reader
	closed int
}

func (b *countedBody) Close() error {
	b.closed++
	return nil
}

func TestTheRequestsBodyIsSentWholeAndClosedOnce(t *testing.T) {
	for _, tt := range []struct {
		name    string
		size    int
		replies []reply
		traffic string
	}{
		{"empty", 0, list(busy, made), "PUT PUT"},
		{"at the bound", overTheBound - 1, list(busy, made), "PUT PUT"},
		{"larger, refused", overTheBound + 9, list(busy, made), "PUT"},
		{"larger, accepted", overTheBound, list(viaAsync, running, maintenance), "PUT GET GET"},
		{"never sent", 9, nil, ""},
		{"larger, never sent", overTheBound, nil, ""},
	} {
		kit.Bubble(t, tt.name, func(t *testing.T) {
			ctx, events := kit.Observe(t.Context())
			server, text := fakearm.Script(tt.replies...), strings.Repeat("x", tt.size)
			transport := over(server)
			if tt.replies == nil {
				transport.Authorize = func(*http.Request) error { return assert.AnError }
			}
			body := &countedBody{Reader: strings.NewReader(text)}
			r := request(ctx, t, "PUT", script)
			r.Body, r.GetBody, r.ContentLength = body, nil, -1 // as from httputil.ReverseProxy
			do(transport, r)
			assert.Equal(t, tt.traffic, server.Traffic())
			assert.Equal(t, 1, body.closed)
			assert.Same(t, body, r.Body)
			assert.Len(t, events(progress.Acquired), max(server.Submissions(), 1))
			for _, sent := range server.Requests() {
				assert.True(t, sent.Method == http.MethodGet || sent.Body == text, "the body differs")
			}
		})
	}
}

func TestARequestWhoseBodyBreaksOffIsNotSent(t *testing.T) {
	ctx, events := kit.Observe(t.Context())
	server, body := fakearm.Script(made), &countedBody{Reader: iotest.ErrReader(io.ErrUnexpectedEOF)}
	r := request(ctx, t, "PUT", script)
	r.Body, r.GetBody = body, nil
	err := do(over(server), r).err
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
	assert.False(t, classify.Of(err).Ambiguous)
	assert.Empty(t, server.Traffic())
	assert.Equal(t, 1, body.closed)
	require.Len(t, events(progress.Finished), 1)
	assert.Equal(t, "not sent", events(progress.Finished)[0].State)
}

// A connection's body can be read only while its request's context lasts.
type connection struct {
	io.ReadCloser
	request *http.Request
	open    *int
}

func (c connection) Read(p []byte) (int, error) {
	if err := c.request.Context().Err(); err != nil {
		return 0, err
	}
	return c.ReadCloser.Read(p)
}

func (c connection) Close() error {
	*c.open--
	return nil
}

func TestAnAnswerThatIsLargeOrUnreadableGoesBackWhole(t *testing.T) {
	for name, body := range map[string]string{"large": strings.Repeat("x", overTheBound+1<<20), "not JSON": "<html>"} {
		kit.Bubble(t, name, func(t *testing.T) {
			first, open := viaAsync, 0
			first.Body = body
			server := fakearm.Script(first, maintenance, first, succeeded)
			transport := over(roundTripper(func(r *http.Request) (*http.Response, error) {
				resp, err := server.RoundTrip(r)
				resp.Body, open = connection{resp.Body, r, &open}, open+1
				return resp, err
			}))
			transport.Retry.AttemptTimeout = time.Second
			got := put(t.Context(), t, transport, script)
			require.NoError(t, got.err)
			assert.True(t, got.body == body, "the body differs")
			assert.Equal(t, "PUT GET PUT GET", server.Traffic())
			assert.Zero(t, open, "connections left open")
		})
	}
	kit.Bubble(t, "one that breaks off", func(t *testing.T) {
		first := viaAsync
		first.Breaks = true
		server := fakearm.Script(first, succeeded)
		got := put(t.Context(), t, over(server), script)
		assert.Equal(t, 201, got.status)
		assert.ErrorContains(t, got.err, "stream error")
		assert.Equal(t, "PUT GET", server.Traffic())
	})
}
