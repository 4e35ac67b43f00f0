// Package fakegoogle is a few methods of Cloud SQL, GKE, AlloyDB, Compute Engine and Cloud Storage, for tests.
//
// Paths and bodies follow the discovery documents. Those do not list refusals, which follow public bug reports.
// A parent runs one operation at a time, and a change shows in a read only when its operation has ended.
package fakegoogle

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/internal/testkit/oneatatime"
)

// Options are a Server's.
type Options struct {
	Duration time.Duration    // of each operation
	Latency  time.Duration    // of each RoundTrip
	Now      func() time.Time // nil: time.Now
}

// Stats counts what a Server has been asked.
type Stats struct {
	Changes int // requests for one, whatever their answer
	Refused int // of those, because the parent was at work
	Made    int
	Reads   int
}

// A Server is all the services, at one host. It is an http.Handler, and an http.RoundTripper that needs no socket.
type Server struct {
	options Options
	mux     http.ServeMux

	mu         sync.Mutex // guards the fields below, and is held by every handler
	parents    oneatatime.Parents
	resources  map[string]object     // by path
	operations map[string]*operation // by the path to poll
	byRequest  map[string]*operation // by path and requestId
	running    []*operation
	files      map[string][]byte // by bucket and name
	uploads    []*upload
	stats      Stats
}

// An object is JSON's.
type object = map[string]any

// New returns a Server on which every parent exists, and is idle and empty.
func New(o Options) *Server {
	if o.Now == nil {
		o.Now = time.Now
	}
	s := &Server{options: o, resources: map[string]object{}, operations: map[string]*operation{}, byRequest: map[string]*operation{}, files: map[string][]byte{}}
	const (
		cluster = "/v1/projects/{project}/locations/{location}/clusters/{cluster}"
		network = "/compute/v1/projects/{project}/global/networks/{network}"
		router  = "/compute/v1/projects/{project}/regions/{region}/routers/{router}"
	)
	for pattern, handler := range map[string]http.HandlerFunc{
		"POST /v1/projects/{project}/instances/{instance}/databases": s.insertDatabase,

		"POST " + cluster + "/nodePools":  s.createNodePool,
		"POST " + cluster + "/instances":  s.createAlloyDBInstance,
		"POST " + network + "/addPeering": s.addPeering,
		"PATCH " + router:                 s.patchRouter,
		"GET " + network:                  s.getParent,
		"GET " + router:                   s.getParent,

		"POST /upload/storage/v1/b/{bucket}/o":  s.upload,
		"GET /storage/v1/b/{bucket}/o/{object}": s.download,
		"/":                                     s.get,
	} {
		s.mux.HandleFunc(pattern, handler)
	}
	return s
}

// ServeHTTP implements http.Handler.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body) // before the lock, as it may be slow to come
	if err != nil {
		refuse(w, refusal{http.StatusBadRequest, "INVALID_ARGUMENT", "parseError", err.Error()})
		return
	}
	r = r.Clone(r.Context())
	r.Body = io.NopCloser(bytes.NewReader(body))

	s.mu.Lock()
	defer s.mu.Unlock()
	s.endOperations()
	if r.Method == http.MethodGet {
		s.stats.Reads++
	} else {
		s.stats.Changes++
	}
	s.mux.ServeHTTP(w, r)
}

// RoundTrip implements http.RoundTripper.
func (s *Server) RoundTrip(r *http.Request) (*http.Response, error) {
	served := *r
	served.Body = cmp.Or[io.ReadCloser](r.Body, http.NoBody)
	defer served.Body.Close()
	if err := kit.Sleep(r.Context(), s.options.Latency); err != nil {
		return nil, err
	}
	w := httptest.NewRecorder()
	s.ServeHTTP(w, &served)
	resp := w.Result()
	resp.Request = r
	return resp, nil
}

// Stats returns the counts so far.
func (s *Server) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endOperations()
	return s.stats
}

// Names returns the names in a list of the resource at path, such as a network's peerings.
func (s *Server) Names(path, list string) (names []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endOperations()
	items, _ := s.resources[path][list].([]any)
	for _, item := range items {
		names = append(names, text(item, "name"))
	}
	return names
}

// Occupy keeps the parent at path at work for d, as another client would.
func (s *Server) Occupy(path string, d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.parents.Occupy(path, s.options.Now(), d)
}

// An operation is a change, and how its service shows it.
type operation struct {
	parent string
	busy   refusal
	apply  func()
	dir    string // the path to poll, but for the name
	show   func(name string, done bool) object

	name string
	end  time.Time
	done bool
}

// begin answers with op, which has begun, or with its refusal.
func (s *Server) begin(w http.ResponseWriter, op *operation) {
	var began bool
	if op.end, began = s.parents.Begin(op.parent, s.options.Now(), s.options.Duration); !began {
		s.stats.Refused++
		refuse(w, op.busy)
		return
	}
	op.name = fmt.Sprint("operation-", len(s.operations)+1)
	s.operations[op.dir+op.name], s.running = op, append(s.running, op)
	reply(w, op.show(op.name, false))
}

func (s *Server) endOperations() {
	s.running = slices.DeleteFunc(s.running, func(op *operation) bool {
		if op.done = !s.options.Now().Before(op.end); op.done {
			op.apply()
			s.stats.Made++
		}
		return op.done
	})
}

func (s *Server) get(w http.ResponseWriter, r *http.Request) {
	op, resource := s.operations[r.URL.Path], s.resources[r.URL.Path]
	switch {
	case r.Method != http.MethodGet || op == nil && resource == nil:
		refuse(w, notFound(r))
	case op != nil:
		reply(w, op.show(op.name, op.done))
	default:
		reply(w, resource)
	}
}

// A refusal is an error's HTTP status, canonical code, reason and message. The older APIs give no canonical code.
type refusal struct {
	code                    int
	status, reason, message string
}

func notFound(r *http.Request) refusal {
	return refusal{http.StatusNotFound, "", "notFound", fmt.Sprintf("The resource '%s' was not found", r.URL.Path)}
}

func refuse(w http.ResponseWriter, r refusal) {
	body := object{"code": r.code, "message": r.message, "errors": []object{{"domain": "global", "reason": r.reason, "message": r.message}}}
	if r.status != "" {
		body["status"] = r.status
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.code)
	reply(w, object{"error": body})
}

func reply(w http.ResponseWriter, body object) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}

// parse returns the object in body, which is empty if there is none.
func parse(body io.Reader) object {
	o := object{}
	_ = json.NewDecoder(body).Decode(&o) // a handler refuses what lacks a name
	return o
}

// text returns a string of v, which is an object.
func text(v any, field string) string {
	o, _ := v.(object)
	s, _ := o[field].(string)
	return s
}
