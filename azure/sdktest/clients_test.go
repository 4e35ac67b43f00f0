//nolint:bodyclose // The SDKs read and close the bodies.
package sdktest_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	goruntime "runtime"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/go-autorest/autorest"
	autorestazure "github.com/Azure/go-autorest/autorest/azure"
	"github.com/hashicorp/go-azure-sdk/sdk/auth"
	sdkclient "github.com/hashicorp/go-azure-sdk/sdk/client"
	"github.com/hashicorp/go-azure-sdk/sdk/client/pollers"
	"github.com/hashicorp/go-azure-sdk/sdk/client/resourcemanager"
	"github.com/hashicorp/go-azure-sdk/sdk/environments"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/cloudmut/cloudmut/azure"
	"github.com/cloudmut/cloudmut/azure/armhttp"
	"github.com/cloudmut/cloudmut/azure/internal/fakearm"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/keyedmutex"
)

func TestMain(m *testing.M) {
	goruntime.GOMAXPROCS(1)   // the SDKs make timers that are already due: in a bubble, two at once can crash the race detector
	log.SetOutput(io.Discard) // go-azure-sdk logs each request
	goleak.VerifyTestMain(m)
}

const (
	group     = "/subscriptions/s/resourceGroups/g/providers"
	listed    = group + "/Microsoft.Kusto/clusters/c"
	unlisted  = group + "/Microsoft.Example/widgets/w"
	tokenLife = 10 * time.Minute
)

var (
	content  = json.RawMessage(`{"location":"westus"}`)
	accepted = []int{http.StatusOK, http.StatusCreated, http.StatusAccepted, http.StatusNoContent}
)

// A client sends requests as an SDK's generated code does.
type client struct {
	// change returns what polls it.
	change func(ctx context.Context, method, id string, body json.RawMessage) (await, error)
	// read returns nil for a resource that is not there.
	read func(ctx context.Context, id string) (json.RawMessage, error)
}

type begin func(ctx context.Context, method, id string) (await, error)

type await func(context.Context) error

func (b begin) thenPoll(ctx context.Context, method, id string) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Hour) // go-azure-sdk needs a deadline
	defer cancel()
	await, err := b(ctx, method, id)
	if err != nil {
		return err
	}
	if err := await(ctx); err != nil {
		return fmt.Errorf("polling after CreateOrUpdate: %+v", err) //nolint:errorlint // The generated code flattens it so.
	}
	return nil
}

// An sdk makes a client for server, with transport unless that is nil. timeout is its setting for one request, if it has one.
type sdk struct {
	name    string
	connect func(t testing.TB, server http.RoundTripper, transport *armhttp.Transport, timeout time.Duration) client
}

var (
	azcoreSDK, goAzureSDK = sdk{"azcore", connectAzcore}, sdk{"go-azure-sdk", connectGoAzureSDK}
	sdks                  = []sdk{azcoreSDK, goAzureSDK, {"go-autorest", connectAutorest}}
	newAzcore             = azcoreSDK.newClient
	newGoAzureSDK         = goAzureSDK.newClient
)

func (s sdk) newClient(t *testing.T, server http.RoundTripper, transport *armhttp.Transport) begin {
	c := s.connect(t, server, transport, 0)
	return func(ctx context.Context, method, id string) (await, error) { return c.change(ctx, method, id, content) }
}

// onEachSDK runs test in virtual time.
func onEachSDK(t *testing.T, name string, test func(*testing.T, sdk)) {
	for _, s := range sdks {
		kit.Bubble(t, strings.TrimSuffix(s.name+"/"+name, "/"), func(t *testing.T) { test(t, s) })
	}
}

func over(server http.RoundTripper) *armhttp.Transport {
	return &armhttp.Transport{Base: server, Locks: new(keyedmutex.Mutex)}
}

func authorize(r *http.Request) error {
	r.Header.Set("Authorization", fakearm.Token(tokenLife))
	return nil
}

type credential struct{}

func (credential) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return azcore.AccessToken{Token: strings.TrimPrefix(fakearm.Token(tokenLife), "Bearer "), ExpiresOn: time.Now().Add(tokenLife)}, nil
}

func connectAzcore(t testing.TB, server http.RoundTripper, transport *armhttp.Transport, timeout time.Duration) client {
	options := &arm.ClientOptions{}
	options.Cloud.Services = map[cloud.ServiceName]cloud.ServiceConfiguration{cloud.ResourceManager: {Endpoint: fakearm.Host, Audience: fakearm.Host}}
	options.Transport, options.Retry.TryTimeout = &http.Client{Transport: server}, timeout
	if transport != nil {
		options.PerCallPolicies = append(options.PerCallPolicies, azure.Policy(transport))
	}
	c, err := arm.NewClient("sdktest", "v1.0.0", credential{}, options)
	require.NoError(t, err)

	send := func(ctx context.Context, method, id string, body json.RawMessage) (*http.Response, error) {
		req, err := runtime.NewRequest(ctx, method, c.Endpoint()+id+"?api-version=1")
		require.NoError(t, err)
		if body != nil {
			require.NoError(t, runtime.MarshalAsJSON(req, body))
		}
		resp, err := c.Pipeline().Do(req)
		if err == nil && !runtime.HasStatusCode(resp, accepted...) && (body != nil || resp.StatusCode != http.StatusNotFound) {
			err = runtime.NewResponseError(resp)
		}
		return resp, err
	}
	return client{
		change: func(ctx context.Context, method, id string, body json.RawMessage) (await, error) {
			resp, err := send(ctx, method, id, body)
			if err != nil {
				return nil, err
			}
			poller, err := runtime.NewPoller[struct{}](resp, c.Pipeline(), nil)
			return func(ctx context.Context) error {
				_, err := poller.PollUntilDone(ctx, nil)
				return err
			}, err
		},
		read: func(ctx context.Context, id string) (resource json.RawMessage, err error) {
			resp, err := send(ctx, http.MethodGet, id, nil)
			if err == nil && resp.StatusCode == http.StatusOK {
				err = runtime.UnmarshalAsJSON(resp, &resource)
			}
			return resource, err
		},
	}
}

