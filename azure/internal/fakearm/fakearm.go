// Package fakearm is Azure Resource Manager in memory, for tests in virtual time.
// It keeps to ARM's contract for asynchronous operations, and runs one operation
// at a time under each top-level resource.
package fakearm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/cloudmut/cloudmut/internal/testkit/oneatatime"
)

// Host is where tests send their requests. Nothing listens there.
const Host = "https://arm.invalid"

// OperationTime is how long an operation runs by default: about as long as a Kusto script.
const OperationTime = 3400 * time.Millisecond

// A Style is how a Server tells of its operations.
type Style string

// The styles. With ProvisioningState, a DELETE or POST has a Location, as the contract demands.
const (
	AsyncOperation    Style = "Azure-AsyncOperation"
	Location          Style = "Location"
	ProvisioningState Style = "provisioningState"
)

// Styles is all of them.
var Styles = []Style{AsyncOperation, Location, ProvisioningState}

// A Conflict is what becomes of a change whose parent is at work.
type Conflict int

// The values of Conflict.
const (
	FailOperation Conflict = iota // it is accepted, and its operation fails, as on a Kusto cluster
	Refuse                        // it is answered 409, as on a virtual network
	Allow                         // it runs beside the other
)

// A Server is an http.RoundTripper. Set its fields before the first request.
type Server struct {
	Style    Style // "": AsyncOperation
	Conflict Conflict
	Duration time.Duration // of an operation. 0: OperationTime
	Latency  time.Duration // before a change is served. 0: none
	FailWith string        // the code with which operations fail once they have run. "": they succeed
	// RetryAfter is that header of each answer about an operation that still runs. "": none.
	RetryAfter string
	// Stores has a read show the body of the last PUT that succeeded, as its properties, with an
	// etag that every operation under the parent changes. Otherwise a resource has only its state.
	Stores bool
	// Gateway stands in front of the service, which it reaches by calling serve. Nil: it always does.
	Gateway func(r *http.Request, serve func() Reply) Reply

	mu         sync.Mutex // guards the fields below
	requests   []Request
	operations []operation
	parents    oneatatime.Parents
}

// A Request is one that arrived.
type Request struct {
	*http.Request
	Body string
	At   time.Time
}

type operation struct {
	method, id string
	body       string
	end        time.Time
	failure    string // the code that it ends with
}

func (o operation) isRunning() bool { return time.Now().Before(o.end) }

// Token returns an Authorization header that is good for d. A request with no such header is served too.
func Token(d time.Duration) string { return "Bearer " + time.Now().Add(d).Format(time.RFC3339Nano) }

// RoundTrip serves r.
func (s *Server) RoundTrip(r *http.Request) (*http.Response, error) {
	var body []byte
	if r.Body != nil {
		defer r.Body.Close()
		body, _ = io.ReadAll(r.Body) // what was read is what arrived
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	s.mu.Lock()
	s.requests = append(s.requests, Request{r, string(body), time.Now()})
	s.mu.Unlock()
	if r.Method != http.MethodGet && s.Latency > 0 {
		time.Sleep(s.Latency)
	}
	if s.Gateway == nil {
		return s.serve(r, string(body)).To(r)
	}
	return s.Gateway(r, func() Reply { return s.serve(r, string(body)) }).To(r)
}

func (s *Server) serve(r *http.Request, body string) Reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	expiry, err := time.Parse("Bearer "+time.RFC3339Nano, r.Header.Get("Authorization"))
	path := strings.ToLower(r.URL.Path)
	_, number, isPoll := strings.Cut(path, "/operations/")
	switch {
	case err == nil && time.Now().After(expiry):
		return Refusal(http.StatusUnauthorized, "ExpiredAuthenticationToken").With("x-ms-failure-cause", "gateway")
	case r.Method != http.MethodGet:
		return s.withRetryAfter(s.begin(r, path, body))
	case !isPoll && s.Stores:
		return s.readStored(path)
	case !isPoll:
		return s.read(path)
	}
	n, err := strconv.Atoi(number)
	if err != nil || n >= len(s.operations) {
		return Refusal(http.StatusNotFound, "OperationNotFound")
	}
	if op := s.operations[n]; op.isRunning() {
		return s.withRetryAfter(s.poll(r, op))
	}
	return s.poll(r, s.operations[n])
}

func (s *Server) withRetryAfter(r Reply) Reply {
	if s.RetryAfter == "" || r.Status >= http.StatusBadRequest {
		return r
	}
	return r.With("Retry-After", s.RetryAfter)
}

