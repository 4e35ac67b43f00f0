// Package armhttp locks, polls and retries the changes that an Azure client sends
// to Resource Manager (ARM), so that those under one parent do not conflict.
// The code that calls the client stays as it is:
//
//	client.SetTransport(transport)                     // go-azure-sdk
//	client.Sender = &http.Client{Transport: transport} // go-autorest
//
// For azcore use azure.Policy, and do not make this the client's Transport: there
// its polls would get no fresh token, and TryTimeout would bound the whole operation.
//
// Each change then blocks until its operation has ended, unless NoWait is set. Code that
// must never block uses azure.Submit. docs/azure.md has the rules and the bounds.
package armhttp

import (
	"net/http"

	"github.com/cloudmut/cloudmut/azure/internal/arm"
	"github.com/cloudmut/cloudmut/internal/intercepthttp"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/retryable"
	"github.com/cloudmut/cloudmut/throttle"
)

// A Transport is an http.RoundTripper for Azure Resource Manager.
//
// The zero value works. It remembers recent reads and refusals, so share one between
// clients; with Authorize, only between those that have the same credential.
// Do not copy it, or change its fields, after first use.
type Transport struct {
	Base  http.RoundTripper // nil: http.DefaultTransport
	Locks *keyedmutex.Mutex // nil: keyedmutex.Default(), which covers this process
	// Keys, when it returns true, gives the keys to lock exclusively (perhaps none) in
	// place of the built-in choice. It must not modify the request or read its body.
	Keys func(*http.Request) ([]string, bool)
	// Authorize gives a fresh token to each submission and poll, by setting a
	// header. Nil: they carry the caller's, which can expire in a long queue or operation.
	Authorize func(*http.Request) error
	// Retry is for what the service refused, or failed, as Busy, Throttled or
	// Propagating. Its Timeout starts once the key is held, its AttemptTimeout
	// bounds one request, and its For.Transient bounds polls that get a 5xx or no answer.
	Retry retryable.Policy
	// Throttles paces all requests to ARM, by host, subscription, and read, write or delete. Nil: none.
	Throttles *throttle.Set
	// NoWait returns the acceptance at once for a change that holds no key. Its operation is then
	// the caller's to poll, and is not sent again if it fails as Busy.
	NoWait bool

	state intercepthttp.State
}

// RoundTrip sends r. For a PUT, PATCH, DELETE or POST on an ARM resource it takes
// the parent's key where that is needed, sends, follows the operation to its end,
// and submits again after a conflict. It returns the service's own answer to the
// last submission, so the SDK polls once more and reports the result in its own way.
//
// After a 5xx or a lost answer it sends nothing more. Once a change was accepted,
// the caller gets that acceptance even if the context ends. A write that had to wait is
// not sent if the resource has changed since it was read: the caller gets a 409.
func (t *Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	return arm.RoundTrip(&intercepthttp.Transport{
		State: &t.state, Base: intercepthttp.BaseOf(t, t.Base), Locks: t.Locks, Keys: t.Keys, Authorize: t.Authorize, Retry: t.Retry, Throttles: t.Throttles,
	}, t.NoWait, r)
}

// CloseIdleConnections passes that call of an http.Client on to Base.
func (t *Transport) CloseIdleConnections() {
	intercepthttp.CloseIdleConnections(intercepthttp.BaseOf(t, t.Base))
}