func connectGoAzureSDK(t testing.TB, server http.RoundTripper, transport *armhttp.Transport, _ time.Duration) client {
	c, err := resourcemanager.NewClient(environments.NewApiEndpoint("arm", fakearm.Host, nil), "sdktest", "1")
	require.NoError(t, err)
	c.AuthorizeRequest = func(ctx context.Context, r *http.Request, _ auth.Authorizer) error {
		if polling, ok := ctx.(withoutDone); ok {
			*r = *r.WithContext(polling.Context)
		}
		return authorize(r)
	}
	c.SetTransport(server)
	if transport != nil {
		c.SetTransport(transport)
	}

	send := func(ctx context.Context, method, id string, body json.RawMessage, expected ...int) (*sdkclient.Response, error) {
		req, err := c.NewRequest(ctx, sdkclient.RequestOptions{ContentType: "application/json", ExpectedStatusCodes: expected, HttpMethod: method, Path: id})
		require.NoError(t, err)
		if body != nil {
			require.NoError(t, req.Marshal(body))
		}
		return req.Execute(ctx)
	}
	return client{
		change: func(ctx context.Context, method, id string, body json.RawMessage) (await, error) {
			resp, err := send(ctx, method, id, body, accepted...)
			if err != nil {
				return nil, err
			}
			poller, err := resourcemanager.PollerFromResponse(resp, c)
			return func(ctx context.Context) error { return pollUntilDone(ctx, &poller) }, err
		},
		read: func(ctx context.Context, id string) (resource json.RawMessage, err error) {
			resp, err := send(ctx, http.MethodGet, id, nil, http.StatusOK, http.StatusNotFound)
			if err == nil && resp.StatusCode == http.StatusOK {
				err = resp.Unmarshal(&resource)
			}
			return resource, err
		},
	}
}

// pollUntilDone is go-azure-sdk's PollUntilDone, but for the data race that it has with its own
// goroutine when the context ends first. So only its requests are shown that end.
func pollUntilDone(ctx context.Context, poller *pollers.Poller) error {
	done := make(chan error, 1)
	go func() { done <- poller.PollUntilDone(withoutDone{ctx}) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

type withoutDone struct{ context.Context }

func (withoutDone) Done() <-chan struct{} { return nil }

type autorestAuthorizer struct{}

func (autorestAuthorizer) WithAuthorization() autorest.PrepareDecorator {
	return autorest.WithHeader("Authorization", fakearm.Token(tokenLife))
}

func connectAutorest(t testing.TB, server http.RoundTripper, transport *armhttp.Transport, timeout time.Duration) client {
	c := autorest.NewClientWithUserAgent("sdktest")
	c.Authorizer = autorestAuthorizer{}
	c.Sender = &http.Client{Transport: server, Timeout: timeout}
	if transport != nil {
		c.Sender = &http.Client{Transport: transport, Timeout: timeout}
	}

	send := func(ctx context.Context, method, id string, more ...autorest.PrepareDecorator) (*http.Response, error) {
		req, err := autorest.Prepare((&http.Request{}).WithContext(ctx),
			append(more, autorest.AsJSON(), autorest.WithMethod(method), autorest.WithBaseURL(fakearm.Host+id+"?api-version=1"))...)
		require.NoError(t, err)
		return c.Send(req, autorestazure.DoRetryWithRegistration(c))
	}
	return client{
		change: func(ctx context.Context, method, id string, body json.RawMessage) (await, error) {
			resp, err := send(ctx, method, id, autorest.WithJSON(body))
			if err != nil {
				return nil, err
			}
			future, err := autorestazure.NewFutureFromResponse(resp)
			return func(ctx context.Context) error { return future.WaitForCompletionRef(ctx, c) }, err
		},
		read: func(ctx context.Context, id string) (resource json.RawMessage, err error) {
			resp, err := send(ctx, http.MethodGet, id)
			if err == nil && resp.StatusCode != http.StatusNotFound {
				err = autorest.Respond(resp, autorestazure.WithErrorUnlessStatusCode(http.StatusOK), autorest.ByUnmarshallingJSON(&resource), autorest.ByClosing())
			}
			return resource, err
		},
	}
}
