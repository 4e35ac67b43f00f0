// Package fakecluster is a parent that runs one long operation at a time, as a
// Kusto cluster does. An operation that is submitted during another is accepted,
// and has failed by its first poll.
package fakecluster

import (
	"sync"
	"time"

	"github.com/cloudmut/cloudmut/internal/testkit/oneatatime"
)

// The states of an operation.
const (
	Running   = "Running"
	Succeeded = "Succeeded"
	Failed    = "Failed"
)

// Stats is what a [Cluster] has counted.
type Stats struct {
	Ran, Rejected, Polls int
	Busy                 time.Duration // the sum of the operations that ran
}

// A Cluster is safe for concurrent use.
type Cluster struct {
	durations []time.Duration
	roundTrip time.Duration

	mu         sync.Mutex // guards the fields below
	itself     oneatatime.Parents
	operations []operation
	stats      Stats
}

type operation struct {
	rejected bool
	end      time.Time
}

// New returns an idle cluster. The operations that it runs take the durations,
// in turn, and each request through [Cluster.Client] takes roundTrip.
func New(roundTrip time.Duration, durations ...time.Duration) *Cluster {
	return &Cluster{durations: durations, roundTrip: roundTrip}
}

// Submit returns the number of a new operation.
func (c *Cluster) Submit() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	takes := c.durations[c.stats.Ran%len(c.durations)]
	end, began := c.itself.Begin("", time.Now(), takes)
	if began {
		c.stats.Ran++
		c.stats.Busy += takes
	} else {
		c.stats.Rejected++
	}
	c.operations = append(c.operations, operation{rejected: !began, end: end})
	return len(c.operations) - 1
}

// Poll returns the state of an operation that Submit numbered.
func (c *Cluster) Poll(number int) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stats.Polls++
	switch op := c.operations[number]; {
	case op.rejected:
		return Failed
	case time.Now().Before(op.end):
		return Running
	}
	return Succeeded
}

// Stats returns a copy of the counters.
func (c *Cluster) Stats() Stats {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.stats
}
