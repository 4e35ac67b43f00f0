package keyedmutex

import (
	"context"
	"time"
)

// An Inspector is a [Backend] whose queues can be seen and repaired. Those of
// filelock, etcdlock and storelock are. The command cloudmut-locks calls these
// methods from a shell.
type Inspector interface {
	// Tickets lists the claims that count, by key and then in the queue's order.
	// It changes nothing. A dead holder whose cool-down is owed is listed as
	// cooling. A queue that cannot be read is left out, and reported to
	// progress as Failed.
	Tickets(ctx context.Context) ([]Ticket, error)
	// Break ends a claim. A held one runs out as a dead holder's does: the holder
	// sees ErrLost, and the next gets in after that, within a TTL and the
	// cool-down; also under SkipDelays, or after a second Break. How long that
	// takes is the Next of a Waiting event. A cool-down ends. A live waiter loses
	// its place, and may queue again. An unknown ID is an error.
	Break(ctx context.Context, id string) error
	// Prune removes what idle keys have left in the store, and counts those keys,
	// also when it fails part of the way. It is safe while the store is in use, and
	// leaves what is foreign, unreadable or of a newer format. It reports how far
	// it has come in Polled events.
	Prune(ctx context.Context) (removed int, err error)
}

// A Ticket is one claim's place in a key's queue, as an [Inspector] lists it.
// Its text comes from the store, so quote it before it goes to a terminal.
type Ticket struct {
	ID     string // for Break
	Key    string // its first 1,024 bytes
	State  string // "waiting", "held" or "cooling"
	Shared bool
	Holder string // its progress.Name; may be empty
	Host   string
	PID    int
	// Since is when it entered that state, by its owner's clock. It is never
	// wrong, and zero where the owner has not recorded it, as at its death.
	Since time.Time
}
