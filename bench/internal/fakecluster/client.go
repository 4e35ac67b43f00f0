package fakecluster

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
)

const (
	// ID is the cluster's ARM ID.
	ID = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/analytics/providers/Microsoft.Kusto/clusters/events"
	// Conflict is the code of a rejected operation.
	Conflict = "ServiceIsInMaintenance"

	endpoint   = "https://arm.invalid"
	operations = "/operationResults/"
)

// ScriptID is the ARM ID of a script in the cluster's nth database.
func ScriptID(n int) string { return fmt.Sprintf("%s/databases/db%d/scripts/schema", ID, n) }

// A Script is the result of an operation.
type Script struct {
	ID string `json:"id"`
}

// A Client is azcore's real pipeline and pollers, joined to a cluster in memory.
type Client struct{ pipeline runtime.Pipeline }

// Client returns a client with azcore's default options.
func (c *Cluster) Client() Client {
	return Client{runtime.NewPipeline("bench", "v0.0.0", runtime.PipelineOptions{}, &policy.ClientOptions{Transport: transport{c}})}
}

// BeginCreate submits the script id.
func (c Client) BeginCreate(ctx context.Context, id string) (*runtime.Poller[Script], error) {
	req, err := runtime.NewRequest(ctx, http.MethodPut, endpoint+id)
	if err != nil {
		return nil, err
	}
	resp, err := c.pipeline.Do(req) //nolint:bodyclose // the pipeline has read and closed it
	if err != nil {
		return nil, err
	}
	return runtime.NewPoller[Script](resp, c.pipeline, nil)
}

// Create submits the script id, and waits with PollUntilDone. A frequency of 0 is azcore's default.
func (c Client) Create(ctx context.Context, id string, frequency time.Duration) error {
	poller, err := c.BeginCreate(ctx, id)
	if err == nil {
		_, err = poller.PollUntilDone(ctx, &runtime.PollUntilDoneOptions{Frequency: frequency})
	}
	return err
}

// transport speaks ARM's Azure-AsyncOperation protocol, with no Retry-After.
type transport struct{ *Cluster }

func (t transport) Do(r *http.Request) (*http.Response, error) {
	time.Sleep(t.roundTrip / 2)
	defer time.Sleep(t.roundTrip / 2)

	resp := &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Request: r}
	body := fmt.Sprintf(`{"id":%q}`, r.URL.Path)
	if r.Method == http.MethodPut {
		resp.StatusCode = http.StatusCreated
		resp.Header.Set("Azure-AsyncOperation", endpoint+operations+strconv.Itoa(t.Submit()))
	} else if name, isPoll := strings.CutPrefix(r.URL.Path, operations); isPoll {
		number, err := strconv.Atoi(name)
		if err != nil {
			return nil, err
		}
		state := t.Poll(number)
		body = fmt.Sprintf(`{"status":%q}`, state)
		if state == Failed {
			body = fmt.Sprintf(`{"status":%q,"error":{"code":%q,"message":"[Conflict] Cluster 'events' is under maintenance."}}`, state, Conflict)
		}
	}
	resp.Status = fmt.Sprint(resp.StatusCode, " ", http.StatusText(resp.StatusCode))
	resp.Body, resp.ContentLength = io.NopCloser(strings.NewReader(body)), int64(len(body))
	return resp, nil
}
