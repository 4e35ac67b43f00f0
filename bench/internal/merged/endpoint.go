package merged

import (
	"errors"
	"sync"
	"time"
)

const (
	changeTime = 90 * time.Second // whatever the size of the change
	cooldown   = time.Minute

	pending, available = "pending", "available"
)

// ErrTooEarly is the answer to a call during a change, or in the minute after it.
var ErrTooEarly = errors.New("the endpoint cannot take a change yet")

// An Endpoint is a fake VPC endpoint. The zero value is available, with no subnets.
type Endpoint struct {
	mu              sync.Mutex // guards the fields below
	doneAt, safeAt  time.Time
	subnets         map[int]bool
	modifies, reads int
}

// Modify begins to add the subnets.
func (e *Endpoint) Modify(subnets ...int) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.modifies++
	if time.Now().Before(e.safeAt) {
		return ErrTooEarly
	}
	e.doneAt = time.Now().Add(changeTime)
	e.safeAt = e.doneAt.Add(cooldown)
	if e.subnets == nil {
		e.subnets = map[int]bool{}
	}
	for _, s := range subnets {
		e.subnets[s] = true
	}
	return nil
}

// State is "pending" during a change, and else "available".
func (e *Endpoint) State() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.reads++
	if time.Now().Before(e.doneAt) {
		return pending
	}
	return available
}
