// Package ctxkey holds the context keys that more than one package must know.
package ctxkey

import "context"

// Observer is the key of the progress observer.
type Observer struct{}

// Owner is the key of the innermost lock grant that a context descends from.
type Owner struct{}

// Subject is the key of the region or batch key that events are about, where they name none.
type Subject struct{}

// Observed reports whether anyone listens to ctx's progress, so that a caller
// can spare itself the timers and strings that only a report would need.
func Observed(ctx context.Context) bool { return ctx.Value(Observer{}) != nil }
