package azure_test

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/azure"
	"github.com/cloudmut/cloudmut/azure/armhttp"
	"github.com/cloudmut/cloudmut/azure/internal/fakearm"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/throttle"
)

// A limitedARM gives the answer of its function, which it calls for one request at a time.
type limitedARM struct {
	mu     sync.Mutex
	answer func(*http.Request) answer
}

func (s *limitedARM) RoundTrip(r *http.Request) (*http.Response, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.answer(r).To(r)
}

// reader returns what reads a resource through a real pipeline.
func reader(service http.RoundTripper, throttles *throttle.Set, retry policy.RetryOptions) func(ctx context.Context, id string) error {
	pipeline := runtime.NewPipeline("test", "v1.0.0", runtime.PipelineOptions{}, &policy.ClientOptions{
		Transport: &http.Client{Transport: service}, Retry: retry, PerCallPolicies: []policy.Policy{azure.Policy(&armhttp.Transport{Throttles: throttles})},
	})
	return func(ctx context.Context, id string) error {
		req, err := runtime.NewRequest(ctx, http.MethodGet, host+id+"?api-version=1")
		if err != nil {
			return err
		}
		resp, err := pipeline.Do(req)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if resp.StatusCode != http.StatusOK {
			return runtime.NewResponseError(resp)
		}
		return nil
	}
}

func TestALimitSlowsOnlyTheResourceProvidersThatShareIt(t *testing.T) {
	otherProvider := strings.Replace(clusterID, "Kusto", "Compute", 1)
	for name, c := range map[string]struct {
		code, next string
		waits      bool
	}{
		"a provider's, and another of its resources": {"TooManyRequests", clusterID + "2", true},
		"a provider's, and another provider":         {"TooManyRequests", otherProvider, false},
		"a provider's, and an extension of another":  {"TooManyRequests", clusterID + "/providers/Microsoft.Insights/diagnosticSettings/d", false},
		"a subscription's, and another provider":     {"SubscriptionRequestsThrottled", otherProvider, true},
		"a subscription's, and another subscription": {"SubscriptionRequestsThrottled", strings.Replace(clusterID, "/s/", "/other/", 1), false},
	} {
		kit.Bubble(t, name, func(t *testing.T) {
			service := &limitedARM{answer: func(r *http.Request) answer {
				if r.URL.Path == clusterID {
					return refusal(429, c.code).With("Retry-After", "120")
				}
				return made
			}}
			read := reader(service, new(throttle.Set), policy.RetryOptions{})
			ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
			defer cancel()
			for range kit.RejectionsToPause {
				require.Error(t, read(ctx, clusterID))
			}
			took, err := kit.Timed(func() error { return read(t.Context(), c.next) })
			require.NoError(t, err)
			assert.Equal(t, c.waits, took > 0, "%v", took)
		})
	}
}

func TestNoReadOfACrowdFailsAtAzcoresDefaults(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const reads, size, perSecond = 300, 50, 5
		used, last := 0.0, time.Now()
		service := &limitedARM{answer: func(*http.Request) answer {
			if used, last = max(0, used-perSecond*time.Since(last).Seconds()), time.Now(); used > size-1 {
				return refusal(429, "SubscriptionRequestsThrottled").With("Retry-After", "1")
			}
			used++
			return made
		}}
		read := reader(service, new(throttle.Set), policy.RetryOptions{})
		began := time.Now()
		var wg sync.WaitGroup
		for range reads {
			wg.Go(func() { assert.NoError(t, read(t.Context(), clusterID)) })
		}
		wg.Wait()
		assert.Less(t, time.Since(began).Seconds(), 1.2*(reads-size)/perSecond)
	})
}

func TestAReadKeepsTheUsersRetryOptions(t *testing.T) {
	retry := policy.RetryOptions{MaxRetries: 5}
	for name, c := range map[string]struct {
		throttles *throttle.Set
		refusal   answer
		requests  int
	}{
		"a fault is azcore's to repeat":              {new(throttle.Set), unavailable, 6},
		"so is a 429, without Throttles":             {nil, throttled, 6},
		"with them a 429 is sent again after azcore": {new(throttle.Set), throttled, 8},
	} {
		kit.Bubble(t, name, func(t *testing.T) {
			r := c.refusal.With("Retry-After", "1")
			service := fakearm.Script(r, r, r, r, r, r, r, made)
			err := reader(service, c.throttles, retry)(t.Context(), clusterID)
			assert.Equal(t, c.requests == 8, err == nil, "%v", err)
			assert.Len(t, service.Requests(), c.requests)
		})
	}
}

func TestTheDocumentedKeyPacesAPolicysReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		throttles := new(throttle.Set)
		kit.Pause(t, throttles.For("arm.invalid/s/read"), time.Minute)
		took, err := kit.Timed(func() error {
			return reader(fakearm.Script(made), throttles, policy.RetryOptions{})(t.Context(), clusterID)
		})
		require.NoError(t, err)
		assert.Equal(t, time.Minute, took)
	})
}
