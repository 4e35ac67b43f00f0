package throttled

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/cloudmut/cloudmut/azure"
	"github.com/cloudmut/cloudmut/azure/armhttp"
	"github.com/cloudmut/cloudmut/bench/internal/fakelimit"
	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/gcphttp"
	"github.com/cloudmut/cloudmut/resthttp"
	"github.com/cloudmut/cloudmut/throttle"
)

// An api is how a service words its rejections, and where a request names its account and its resource.
type api struct {
	status           int
	shared, resource string // the bodies for the two kinds of limit
	parse            func(*http.Request) (fakelimit.Request, error)
}

// A server gives a Send the wire format of an api. It opens no socket.
type server struct {
	api
	send Send
}

func (s server) RoundTrip(r *http.Request) (*http.Response, error) {
	request, err := s.parse(r)
	if err != nil {
		return nil, err
	}
	status, header, body := s.status, http.Header{"Content-Type": {"application/json"}}, s.shared
	switch err = s.send(r.Context(), request); {
	case err == nil:
		status, body = http.StatusOK, "{}"
	case errors.Is(err, fakelimit.ErrResourceRate):
		body = s.resource
	case !errors.Is(err, fakelimit.ErrRate):
		return nil, err
	}
	if after := classify.Of(err).RetryAfter; after > 0 {
		header.Set("Retry-After", strconv.Itoa(int(after.Seconds())))
	}
	return &http.Response{StatusCode: status, Header: header, Body: io.NopCloser(strings.NewReader(body)), Request: r}, nil
}

// Do is RoundTrip, as the SDKs name it.
func (s server) Do(r *http.Request) (*http.Response, error) { return s.RoundTrip(r) }

// parser reads the account from a request's bearer token, and the resource from a URL of that format.
func parser(format string) func(*http.Request) (fakelimit.Request, error) {
	return func(r *http.Request) (request fakelimit.Request, err error) {
		_, err = fmt.Sscanf(r.Header.Get("Authorization")+" "+r.URL.String(), bearer+" "+format, &request.Account, &request.Resource)
		return request, err
	}
}

const (
	bearer    = "Bearer fake-%d"
	armURL    = "https://arm.invalid/subscriptions/s/resourceGroups/g/providers/Example.Provider%d/things/a?api-version=1"
	googleURL = "https://compute.invalid/compute/v1/projects/p/zones/z/instances/vm-%d/setLabels"
	restURL   = "https://api.invalid/things/%d"
)

var (
	armAPI = api{
		http.StatusTooManyRequests,
		`{"error": {"code": "SubscriptionRequestsThrottled", "message": "Too many requests for this subscription."}}`,
		`{"error": {"code": "TooManyRequests", "message": "Too many requests for this provider."}}`, parser(armURL),
	}
	googleAPI = api{
		http.StatusForbidden,
		`{"error": {"code": 403, "message": "Rate Limit Exceeded", "errors": [{"domain": "usageLimits", "reason": "rateLimitExceeded"}]}}`,
		`{"error": {"code": 403, "message": "Operation rate exceeded for resource 'vm-0'.", "errors": [{"domain": "usageLimits", "reason": "rateLimitExceeded"}]}}`,
		parser(googleURL),
	}
	restAPI = api{http.StatusTooManyRequests, `{"message": "Too many requests"}`, `{"message": "Too many requests"}`, parser(restURL)}
)

// The interceptors for HTTP. To Azure, a resource is a resource provider.
var (
	AzureChanges = azcore(http.MethodPut)
	AzureReads   = azcore(http.MethodGet)

	Google = Client{"`gcphttp.Transport`", func(send Send, throttles *throttle.Set) Call {
		return post(&gcphttp.Transport{Base: server{googleAPI, send}, Throttles: throttles}, googleURL)
	}}
	REST = Client{"`resthttp.Transport`", func(send Send, throttles *throttle.Set) Call {
		return post(&resthttp.Transport{Base: server{restAPI, send}, Throttles: throttles}, restURL)
	}}
)

// azcore is azure.Policy in a real pipeline, with azcore's default retries.
func azcore(method string) Client {
	return Client{"`azure.Policy`", func(send Send, throttles *throttle.Set) Call {
		pipeline := runtime.NewPipeline("bench", "v1.0.0", runtime.PipelineOptions{}, &policy.ClientOptions{
			Transport: server{armAPI, send}, PerCallPolicies: []policy.Policy{azure.Policy(&armhttp.Transport{Throttles: throttles})},
		})
		return func(ctx context.Context, r fakelimit.Request) error {
			request, err := runtime.NewRequest(ctx, method, fmt.Sprintf(armURL, r.Resource))
			if err != nil {
				return err
			}
			request.Raw().Header.Set("Authorization", fmt.Sprintf(bearer, r.Account))
			return errorOf(pipeline.Do(request))
		}
	}}
}

func post(transport http.RoundTripper, format string) Call {
	client := &http.Client{Transport: transport}
	return func(ctx context.Context, r fakelimit.Request) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, fmt.Sprintf(format, r.Resource), nil)
		if err != nil {
			return err
		}
		request.Header.Set("Authorization", fmt.Sprintf(bearer, r.Account))
		return errorOf(client.Do(request))
	}
}

func errorOf(resp *http.Response, err error) error {
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	return classify.FromResponse(resp)
}
