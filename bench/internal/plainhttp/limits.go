package plainhttp

import (
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cloudmut/cloudmut/bench/internal/report"
	"github.com/cloudmut/cloudmut/bench/internal/virtual"
)

// A Load is calls to an API that accepts so many in each period of the clock.
type Load struct {
	Name           string
	Calls, Callers int
	Limit          int
	Period         time.Duration
	// GitHub has it refuse with a 403 and the time of the reset. Otherwise a 429 says nothing.
	GitHub bool
}

// Loads are those that are measured.
var Loads = []Load{
	{"1,000 calls on 100 a minute, 10 callers", 1000, 10, 100, time.Minute, false},
	{"The same, 100 callers", 1000, 100, 100, time.Minute, false},
	{"6,000 on GitHub's 5,000 an hour, 10 callers", 6000, 10, 5000, time.Hour, true},
	{"The same, 100 callers", 6000, 100, 5000, time.Hour, true},
}

// An api is a Load's service, in virtual time.
type api struct {
	Load
	mu             sync.Mutex // guards the fields below
	reset          time.Time
	used, rejected int
}

func (a *api) RoundTrip(r *http.Request) (*http.Response, error) {
	time.Sleep(50 * time.Millisecond)
	defer time.Sleep(50 * time.Millisecond)
	a.mu.Lock()
	defer a.mu.Unlock()
	if now := time.Now(); !now.Before(a.reset) {
		a.reset, a.used = now.Truncate(a.Period).Add(a.Period), 0
	}
	if a.used < a.Limit {
		a.used++
		return answer(r, http.StatusOK, `{}`), nil
	}
	if a.rejected++; !a.GitHub {
		return answer(r, http.StatusTooManyRequests, `{"message":"Too Many Requests"}`), nil
	}
	resp := answer(r, http.StatusForbidden, `{"message":"API rate limit exceeded for user ID 1."}`)
	resp.Header.Set("X-RateLimit-Remaining", "0")
	resp.Header.Set("X-RateLimit-Reset", strconv.FormatInt(a.reset.Unix(), 10))
	resp.Header.Set("Date", time.Now().UTC().Format(http.TimeFormat))
	return resp, nil
}

func answer(r *http.Request, status int, body string) *http.Response {
	if r.Body != nil {
		_ = r.Body.Close() // a RoundTripper must
	}
	return &http.Response{StatusCode: status, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(body)), Request: r}
}

// send makes one call, and reads its answer.
func send(ctx context.Context, c *http.Client, method, url string, body io.Reader) error {
	r, err := http.NewRequestWithContext(ctx, method, url, body)
	if err != nil {
		return err
	}
	resp, err := c.Do(r)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if _, err = io.Copy(io.Discard, resp.Body); err == nil && resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("status %d", resp.StatusCode)
	}
	return err
}

// A Result is how a Load went.
type Result struct {
	Failed, Rejected int
	Took             time.Duration
}

func (r Result) String() string {
	if r.Failed > 0 {
		return fmt.Sprintf("**%s failed**", report.Count(r.Failed))
	}
	return report.Duration(r.Took) + " / " + report.Count(r.Rejected)
}

// Run puts the load on its service.
func (l Load) Run(t *testing.T, w Way) Result {
	return virtual.Run(t, func(ctx context.Context) (Result, error) {
		service := &api{Load: l}
		client := &http.Client{Transport: w.Wrap(service)}
		var failed atomic.Int64
		took, err := virtual.Pool{Callers: l.Callers, Stagger: time.Millisecond}.Work(l.Calls, func(int) error {
			if send(ctx, client, http.MethodGet, "https://api.invalid/things", nil) != nil {
				failed.Add(1)
			}
			return nil
		})
		return Result{int(failed.Load()), service.rejected, took}, err
	})
}

type badGateway struct{ requests int }

func (g *badGateway) RoundTrip(r *http.Request) (*http.Response, error) {
	g.requests++
	return answer(r, http.StatusBadGateway, ""), nil
}

// PostsSent is how often w sends a POST that is answered 502.
func PostsSent(t *testing.T, w Way) int {
	return virtual.Run(t, func(ctx context.Context) (int, error) {
		var gateway badGateway
		_ = send(ctx, &http.Client{Transport: w.Wrap(&gateway)}, http.MethodPost, "https://api.invalid/things", strings.NewReader("{}")) // it fails
		return gateway.requests, nil
	})
}

// MeasureLimits runs each Load in each way.
func MeasureLimits(t *testing.T) report.Section {
	ways := append([]Way{Ours, Paced}, Peers...)
	table, posts := report.Table{{"Time / rejections"}}, []string{"Times that a POST is sent, if it is answered 502"}
	for _, w := range ways {
		table[0], posts = append(table[0], w.Name), append(posts, strconv.Itoa(PostsSent(t, w)))
	}
	var (
		failed int
		shares = map[bool][]float64{} // by Load.GitHub
	)
	for _, l := range Loads {
		row, results := []string{l.Name}, []Result{}
		for _, w := range ways {
			results = append(results, l.Run(t, w))
			row = append(row, results[len(results)-1].String())
		}
		table.Add(row...)
		failed += results[0].Failed + results[1].Failed
		shares[l.GitHub] = append(shares[l.GitHub], shareOf(results[1], results[2:]))
	}
	table.Add(posts...)
	target := func(limit string, shares []float64) report.Target {
		return report.Target{
			Work: "`resthttp` with `Throttles`: " + limit, Goal: "none fails, 0.33× the rejections of a tuned peer",
			Reached: fmt.Sprintf("%d failed, %s", failed, report.Range(shares...)), Met: failed == 0 && slices.Max(shares) < 1.0/3,
		}
	}
	return report.Section{Table: table, Targets: []report.Target{target("100 a minute", shares[false]), target("GitHub's hourly 403", shares[true])}}
}

// shareOf is our rejections, as a share of the fewest of a peer that fails no call.
func shareOf(ours Result, peers []Result) float64 {
	fewest := math.MaxInt
	for _, p := range peers {
		if p.Failed == 0 {
			fewest = min(fewest, p.Rejected)
		}
	}
	return float64(ours.Rejected) / float64(fewest)
}
