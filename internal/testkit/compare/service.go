package compare

import (
	"context"
	"hash/fnv"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cloudmut/cloudmut/internal/testkit/oneatatime"
)

// The parents. Each takes one change at a time, but for Free, where only each resource does.
const (
	Listed   = "listed" // an interceptor that has a table of such parents knows this one
	Unlisted = "unlisted"
	Free     = "free"
	Stuck    = "stuck" // it is busy for ever
)

// A Resource is a child of one of the parents.
type Resource struct{ Parent, Name string }

// A Change is a request's body. With Action it is a POST that runs something, and otherwise it replaces the resource.
type Change struct {
	Resource
	ID     string
	Action bool
	Document
}

// A Document is the content of a resource. The service keeps Version for the checks, and never refuses a write over it.
type Document struct {
	Items   []string
	Version int
}

// A Status is how the service answers a request, or how an operation stands.
type Status int

// The statuses.
const (
	OK Status = iota
	Running
	Absent
	Busy
	Throttled
	Fault        // a 5xx, before or after the change was made
	ScriptFailed // the action ran and failed, with ScriptOutput
)

// ScriptOutput is the message of an action that failed. It reads like a refusal.
const ScriptOutput = "the script failed: curl: (22) 429 Too Many Requests: another operation is in progress"

// A world is how the service behaves in one program.
type world struct {
	Seed       uint64
	Latency    time.Duration
	Operation  time.Duration // they take up to twice this
	Operations bool
	FailsLate  bool
	ShowsEarly bool          // a read shows a change from when it is accepted
	Faults     bool          // some changes get a 5xx, lose their answer, or fail
	Throttled  time.Duration // at the start, every change is throttled for so long
	Occupied   time.Duration // at the start, another client's change runs under Listed and Unlisted for so long
}

// A Service is a model cloud. It knows requests, and nothing of who sends them.
type Service struct {
	world
	began time.Time

	mu         sync.Mutex // guards the fields below
	parents    oneatatime.Parents
	documents  map[Resource]Document
	operations []*operation
	running    []*operation
	requests   []request
}

// A request is a change that arrived.
type request struct {
	Change
	at     time.Duration
	status Status // Busy also for one that was accepted, and failed as Busy
}

type operation struct {
	Change
	from, to time.Duration
	result   Status
	replaced int // the version that it wrote over
}

func newService(w world) *Service {
	s := &Service{world: w, began: time.Now(), documents: map[Resource]Document{}}
	s.parents.Occupy(Listed, s.began, w.Occupied)
	s.parents.Occupy(Unlisted, s.began, w.Occupied)
	s.parents.Occupy(Stuck, s.began, 1000*time.Hour)
	return s
}

// Variant is a number that is fixed for the program, with which a protocol can choose among its forms.
func (s *Service) Variant() int { return int(s.hash("variant") % 1000) }

func (w world) hash(text string) uint64 {
	h := fnv.New64a()
	_, _ = io.WriteString(h, text) // it never fails
	x := (h.Sum64() ^ w.Seed) * 0x9e3779b97f4a7c15
	return (x ^ x>>31) * 0xbf58476d1ce4e5b9 >> 20
}

// A fate is what goes wrong with one change. It follows from the change's ID, so it is the same in both runs.
type fate int

const (
	faultBefore fate = iota // its first request gets a 5xx, and nothing happens
	faultAfter              // it is made, and then answered 5xx
	answerLost
	failsItself
	noFault
)

func (w world) fateOf(c Change) fate {
	f := min(fate(w.hash(c.ID)%24), noFault)
	if !w.Faults || f == failsItself && !w.Operations {
		return noFault
	}
	return f
}

func (w world) durationOf(c Change) time.Duration {
	if f := w.fateOf(c); f == faultAfter || f == answerLost {
		return 2 * time.Minute // so that an SDK's blind repeat is always refused, and a second one is never the SDK's doing
	}
	return time.Second + time.Duration(w.hash("time"+c.ID)%200)*w.Operation/100
}

