package throttled_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/bench/internal/fakelimit"
	"github.com/cloudmut/cloudmut/bench/internal/throttled"
	"github.com/cloudmut/cloudmut/bench/internal/virtual"
	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/testserver"
)

const perSecond, burst = 20, 20

// Each path has a limit of its own. empty_gif answers, because "return" would act before limit_req.
const nginxConfig = `
user root root; # ignored unless it is started as root
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
	access_log off;
	client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; scgi_temp_path .; uwsgi_temp_path .;
	limit_req_zone $uri zone=paths:1m rate=%dr/s;
	limit_req_status 429;
	server {
		listen %s;
		location / { limit_req zone=paths burst=%d nodelay; empty_gif; }
	}
}`

func get(client *http.Client, url string) error {
	resp, err := client.Get(url)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	refusal := classify.FromResponse(resp)
	_, err = io.Copy(io.Discard, resp.Body) // so that the connection is used again
	return cmp.Or(refusal, err)
}

// The bounds are counts, and a time that can only grow on a busy machine.
func TestAThrottleLearnsNginxsLimitInRealTime(t *testing.T) {
	const callers, calls = 50, 400
	client := &http.Client{Timeout: time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: 2 * callers}}
	defer client.CloseIdleConnections()
	nginx := testserver.Start(t, testserver.Config{
		Program: "nginx", Install: "conda-forge's nginx",
		Args: func(s *testserver.Server) []string {
			config := filepath.Join(s.Dir, "nginx.conf")
			require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, nginxConfig, perSecond, s.Addrs[0], burst), 0o600))
			return []string{"-p", s.Dir, "-c", config, "-e", "stderr"}
		},
		Ready: func(_ context.Context, s *testserver.Server) error { return get(client, "http://"+s.Addrs[0]) },
	})
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()

	run := func(name string, way throttled.Way) int64 {
		var rejected atomic.Int64
		call := way(func(context.Context, fakelimit.Request) error {
			err := get(client, "http://"+nginx.Addrs[0]+"/"+name)
			if classify.Is(err, classify.Throttled) {
				rejected.Add(1)
			}
			return err
		})
		took, err := virtual.Pool{Callers: callers}.Work(calls, func(int) error { return call(ctx, fakelimit.Request{}) })
		least := (calls - burst - 1) * time.Second / perSecond
		assert.NoError(t, err, name)
		assert.Greater(t, took, least-time.Second, "nginx limited %s", name)
		t.Logf("%s: %.2f times the limit's time, and %d rejections for %d calls", name, took.Seconds()/least.Seconds(), rejected.Load(), calls)
		return rejected.Load()
	}
	var (
		with, without int64
		wg            sync.WaitGroup
	)
	wg.Go(func() { with = run("throttle", throttled.Policy.With) })
	wg.Go(func() { without = run("backoff", throttled.Policy.Without) })
	wg.Wait()
	assert.Positive(t, with)
	assert.Less(t, with, int64(callers+calls/2), "about four times what is usual")
	assert.Less(t, with, without)
}