func (s *Server) begin(r *http.Request, id, body string) Reply {
	op := operation{method: r.Method, id: id, body: body, end: time.Now().Add(cmp.Or(s.Duration, OperationTime)), failure: s.FailWith}
	switch _, began := s.parents.Begin(parentOf(id), time.Now(), time.Until(op.end)); {
	case began || s.Conflict == Allow:
	case s.Conflict == Refuse:
		return Refusal(http.StatusConflict, "AnotherOperationInProgress")
	default:
		op.end, op.failure = time.Now(), "ServiceIsInMaintenance"
	}
	s.operations = append(s.operations, op)

	url := fmt.Sprintf("%s://%s/subscriptions/s/providers/Microsoft.Fake/operations/%d?api-version=1&s=SECRET", r.URL.Scheme, r.URL.Host, len(s.operations)-1)
	hasBody := r.Method == http.MethodPut || r.Method == http.MethodPatch
	switch style := cmp.Or(s.Style, AsyncOperation); {
	case style == AsyncOperation && hasBody:
		return Resource(http.StatusCreated, "Creating").With(string(AsyncOperation), url)
	case style == AsyncOperation:
		return Reply{Status: http.StatusAccepted}.With(string(AsyncOperation), url)
	case style == ProvisioningState && hasBody:
		return Resource(http.StatusCreated, "Creating")
	}
	return Reply{Status: http.StatusAccepted}.With(string(Location), url)
}

func (s *Server) poll(r *http.Request, op operation) Reply {
	switch async := cmp.Or(s.Style, AsyncOperation) == AsyncOperation; {
	case async && op.isRunning():
		return Operation("Running", "")
	case async && op.failure != "":
		return Operation("Failed", op.failure)
	case async:
		return Operation("Succeeded", "")
	case op.isRunning():
		return Reply{Status: http.StatusAccepted}.With(string(Location), r.URL.String())
	case op.failure != "":
		return Refusal(http.StatusConflict, op.failure)
	}
	return Resource(http.StatusOK, "Succeeded")
}

// read shows a resource as its last operation left it. One whose creation failed stays behind.
func (s *Server) read(id string) Reply {
	for _, op := range slices.Backward(s.operations) {
		switch {
		case op.id != id:
		case op.isRunning():
			return Resource(http.StatusOK, "Updating")
		case op.failure != "":
			return Reply{Status: http.StatusOK, Body: `{"name":"x","properties":{"provisioningState":"Failed","error":` + errorObject(op.failure) + `}}`}
		case op.method == http.MethodDelete:
			return Refusal(http.StatusNotFound, "ResourceNotFound")
		default:
			return Resource(http.StatusOK, "Succeeded")
		}
	}
	return Refusal(http.StatusNotFound, "ResourceNotFound")
}

func (s *Server) readStored(id string) Reply {
	var resource struct {
		Etag       string                     `json:"etag"`
		Properties map[string]json.RawMessage `json:"properties"`
	}
	reply, stored := s.read(id), "{}"
	etag := 0
	for i, op := range s.operations {
		if parentOf(op.id) == parentOf(id) {
			etag = i
		}
		if op.id == id && op.method == http.MethodPut && op.failure == "" && !op.isRunning() {
			stored = op.body
		}
	}
	if reply.Status == http.StatusOK {
		// The second adds the state to the properties of the first. A body that is not JSON has none.
		_, _ = json.Unmarshal([]byte(stored), &resource), json.Unmarshal([]byte(reply.Body), &resource)
		resource.Etag = fmt.Sprintf(`W/"%d"`, etag)
		body, _ := json.Marshal(resource) // it was just decoded
		reply.Body = string(body)
	}
	return reply
}

// parentOf cuts id after /subscriptions/s/resourcegroups/g/providers/namespace/type/name.
func parentOf(id string) string {
	segments := strings.Split(strings.ToLower(id), "/")
	return strings.Join(segments[:min(len(segments), 9)], "/")
}

// Occupy has somebody else's operation run under the parent of id, for d.
func (s *Server) Occupy(id string, d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.parents.Occupy(parentOf(id), time.Now(), d)
}

// Made returns the path, in lower case, of each operation that has succeeded.
func (s *Server) Made() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var made []string
	for _, op := range s.operations {
		if op.failure == "" && !op.isRunning() {
			made = append(made, op.id)
		}
	}
	return made
}

// Requests returns those that have arrived, in order.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Traffic returns their methods, as in "PUT GET GET".
func (s *Server) Traffic() string {
	var methods []string
	for _, r := range s.Requests() {
		methods = append(methods, r.Method)
	}
	return strings.Join(methods, " ")
}

// Submissions counts those that were not reads.
func (s *Server) Submissions() int {
	return len(slices.DeleteFunc(s.Requests(), func(r Request) bool { return r.Method == http.MethodGet }))
}
