package clock

import (
	"context"
	"sync/atomic"
	"time"
)

// A ledger counts the time that one call has skipped. A nested call starts
// from its parent's total and pulls that along, so steps in a row add up and
// steps side by side do not. The ledger that Skip makes has no parent and
// stays at zero: unrelated calls must not use up each other's timeouts.
type ledger struct {
	parent   *ledger
	deadline time.Time // on the clock that Now reads; zero for none
	skipped  atomic.Int64
}

type ledgerKey struct{}

// Skip returns a context below which sleeps take no time, but are counted.
func Skip(ctx context.Context) context.Context {
	if Skipping(ctx) {
		return ctx
	}
	return context.WithValue(ctx, ledgerKey{}, &ledger{})
}

// Skipping reports whether ctx is below [Skip].
func Skipping(ctx context.Context) bool { return ledgerOf(ctx) != nil }

func ledgerOf(ctx context.Context) *ledger {
	l, _ := ctx.Value(ledgerKey{}).(*ledger)
	return l
}

func (l *ledger) open(ctx context.Context, deadline time.Time) context.Context {
	child := &ledger{parent: l, deadline: deadline}
	child.skipped.Store(l.skipped.Load())
	return context.WithValue(ctx, ledgerKey{}, child)
}

func (l *ledger) total() time.Duration {
	if l == nil {
		return 0
	}
	return time.Duration(l.skipped.Load())
}

func (l *ledger) overdrawn() bool {
	return l != nil && !l.deadline.IsZero() && !time.Now().Add(l.total()).Before(l.deadline)
}

func (l *ledger) skip(d time.Duration) {
	if !l.deadline.IsZero() {
		d = min(d, time.Until(l.deadline)-l.total())
	}
	total := int64(l.total() + max(d, 0))
	for ; l.parent != nil; l = l.parent {
		for old := l.skipped.Load(); old < total && !l.skipped.CompareAndSwap(old, total); {
			old = l.skipped.Load()
		}
	}
}
