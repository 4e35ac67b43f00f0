package arm

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/cloudmut/cloudmut/internal/tag"
)

// This file reads ARM's answers about a long-running operation. The contract for
// them is v1.0/async-api-reference.md in github.com/Azure/azure-resource-manager-rpc.

// A Style is a way to learn how an operation ends.
type Style int

// The styles. The second and third are named after their headers.
const (
	Resource       Style = iota // read the resource's provisioningState
	AsyncOperation              // the URL answers 200, with the operation's status in the body
	Location                    // the URL answers 202, and then what the request itself would have been answered
)

// A Progress is what an answer says of the operation.
type Progress int

// The values of Progress.
const (
	Unanswered Progress = iota // the poll failed, which says nothing of the operation
	Running
	Succeeded
	Failed
)

// IsEnd reports whether p is Succeeded or Failed.
func (p Progress) IsEnd() bool { return p == Succeeded || p == Failed }

// An Answer is a response to a change, or to a poll. The zero Answer says nothing.
type Answer struct {
	status int
	header http.Header
	isJSON bool
	body   struct {
		Status     string
		Error      json.RawMessage
		Properties struct {
			ProvisioningState string
			Error             json.RawMessage
		}
	}
}

// Parse reads resp, whose body is given apart.
func Parse(resp *http.Response, body []byte) Answer {
	a := Answer{status: resp.StatusCode, header: resp.Header}
	var notJSON *json.SyntaxError // a field that is missing, or of another type, only says nothing
	a.isJSON = !errors.As(json.Unmarshal(body, &a.body), &notJSON)
	return a
}

// Operation returns how to follow a change that was accepted with a. The URL is empty for [Resource].
func (a Answer) Operation() (style Style, url string) {
	if url = a.header.Get("Azure-AsyncOperation"); url != "" {
		return AsyncOperation, url
	}
	if url = a.header.Get("Location"); url != "" {
		return Location, url
	}
	return Resource, ""
}

// Progress reads a as the answer to a poll of the given style.
func (a Answer) Progress(style Style) Progress {
	state := a.body.Properties.ProvisioningState
	switch {
	case a.status/100 != 2:
		return a.progressOfError(style)
	case style == AsyncOperation && a.body.Status != "":
		return progressOf(a.body.Status)
	case a.status == http.StatusAccepted:
		return Running
	case style == AsyncOperation: // the contract demands a status, but go-azure-sdk also accepts the resource
		return a.ResourceProgress()
	case a.HasFailedStatus():
		return Failed
	case state != "":
		return progressOf(state)
	case style == Location && a.IsInProgress():
		return Running
	case style == Resource && !a.isJSON && a.status != http.StatusNoContent:
		return Unanswered
	}
	return Succeeded // the contract's reading of no provisioningState
}

// IsInProgress reports whether a is a 200 that says that the operation still runs, as some Location
// URLs give in place of a 202. No other status counts: a resource can have a status of its own.
func (a Answer) IsInProgress() bool {
	return a.status == http.StatusOK && strings.EqualFold(a.body.Status, "InProgress") && a.body.Properties.ProvisioningState == ""
}

// pollRefusals are the statuses that refuse a poll, and say nothing of the operation.
var pollRefusals = []int{
	http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed,
	http.StatusProxyAuthRequired, http.StatusGone,
}

func (a Answer) progressOfError(style Style) Progress {
	if a.status/100 != 4 || a.status == http.StatusRequestTimeout || a.status == http.StatusTooManyRequests || a.isFromGateway() {
		return Unanswered
	}
	byStatus, byBody := !slices.Contains(pollRefusals, a.status), a.HasFailedStatus()
	if byStatus && byBody || style == Location && (byStatus || byBody) {
		return Failed
	}
	return Unanswered
}

// MayBeFailure reports whether a, from a [Location] URL, is a server error that
// could be the operation's own. Nothing tells it from a poll's, except that it lasts.
func (a Answer) MayBeFailure() bool { return a.status/100 == 5 && !a.isFromGateway() }

// isFromGateway reports whether ARM answered without hearing from the resource provider.
func (a Answer) isFromGateway() bool {
	return strings.EqualFold(a.header.Get("X-Ms-Failure-Cause"), "gateway")
}

// progressOf knows the contract's three terminal states, and the two further spellings that azcore accepts.
func progressOf(state string) Progress {
	switch strings.ToLower(state) {
	case "succeeded", "completed":
		return Succeeded
	case "failed", "canceled", "cancelled":
		return Failed
	}
	return Running
}

// HasFailedStatus reports whether the body is that of an operation that failed,
// and not a healthy resource that has a status of its own.
func (a Answer) HasFailedStatus() bool {
	return progressOf(a.body.Status) == Failed && (a.errorObject() != "" || a.ResourceProgress() != Succeeded)
}

// ResourceProgress is what the provisioningState in the body says, or Unanswered if there is none.
func (a Answer) ResourceProgress() Progress {
	if a.body.Properties.ProvisioningState == "" {
		return Unanswered
	}
	return progressOf(a.body.Properties.ProvisioningState)
}

// State is the operation's status or the resource's state, for people.
func (a Answer) State() string {
	if progressOf(a.body.Status) != Running {
		return a.body.Status
	}
	return cmp.Or(a.body.Properties.ProvisioningState, a.body.Status)
}

// cause tells why, for an answer whose Progress is Failed. It quotes only
// the body's error: the rest can be the resource, with the caller's secrets.
func (a Answer) cause() string {
	const longest = 32 << 10
	cause := cmp.Or(a.errorObject(), "null")
	return fmt.Sprintf(`it ended as %s: {"error":%s}`, tag.Quote(a.State()), tag.Sanitize(cause[:min(len(cause), longest)]))
}

func (a Answer) errorObject() string {
	for _, cause := range []json.RawMessage{a.body.Error, a.body.Properties.Error} {
		if len(cause) > 0 && string(cause) != "null" {
			return string(cause)
		}
	}
	return ""
}

// RetryAfter is the pause that a asks for.
func (a Answer) RetryAfter() time.Duration { return tag.RetryAfter(a.header) }
