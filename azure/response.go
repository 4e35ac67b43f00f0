package azure

import (
	"errors"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/cloudmut/cloudmut/azure/internal/arm"
)

// This file reads what azcore saw and does not tell. The responses belong to one
// goroutine, so runtime.Payload is safe on them. They may be nil: a custom
// PollingHandler need not return one.

func parse(resp *http.Response) arm.Answer {
	if resp == nil {
		return arm.Answer{}
	}
	return arm.Parse(resp, payloadOf(resp))
}

func payloadOf(resp *http.Response) []byte {
	if resp.Body == nil {
		return nil
	}
	payload, _ := runtime.Payload(resp) // a body that cannot be read says nothing
	return payload
}

// showsOldState reports whether resp is a first answer that names an operation to
// poll, but whose body has a terminal state. azcore believes the body, which
// can be the resource as it was before the change.
func showsOldState(resp *http.Response) bool {
	if !isAcceptance(resp) {
		return false
	}
	first := parse(resp)
	style, _ := first.Operation()
	pollable := style == arm.AsyncOperation && (resp.Request.Method == http.MethodPut || resp.Request.Method == http.MethodPatch)
	if resp.StatusCode == http.StatusAccepted { // with another status, Location may be only the resource's address
		pollable = style != arm.Resource
	}
	return pollable && first.ResourceProgress().IsEnd()
}

// isAcceptance reports whether resp says yes to a request that changes something.
func isAcceptance(resp *http.Response) bool {
	return resp != nil && isSuccess(resp) && resp.Request != nil &&
		resp.Request.Method != http.MethodGet && resp.Request.Method != http.MethodHead
}

func isSuccess(resp *http.Response) bool { return resp.StatusCode/100 == 2 }

func responseOf(err error) *http.Response {
	var refusal *azcore.ResponseError
	if !errors.As(err, &refusal) {
		return nil
	}
	return refusal.RawResponse
}
