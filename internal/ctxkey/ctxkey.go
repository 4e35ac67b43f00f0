// Package ctxkey holds the context keys that more than one package must know.
package ctxkey

import "context"

// Observer is the key of the progress observer.
type Observer struct{}

// Owner is the key of the innermost lock grant that a context descends from.
type Owner struct{}

// Subject is the key of the region or batch key that events are about, where they name none.
type Subject struct{}

// Touched is the key of an *atomic.Bool, with which a mutation tells the batch
// that it runs in that the cloud accepted a request, whatever came of that.
type Touched struct{}

// Observed reports whether anyone listens to ctx's progress, so that a caller
// can spare itself the timers and strings that only a report would need.
func Observed(ctx context.Context) bool { return ctx.Value(Observer{}) != nil }
