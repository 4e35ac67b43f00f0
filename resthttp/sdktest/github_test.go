package sdktest_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-github/v75/github"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/internal/testkit/compare"
	"github.com/cloudmut/cloudmut/resthttp"
)

func gitHubOver(t *testing.T, transport http.RoundTripper) *github.Client {
	client, err := github.NewClient(&http.Client{Transport: transport}).WithAuthToken("fake").WithEnterpriseURLs("https://github.invalid", "https://github.invalid")
	require.NoError(t, err)
	return client
}

// hourly serves so many requests until the hour is over.
func hourly(limit int) compare.Protocol {
	reset, used := time.Now().Add(time.Hour), 0
	return func(*http.Request, []byte) (compare.Reply, error) {
		if !time.Now().Before(reset) {
			reset, used = time.Now().Add(time.Hour), 0
		}
		reply := compare.Reply{Status: 200, Body: "{}"}
		if used++; used > limit {
			reply = compare.Reply{Status: 403, Body: `{"message":"API rate limit exceeded for user ID 1."}`}
		}
		reply.Header = http.Header{"X-Ratelimit-Remaining": {fmt.Sprint(max(limit-used, 0))}, "X-Ratelimit-Reset": {fmt.Sprint(reset.Unix())}}
		return reply, nil
	}
}

func TestGoGitHubWaitsForTheHourlyReset(t *testing.T) {
	for _, intercepted := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			var transport http.RoundTripper = hourly(50)
			if intercepted {
				transport = &resthttp.Transport{Base: transport}
			}
			client, failed := gitHubOver(t, transport), 0
			// Otherwise go-github fails a call by itself, once an answer has said that none remain.
			ctx := context.WithValue(t.Context(), github.BypassRateLimitCheck, true)
			for range 60 {
				if _, _, err := client.Repositories.Get(ctx, "o", "r"); errors.As(err, new(*github.RateLimitError)) {
					failed++
				}
			}
			assert.Equal(t, map[bool]int{false: 10, true: 0}[intercepted], failed)
		})
	}
}

func TestGoGitHubCreatesAnIssueOnce(t *testing.T) {
	secondary := compare.Reply{Status: 403, Body: `{"message":"You have exceeded a secondary rate limit."}`, Header: http.Header{"Retry-After": {"60"}}}
	for _, tt := range []struct {
		first compare.Reply
		sent  int
	}{{secondary, 2}, {compare.Reply{Status: 502}, 1}} {
		synctest.Test(t, func(t *testing.T) {
			sent := 0
			client := gitHubOver(t, &resthttp.Transport{Base: compare.Protocol(func(_ *http.Request, body []byte) (compare.Reply, error) {
				assert.JSONEq(t, `{"title":"t"}`, string(body))
				if sent++; sent == 1 {
					return tt.first, nil
				}
				return compare.Reply{Status: 201, Body: "{}"}, nil
			})})
			_, _, err := client.Issues.Create(t.Context(), "o", "r", &github.IssueRequest{Title: new("t")})
			assert.Equal(t, tt.sent, sent)
			assert.Equal(t, sent == 1, errors.As(err, new(*github.ErrorResponse)), "%v", err)
		})
	}
}
