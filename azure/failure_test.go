package azure_test

import (
	"context"
	"net"
	"net/http"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/azure"
	"github.com/cloudmut/cloudmut/azure/internal/fakearm"
	"github.com/cloudmut/cloudmut/classify"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/waiter"
)

func TestAnOperationOfWhichPartsHaveRunIsNotSentAgain(t *testing.T) {
	const deployment = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Resources/deployments/d"
	for name, tt := range map[string]struct{ id, cause string }{
		"a script's output":               {scriptID, `{"code":"VMExtensionProvisioningError","message":"curl: (22) 429 Too Many Requests"}`},
		"a deployment script's":           {scriptID, `{"code":"DeploymentScriptError","message":"connection reset by peer"}`},
		"a deployment with a Busy detail": {deployment, `{"code":"DeploymentFailed","details":[{"code":"AnotherOperationInProgress"}]}`},
	} {
		for way, run := range map[string]func(context.Context, *fakearm.Server) error{
			"azure.Run": func(ctx context.Context, server *fakearm.Server) error {
				_, err := azure.Run(ctx, tt.id, cloudmut.Mutation{}, withPolicy(server, nil).begin(http.MethodPut, tt.id))
				return err
			},
			"PollUntilDone in Apply": func(ctx context.Context, server *fakearm.Server) error {
				return cloudmut.Run(ctx, cloudmut.Mutation{Apply: func(ctx context.Context) error {
					poller, err := withPolicy(server, nil).begin(http.MethodPut, tt.id)(ctx)
					require.NoError(t, err)
					_, err = poller.PollUntilDone(ctx, nil)
					return err
				}})
			},
		} {
			kit.Bubble(t, name+"/"+way, func(t *testing.T) {
				server := fakearm.Script(viaAsync, ok(`{"status":"Failed","error":`+tt.cause+`}`))
				err := run(t.Context(), server)
				assert.GreaterOrEqual(t, cloudmut.OutcomeOf(err), cloudmut.Failed, "%v", err)
				assert.Equal(t, 1, server.Submissions())
			})
		}
	}
}

func TestRunEndsADeleteWhoseOperationGoesWithItsResource(t *testing.T) {
	for _, header := range []string{"Location", "Azure-AsyncOperation"} {
		kit.Bubble(t, header, func(t *testing.T) {
			accepted := answer{Status: 202, Body: running.Body}.With(header, host+clusterID+"/operationResults/1")
			server := fakearm.Script(accepted, accepted, missing)
			_, err := azure.Run(t.Context(), clusterID, cloudmut.Mutation{}, newClient(server, policy.RetryOptions{}).begin(http.MethodDelete, clusterID))
			require.NoError(t, err)
			assert.Equal(t, "DELETE GET GET", server.Traffic())
		})
	}
}

func TestALocationThatSaysInProgressWithA200IsStillRunning(t *testing.T) {
	script := func() *fakearm.Server { return fakearm.Script(viaLocation, ok(`{"status":"InProgress"}`), made) }
	synctest.Test(t, func(t *testing.T) {
		server := script()
		_, err := azure.Run(t.Context(), scriptID, cloudmut.Mutation{}, newClient(server, policy.RetryOptions{}).begin(http.MethodPost, scriptID))
		require.NoError(t, err)
		assert.Equal(t, "POST GET GET", server.Traffic())

		poller, err := newClient(script(), policy.RetryOptions{}).begin(http.MethodPost, scriptID)(t.Context())
		require.NoError(t, err)
		assert.False(t, azure.Poll(t.Context(), poller).Done)

		poller, err = newClient(script(), policy.RetryOptions{}).begin(http.MethodPost, scriptID)(t.Context())
		require.NoError(t, err)
		_, err = azure.Wait(t.Context(), waiter.Options{}, poller)
		kit.AssertVerdict(t, classify.Verdict{Ambiguous: true, Final: true}, err)
	})
}

func TestPolicyRepeatsAPOSTThatNeverLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := fakearm.Script(answer{Err: &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}}, made)
		_, err := withPolicy(server, nil).begin(http.MethodPost, clusterID+"/stop")(t.Context())
		require.NoError(t, err)
		assert.Equal(t, "POST POST", server.Traffic())
	})
}
