package ratelimit

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cloudmut/cloudmut/classify"
)

// A Throttle is the inside of a throttle.Throttle. The zero Throttle stands for a nil one.
type Throttle struct {
	Queues   *Queues
	OwnRules classify.Rules
}

// Public is a *throttle.Throttle, whose package imports this one.
type Public interface {
	Do(context.Context, func(context.Context) error) error
}

// Of returns the inside of a *throttle.Throttle, which may be nil. Package throttle
// sets it, so that it need not export a way in.
var Of func(Public) Throttle

// Rules returns rules, followed by those of t.
func (t Throttle) Rules(rules classify.Rules) classify.Rules {
	if len(t.OwnRules) == 0 {
		return rules
	}
	return slices.Concat(rules, t.OwnRules)
}

// A Scope tells a request from others that share its Throttle, but perhaps not its limit. An interceptor knows that.
type Scope interface {
	// Account stands for who asks. It may be empty, and is never shown.
	Account() string
	// Resource is the table, or the resource provider, that may have a limit of its own.
	Resource() string
	// IsResourceLimit reports whether a Throttled error is about that limit.
	IsResourceLimit(error) bool
}

// NewCall takes the next place at t. scope may be nil. Errors are judged by rules,
// then by those of a call that this one is made inside, and then by t's.
func (t Throttle) NewCall(rules classify.Rules, scope Scope) *Call {
	if t.Queues == nil {
		return nil
	}
	now := time.Now()
	p := &place{all: t.Queues, number: t.Queues.places.Add(1), due: now.Add(patience)}
	return &Call{all: t.Queues, scope: scope, began: now, place: p, rules: rules, throttleRules: t.OwnRules}
}

// Queues is those of one Throttle: the main one, and one for each further account, and for each resource
// that has met a limit of its own. So one that is at its limit slows no other. The zero value is open.
type Queues struct {
	Main   Queue
	places atomic.Int64

	mu      sync.Mutex // guards the fields below
	owner   string     // the account that uses Main
	ownedAt time.Time  // when it last did
	others  map[queueName]*Queue
	sweepAt int // the size of others at which those that limit nothing are dropped
}

type queueName struct{ account, resource string }

// ofAccount returns the queue for all of an account's calls.
func (qs *Queues) ofAccount(account string) *Queue {
	if account == "" {
		return &qs.Main
	}
	qs.mu.Lock()
	defer qs.mu.Unlock()
	name := queueName{account: account}
	// Main passes to another account, such as a renewed credential, if no limit is lost or inherited by that.
	if own := qs.others[name]; account == qs.owner || qs.owner == "" ||
		time.Since(qs.ownedAt) > reopenAfter && !qs.Main.IsLimiting() && (own == nil || !own.IsLimiting()) {
		qs.owner, qs.ownedAt = account, time.Now()
		return &qs.Main
	}
	return qs.get(name)
}

// ofResource returns the queue for the resource of scope. Without create, that is nil if it has none.
func (qs *Queues) ofResource(scope Scope, create bool) *Queue {
	qs.mu.Lock()
	none := len(qs.others) == 0
	qs.mu.Unlock()
	if scope == nil || none && !create {
		return nil
	}
	name := queueName{scope.Account(), "/" + scope.Resource()}
	qs.mu.Lock()
	defer qs.mu.Unlock()
	if !create {
		return qs.others[name]
	}
	return qs.get(name)
}

// get needs qs.mu. Memory follows the number of queues that limit now.
func (qs *Queues) get(name queueName) *Queue {
	if q := qs.others[name]; q != nil {
		return q
	}
	if len(qs.others) >= qs.sweepAt {
		kept := map[queueName]*Queue{} // a new map, since one never shrinks
		for name, q := range qs.others {
			if q.IsLimiting() {
				kept[name] = q
			}
		}
		qs.others, qs.sweepAt = kept, 2*len(kept)+1024
	}
	qs.others[name] = &Queue{Name: qs.Main.Name + name.resource}
	return qs.others[name]
}

// IsLimiting reports whether dropping qs would lose a limit that it has learned.
func (qs *Queues) IsLimiting() bool {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	for _, q := range qs.others {
		if q.IsLimiting() {
			return true
		}
	}
	return qs.Main.IsLimiting()
}
