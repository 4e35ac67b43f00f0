//nolint:bodyclose // The pipeline has read each body into memory, and closed it.
package azure

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/cloudmut/cloudmut/classify"
)

// This file reads what azcore saw and does not tell. The responses belong to one
// goroutine, so runtime.Payload is safe on them. They may be nil: a custom
// PollingHandler need not return one.

// failureOf returns the operation's own error, if last, the answer that ended
// it, says that it failed. err is what azcore's Result gave.
func failureOf(last *http.Response, err error) error {
	switch {
	case last == nil:
		return nil
	case responseOf(err) == last && (isFailed(stateOf(last)) || mayBeVerdict(last)):
		return err
	case isFailed(stateOf(last)):
		// The Operation-Location poller reads the resource even after a failure, and reports that answer.
		return runtime.NewResponseError(last)
	}
	return nil
}

// mayBeVerdict reports whether the status of a poll's answer can be that of the
// operation. The others come as well from a gateway, or from the caller's
// rights, while the operation runs on.
func mayBeVerdict(resp *http.Response) bool {
	switch resp.StatusCode {
	case http.StatusOK, http.StatusCreated, http.StatusAccepted:
		return true
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed,
		http.StatusProxyAuthRequired, http.StatusRequestTimeout, http.StatusGone, http.StatusTooManyRequests:
		return false
	}
	return resp.StatusCode/100 == 4
}

// endsEarly reports whether resp is a first answer that names an operation to
// poll, but whose body has a terminal state. azcore believes the body, which
// can be the resource as it was before the change.
func endsEarly(resp *http.Response) bool {
	if !isAcceptance(resp) {
		return false
	}
	async := resp.Header.Get("Azure-AsyncOperation") != ""
	pollable := async && (resp.Request.Method == http.MethodPut || resp.Request.Method == http.MethodPatch)
	if resp.StatusCode == http.StatusAccepted { // with another status, Location may be only the resource's address
		pollable = async || resp.Header.Get("Location") != ""
	}
	return pollable && isTerminal(provisioningStateOf(resp))
}

// isAcceptance reports whether resp says yes to a request that changes something.
func isAcceptance(resp *http.Response) bool {
	return resp != nil && isSuccess(resp) && resp.Request != nil &&
		resp.Request.Method != http.MethodGet && resp.Request.Method != http.MethodHead
}

func isSuccess(resp *http.Response) bool { return resp.StatusCode/100 == 2 }

// isRunning reports whether a resource is being changed.
func isRunning(resp *http.Response) bool {
	state := provisioningStateOf(resp)
	return resp.StatusCode == http.StatusAccepted || state != "" && !isTerminal(state)
}

// The terminal states are azcore's.
func isFailed(state string) bool { return isOneOf(state, "failed", "canceled", "cancelled") }
func isTerminal(state string) bool {
	return isFailed(state) || isOneOf(state, "succeeded", "completed")
}

func isOneOf(state string, lower ...string) bool {
	return slices.Contains(lower, strings.ToLower(state))
}

// stateOf returns the status of an operation or else the provisioning state of a resource.
func stateOf(resp *http.Response) string {
	if status := decode[string](bodyOf(resp)["status"]); isTerminal(status) {
		return status
	}
	return provisioningStateOf(resp)
}

// shownState is stateOf for people, to whom an operation's "Running" is of use too.
func shownState(resp *http.Response) string {
	return cmp.Or(stateOf(resp), decode[string](bodyOf(resp)["status"]))
}

func provisioningStateOf(resp *http.Response) string {
	return decode[string](decode[object](bodyOf(resp)["properties"])["provisioningState"])
}

// An object is a map, and not a struct, because azcore matches keys in their exact case.
type object = map[string]json.RawMessage

func bodyOf(resp *http.Response) object {
	if resp.Body == nil {
		return nil
	}
	payload, _ := runtime.Payload(resp) // a body that cannot be read says nothing
	return decode[object](payload)
}

// decode returns the zero T for what is not one.
func decode[T any](data []byte) (value T) {
	_ = json.Unmarshal(data, &value)
	return value
}

func responseOf(err error) *http.Response {
	var refusal *azcore.ResponseError
	if !errors.As(err, &refusal) {
		return nil
	}
	return refusal.RawResponse
}

// retryAfter is the pause that resp asks for. classify knows the headers, and reads them from errors.
func retryAfter(resp *http.Response) time.Duration {
	if resp == nil {
		return 0
	}
	return classify.Of(&azcore.ResponseError{StatusCode: resp.StatusCode, RawResponse: resp}).RetryAfter
}
