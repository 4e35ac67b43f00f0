package simulation_test

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/cloudmut/cloudmut/classify"
)

// The model cloud's habits.
const (
	longestOperation = 12 * time.Second
	quiet            = 3 * time.Second  // it is not safe for this long after an operation, though it says so
	stateLag         = time.Second      // a resource may look idle this long into an operation
	lateness         = 15 * time.Second // a change may be missing from reads this long after it is made
)

// A scope is the resources that an operation needs to itself, and those that it
// can share with others of its sort, as a node pool's does with its cluster.
type scope struct{ alone, beside []string }

func (s scope) conflicts(o scope) bool {
	return intersect(s.alone, o.alone) || intersect(s.alone, o.beside) || intersect(s.beside, o.alone)
}

func intersect(a, b []string) bool {
	return slices.ContainsFunc(a, func(key string) bool { return slices.Contains(b, key) })
}

type change struct {
	id   string
	flaw classify.Kind // if set, the cloud never makes the change, nor any sent with it
}

// A request is made whole or not at all.
type request struct {
	token   string // only for the journal
	scope   scope
	changes []change
}

type operation struct {
	request
	begun, looksBusy, ends, shown time.Duration
	failure                       error
}

func (o *operation) String() string {
	return fmt.Sprintf("%v on %v from %v to %v, shown at %v, failure %v", o.changes, o.scope, o.begun, o.ends, o.shown, o.failure)
}

func (o *operation) makes(id string) bool {
	return o.failure == nil && slices.ContainsFunc(o.changes, func(c change) bool { return c.id == id })
}

type arrival struct {
	request
	at      time.Duration
	earlier []*operation
}

// A cloud runs long operations on resources, and keeps a journal of what it was sent.
type cloud struct {
	*env

	mu         sync.Mutex // guards the fields below; an operation never changes
	operations []*operation
	arrivals   []arrival
}

const codeFlawed apiError = "Flawed"

var (
	errBusy    = refusal("AnotherOperationInProgress", classify.Busy)
	errCrashed = refusal("OperationCrashed", classify.Transient)

	accepted      = newEvent("operation accepted")
	refusedBusy   = newEvent("refused as busy")
	failsBusy     = newEvent("accepted, to fail as busy")
	refusedFlawed = newEvent("refused for a flaw")
	failsFlawed   = newEvent("accepted, to fail for a flaw")
	failsCrashed  = newEvent("accepted, to fail by chance")
	lookedIdle    = newEvent("looked idle during an operation")
	hidChange     = newEvent("did not show a change that was made")
)

func (c *cloud) submit(r request) (*operation, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	d, now := c.roll("submit "+r.token), c.now()
	c.arrivals = append(c.arrivals, arrival{r, now, c.operations})

	op := &operation{request: r, begun: now, looksBusy: now + d.upTo(stateLag), ends: now + d.upTo(longestOperation)}
	op.shown = op.ends + d.maybe(0.5, lateness-d.grain)
	busy := slices.ContainsFunc(c.operations, func(o *operation) bool { return now < o.ends+quiet && o.scope.conflicts(r.scope) })
	flawed := slices.IndexFunc(r.changes, func(c change) bool { return c.flaw != classify.Unknown })
	what := accepted
	switch atOnce := d.chance(0.5); {
	case busy && atOnce:
		c.note(refusedBusy, r.token, nil)
		return nil, errBusy
	case busy:
		what, op.failure = failsBusy, errBusy
	case flawed >= 0 && atOnce:
		c.note(refusedFlawed, r.token, r.changes)
		return nil, refusal(codeFlawed, r.changes[flawed].flaw)
	case flawed >= 0:
		what, op.failure = failsFlawed, refusal(codeFlawed, r.changes[flawed].flaw)
	case c.faulty(d, 0.5):
		what, op.failure = failsCrashed, errCrashed
	}
	c.note(what, r.token, op)
	c.operations = append(c.operations, op)
	return op, nil
}

func (c *cloud) looksIdle(s scope) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.now()
	for _, o := range c.operations {
		if now < o.ends && o.scope.conflicts(s) {
			if now >= o.looksBusy {
				return false
			}
			c.note(lookedIdle, o.token, nil)
		}
	}
	return true
}

// shows reports whether reads have the change by now.
func (c *cloud) shows(id string) bool {
	now := c.now()
	for _, o := range c.making(id) {
		if now >= o.shown {
			return true
		}
		if now >= o.ends {
			c.note(hidChange, id, nil)
		}
	}
	return false
}

// making returns the operations that have made the change, or will.
func (c *cloud) making(id string) []*operation {
	c.mu.Lock()
	defer c.mu.Unlock()
	var found []*operation
	for _, o := range c.operations {
		if o.makes(id) {
			found = append(found, o)
		}
	}
	return found
}

func (c *cloud) journal() []arrival {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.arrivals
}
