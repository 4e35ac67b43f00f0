//nolint:bodyclose // The pipeline has read each body into memory, and closed it.
package azure_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/azure"
	"github.com/cloudmut/cloudmut/azure/armhttp"
	"github.com/cloudmut/cloudmut/azure/internal/fakearm"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/keyedmutex"
)

func withPolicy(service http.RoundTripper, transport *armhttp.Transport) client {
	return client{runtime.NewPipeline("test", "v1.0.0", runtime.PipelineOptions{}, &policy.ClientOptions{
		Transport: &http.Client{Transport: service}, PerCallPolicies: []policy.Policy{azure.Policy(transport)},
	})}
}

func TestPoliciesOfOneTransportShareWhatItLearns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, transport := &fakearm.Server{Conflict: fakearm.Refuse}, new(armhttp.Transport)
		transport.Authorize = func(*http.Request) error { return assert.AnError } // the pipeline takes its place
		var results []func() error
		for _, name := range []string{"a", "b", "c"} {
			begin := withPolicy(server, transport).begin(http.MethodPut, strings.Replace(scriptID, "Kusto", "Unlisted", 1)+name)
			results = append(results, kit.Go(func() error { _, err := begin(t.Context()); return err }))
		}
		for _, result := range results {
			require.NoError(t, result())
		}
		assert.Len(t, server.Made(), 3)
		assert.Equal(t, 5, server.Submissions(), "the two that are refused then take turns")
	})
}

func TestPolicyTurnsOffAzcoresRetriesOnlyForAPOSTThatChanges(t *testing.T) {
	for request, want := range map[string]int{"POST /stop": 1, "POST /createQueryKey/checkout-frontend": 1, "POST /checkinManifest": 1, "POST /query": 4, "POST /listKeys": 4, "PUT ": 4, "GET ": 4} {
		kit.Bubble(t, request, func(t *testing.T) {
			server := fakearm.Script(unavailable)
			method, action, _ := strings.Cut(request, " ")
			_, err := withPolicy(server, nil).begin(method, clusterID+action)(t.Context())
			require.Error(t, err)
			assert.Len(t, server.Requests(), want)
		})
	}
}

type closeCounter struct {
	io.ReadSeeker
	closed int
}

func (c *closeCounter) Close() error {
	c.closed++
	return nil
}

func TestPolicySendsTheBodyEachTimeAndClosesItOnce(t *testing.T) {
	for action, want := range map[string][]string{"/stop": {"{}", "{}", ""}, "/listKeys": {"{}"}} {
		synctest.Test(t, func(t *testing.T) {
			server := fakearm.Script(refusal(409, "AnotherOperationInProgress"), viaAsync, succeeded)
			req, err := runtime.NewRequest(t.Context(), http.MethodPost, host+clusterID+action+"?api-version=1")
			require.NoError(t, err)
			body := &closeCounter{ReadSeeker: strings.NewReader("{}")}
			require.NoError(t, req.SetBody(body, "application/json"))
			_, err = withPolicy(server, nil).pipeline.Do(req)
			require.NoError(t, err)
			var got []string
			for _, r := range server.Requests() {
				got = append(got, r.Body)
			}
			assert.Equal(t, want, got)
			assert.Equal(t, 1, body.closed)
		})
	}
}

func TestPolicyKeepsAnAcceptanceThatAzcoreWouldDrop(t *testing.T) {
	for name, breaks := range map[string]bool{"the context ends as it arrives": false, "its body breaks off": true} {
		kit.Bubble(t, name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			first := viaAsync
			if first.Breaks = breaks; !breaks {
				first.Before = cancel
			}
			server := fakearm.Script(first, succeeded)
			poller, err := withPolicy(server, nil).begin(http.MethodPost, clusterID+"/stop")(ctx)
			require.NoError(t, err)
			_, err = poller.PollUntilDone(t.Context(), nil)
			require.NoError(t, err)
			assert.Equal(t, 1, server.Submissions())
		})
	}
}

func TestPollsDoNotGetAConditionFromTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := fakearm.Script(viaAsync, succeeded)
		header := http.Header{"If-Match": {"etag"}, "Accept-Encoding": {"gzip"}, "X-Feature": {"on"}}
		_, err := withPolicy(server, &armhttp.Transport{Locks: new(keyedmutex.Mutex)}).begin(http.MethodPut, scriptID)(policy.WithHTTPHeader(t.Context(), header))
		require.NoError(t, err)
		require.Equal(t, "PUT GET", server.Traffic())
		for i, condition := range []string{"etag", ""} {
			sent := server.Requests()[i].Header
			assert.Equal(t, condition, sent.Get("If-Match"))
			assert.Empty(t, sent.Get("Accept-Encoding"))
			assert.Equal(t, "on", sent.Get("X-Feature"))
		}
		assert.Len(t, header, 3, "the caller's headers were modified")
	})
}