// ruleFor is what c keeps busy.
func ruleFor(r Resource) string {
	if r.Parent == Free {
		return Free + "/" + r.Name
	}
	return r.Parent
}

// serve has a request travel to the service, calls handle, and has the answer travel back.
func (s *Service) serve(ctx context.Context, handle func(now time.Duration)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	time.Sleep(s.Latency / 2) // once it has left, it arrives
	s.mu.Lock()
	now := time.Since(s.began)
	s.running = slices.DeleteFunc(s.running, func(op *operation) bool {
		if op.to <= now {
			s.apply(op)
		}
		return op.to <= now
	})
	handle(now)
	s.mu.Unlock()
	time.Sleep(s.Latency / 2)
	return ctx.Err()
}

func (s *Service) apply(op *operation) {
	if !op.Action && op.result == OK {
		op.replaced = s.documents[op.Resource].Version
		s.documents[op.Resource] = Document{op.Items, op.replaced + 1}
	}
}

// Change serves one. With Running, op is the number of its operation.
func (s *Service) Change(ctx context.Context, c Change) (status Status, op int, err error) {
	lost := false
	err = s.serve(ctx, func(now time.Duration) {
		status, lost = s.begin(c, now)
		op = len(s.operations) - 1
	})
	if err == nil && lost {
		err = io.ErrUnexpectedEOF
	}
	return status, op, err
}

func (s *Service) begin(c Change, now time.Duration) (status Status, lost bool) {
	f := s.fateOf(c)
	first := !slices.ContainsFunc(s.requests, func(r request) bool { return r.ID == c.ID })
	s.requests = append(s.requests, request{Change: c, at: now})
	logged := &s.requests[len(s.requests)-1].status
	switch {
	case f == faultBefore && first:
		*logged = Fault
		return Fault, false
	case now < s.Throttled:
		*logged = Throttled
		return Throttled, false
	}
	repeated := slices.ContainsFunc(s.operations, func(op *operation) bool { return op.ID == c.ID && op.result != Busy })
	end, began := s.parents.Begin(ruleFor(c.Resource), time.Now(), s.durationOf(c))
	op := &operation{Change: c, from: now, to: end.Sub(s.began)}
	if !began {
		if *logged, op.result = Busy, Busy; !s.FailsLate {
			return Busy, false
		}
	} else if f == failsItself {
		op.result = ScriptFailed
	}
	s.operations = append(s.operations, op)
	if began && s.Operations && !s.ShowsEarly {
		s.running = append(s.running, op)
	} else {
		s.apply(op)
	}
	switch {
	case began && !repeated && (f == faultAfter || f == answerLost):
		*logged = Fault
		return Fault, f == answerLost
	case s.Operations:
		return Running, false
	}
	return OK, false
}

// Poll returns Running, OK, Busy or ScriptFailed.
func (s *Service) Poll(ctx context.Context, op int) (status Status, err error) {
	err = s.serve(ctx, func(now time.Duration) { status = s.operations[op].statusAt(now) })
	return status, err
}

func (op *operation) statusAt(now time.Duration) Status {
	if now < op.to {
		return Running
	}
	return op.result
}

// Read returns a resource, with Absent or else the status of its last write.
func (s *Service) Read(ctx context.Context, r Resource) (d Document, status Status, err error) {
	err = s.serve(ctx, func(now time.Duration) {
		d, status = s.documents[r], Absent
		for _, op := range s.operations {
			if op.Resource == r && !op.Action && op.result != Busy {
				status = op.statusAt(now)
			}
		}
	})
	return d, status, err
}

// ResourceOf returns the resource that ends a path: …/parent/type/name.
func ResourceOf(path string) Resource {
	segments := strings.Split(path, "/")
	return Resource{segments[len(segments)-3], segments[len(segments)-1]}
}
