// Package arm is what is particular to Azure Resource Manager: which requests are changes,
// which parents take one at a time, and how to read an operation and a resource.
// Package intercepthttp does the rest, for armhttp.Transport and azure.Policy.
package arm

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/intercept"
	"github.com/cloudmut/cloudmut/internal/intercepthttp"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/retry"
)

// A Pipeline is the rest of an azcore client's policies. It takes the place of a Transport's Base and Authorize.
type Pipeline interface {
	http.RoundTripper
	// SendOnce turns azcore's own retries off for the caller's request.
	SendOnce()
	// MustNotSleep reports whether the request is a step of azure.Poll.
	MustNotSleep() bool
}

type pipelineKey struct{}

// WithPipeline returns ctx for a request that a Transport is to send through p. A nil p ends that.
func WithPipeline(ctx context.Context, p Pipeline) context.Context {
	return context.WithValue(ctx, pipelineKey{}, p)
}

// RoundTrip is armhttp.Transport.RoundTrip.
func RoundTrip(t *intercepthttp.Transport, noWait bool, r *http.Request) (*http.Response, error) {
	pipeline, _ := r.Context().Value(pipelineKey{}).(Pipeline)
	if pipeline != nil {
		t.Base, t.Authorize = pipeline, nil
	}
	path := segmentsOf(r.URL)
	if !isResourceManager(r.URL, path) || intercepthttp.WasRedirectedAway(r) {
		return t.Base.RoundTrip(r)
	}

	plan := intercepthttp.Plan{Resource: "/" + strings.Join(path, "/")}
	if parent, isChange := parentOf(r, path); isChange {
		plan.Name, plan.Parent, plan.TakeTurns, plan.Follow = plan.Resource, parent, true, !noWait
		if isSerial(path, parent) {
			plan.Keys = []string{parent}
		}
		// azcore would repeat a 5xx blindly. What is safe to repeat, the Transport then repeats itself.
		enclosing := outcome.EnclosingOf(r.Context())
		if pipeline != nil && (enclosing.SendsOnce() || r.Method == http.MethodPost && enclosing == outcome.Enclosing{}) {
			pipeline.SendOnce()
			plan.Repeat = intercepthttp.AfterUnsent
		}
	} else {
		plan.Name, plan.Read, plan.Unkeyed = r.URL.Path, true, true
	}
	// An SDK's own repeats of a read pass no Throttle under azcore, and are few.
	t.Dialect = dialect{azcore: pipeline != nil, resendsReads: t.Throttles != nil && (pipeline == nil || !pipeline.MustNotSleep())}
	return t.RoundTrip(r, plan)
}

// dialect implements intercepthttp's Dialect, Operations and Documents.
type dialect struct{ azcore, resendsReads bool }

func (dialect) Package() string { return "armhttp" }

// Windows leaves a change the defaults of a retryable.Policy, since ARM's operations are long.
func (d dialect) Windows(r *http.Request, plan intercepthttp.Plan, policy *retry.Policy) {
	if !plan.Read {
		policy.SDKRepeats = !d.azcore // go-autorest does that with any 409
		// azcore's TryTimeout went with its retries. ARM answers any request within a minute or two.
		if _, bounded := r.Context().Deadline(); plan.Repeat == intercepthttp.AfterUnsent && !bounded {
			policy.Caller.Timeout = cmp.Or(policy.Caller.Timeout, 5*time.Minute)
		}
		return
	}
	intercept.SetWindows(policy, true, false)
	if !d.resendsReads {
		policy.Windows.Never(classify.Throttled)
	}
}

// FixedPollPause is a second more than go-azure-sdk's.
func (d dialect) FixedPollPause() time.Duration {
	if d.azcore {
		return 0
	}
	return 11 * time.Second
}

func (dialect) Conflict(message string) string {
	return fmt.Sprintf(`{"error":{"code":"AnotherOperationInProgress","message":%q}}`, message)
}
