// Package fakekusto is the part of Azure Resource Manager that serves Azure Data
// Explorer (Kusto) scripts, as an [http.Handler].
//
// A cluster runs one operation at a time. A PUT or DELETE that arrives during
// another is accepted like any other, and its operation then fails with
// ServiceIsInMaintenance, which the caller learns only by polling. Every
// cluster and database exists, and names match in any letter case.
package fakekusto

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cloudmut/cloudmut/internal/testkit/oneatatime"
)

// Options configure a [Server]. The zero value is the service as it was recorded.
type Options struct {
	// OperationTime is how long creating or deleting a script takes. 0: 3.4 s.
	OperationTime time.Duration
	// FailEveryNthPoll makes that poll answer 503 or 429, in turn. The operation
	// is not affected. 0: polls do not fail.
	FailEveryNthPoll int
	// KeepFailed leaves a new script whose operation failed behind, in the state
	// Failed, as Azure does with many resources. false: it does not exist.
	KeepFailed bool
	// Now is the service's clock. nil: time.Now.
	Now func() time.Time
}

// Stats is what a [Server] has counted.
type Stats struct {
	Requests    int
	Puts        int
	Deletes     int
	Polls       int
	FailedPolls int            // answered 503 or 429
	Conflicts   int            // operations that failed with ServiceIsInMaintenance
	Runs        map[string]int // how often each script ran to its end, by lower-case ID
	Scripts     []string       // the lower-case IDs of those that exist now, sorted
}

// A Server is safe for concurrent use. It has no goroutines: an operation ends
// when a later request finds that its time is up.
type Server struct {
	options Options

	mu         sync.Mutex // guards everything below
	now        time.Time  // read once for each request, so that "finished" and "busy" agree
	clusters   oneatatime.Parents
	scripts    map[string]*script    // by script key
	operations map[string]*operation // by name
	running    []*operation
	stats      Stats
}

type script struct {
	state          string
	forceUpdateTag string
}

type operation struct {
	name       string
	kind       string
	target     resource
	start, end time.Time
	status     string
	commit     func()
}

// New returns a server with idle clusters and no scripts.
func New(o Options) *Server {
	o.OperationTime = cmp.Or(o.OperationTime, 3400*time.Millisecond)
	if o.Now == nil {
		o.Now = time.Now
	}
	return &Server{
		options:    o,
		scripts:    map[string]*script{},
		operations: map[string]*operation{},
		stats:      Stats{Runs: map[string]int{}},
	}
}

// Occupy keeps a cluster busy for d after what it is doing now, as the portal,
// another pipeline or Azure's own maintenance would.
func (s *Server) Occupy(resourceGroup, cluster string, d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := resource{subscription: Subscription, group: resourceGroup, cluster: cluster}.clusterKey()
	s.clusters.Occupy(key, s.options.Now(), d)
}

// Stats returns a copy of the counters.
func (s *Server) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.finishDue()
	stats := s.stats
	stats.Runs = maps.Clone(stats.Runs)
	stats.Scripts = slices.Sorted(maps.Keys(s.scripts))
	return stats
}

func (s *Server) busy(r resource) bool {
	return s.clusters.Busy(r.clusterKey(), s.now)
}

// begin starts an operation, which has already failed if the cluster is busy.
func (s *Server) begin(kind string, target resource, commit func()) *operation {
	op := &operation{
		name: fmt.Sprintf("00000000-0000-4000-8000-%012d", len(s.operations)+1),
		kind: kind, target: target, start: s.now, end: s.now, status: "Failed", commit: commit,
	}
	s.operations[op.name] = op
	var began bool
	if op.end, began = s.clusters.Begin(target.clusterKey(), s.now, s.options.OperationTime); !began {
		s.stats.Conflicts++
		return op
	}
	op.status = "Running"
	s.running = append(s.running, op)
	return op
}

// finishDue reads the clock and ends the operations whose time is up, oldest first.
func (s *Server) finishDue() {
	s.now = s.options.Now()
	s.running = slices.DeleteFunc(s.running, func(op *operation) bool {
		if s.now.Before(op.end) {
			return false
		}
		op.status = "Succeeded"
		op.commit()
		return true
	})
}
