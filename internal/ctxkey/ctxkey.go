// Package ctxkey lists what the library's packages tell each other through a context.
package ctxkey

import "context"

// Observer is the key of the progress observer.
type Observer struct{}

// Subject is the key of the region or batch key that events are about, where they name none.
type Subject struct{}

// Owner is the key of the innermost lock grant that a context descends from.
type Owner struct{}

// GivesWay is the key of the mark on a request for a lock that its caller can do without. If its wait
// is part of a cycle, it is the one that fails with keyedmutex.ErrDeadlock, whoever closes that cycle.
type GivesWay struct{}

// Record is the key of the record to which inner calls report their effect. It carries data outward: see package outcome.
type Record struct{}

// Token is the key of the attempt's idempotency token.
type Token struct{}

// Turn is the key of what a call shares with those inside it at a Throttle: its turn,
// and its place in the queue. It carries data outward: see package ratelimit.
type Turn struct{}

// WithoutCaller returns ctx less the values that belong to one caller's own call.
func WithoutCaller(ctx context.Context) context.Context {
	for _, key := range []any{Owner{}, Record{}, Token{}, Turn{}} {
		ctx = context.WithValue(ctx, key, nil)
	}
	return ctx
}

// Observed reports whether anyone listens to ctx's progress, so that a caller
// can spare itself the timers and strings that only a report would need.
func Observed(ctx context.Context) bool { return ctx.Value(Observer{}) != nil }
