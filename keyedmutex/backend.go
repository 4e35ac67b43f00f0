package keyedmutex

import (
	"context"
	"time"
)

// A Backend makes a [Mutex] hold beyond one process. The Mutex validates
// requests, orders keys and queues its own goroutines; the Backend arbitrates
// one key between processes. Package locktest checks an implementation.
//
// Methods are never added to Backend or [Lease]; [Claim] and [ReleaseOptions]
// may gain fields whose zero value keeps today's meaning.
type Backend interface {
	// Acquire blocks until c is granted, first come, first served. Every claim
	// stands alone, even beside another from the same process, and one that
	// fails leaves nothing behind. ctx bounds the wait, not the lease, and may
	// have no deadline. The claims of one request may be made concurrently.
	//
	// When c.Try finds the key taken or cooling down, the error matches
	// ErrLocked. If the key is held, it must also be or wrap an *Error whose
	// Holder is that of a claim that holds it, not of one that only waits.
	// When ctx ends, the error matches ctx.Err(), and may be such an *Error too
	// if the claim was behind another. A failure of the back end's own matches neither.
	Acquire(ctx context.Context, c Claim) (Lease, error)
}

// A Claim asks a [Backend] for one key. With only Key set, it waits for an exclusive hold.
type Claim struct {
	Key    string
	Holder string // the name to give those who wait; may be empty
	Shared bool   // hold the key beside other shared holders
	Try    bool   // fail with ErrLocked rather than wait
	// Cooldown is how long the hold goes on, owned by nobody, if its process
	// dies or its lease runs out before Release.
	Cooldown time.Duration
	// SkipCooldown asks not to wait for cool-downs, and is set under
	// cloudmut.SkipDelays. The claim still waits for holders and for earlier
	// claims, and the cool-downs stay for others. A Backend may ignore it.
	SkipCooldown bool
}

// A Lease is a granted [Claim].
type Lease interface {
	// Lost is closed when the hold may have ended: by the holder's own clock,
	// before anyone else can be granted the key. It may be nil if that cannot
	// happen. Held.Err calls it again, so it may check first, but must not block.
	Lost() <-chan struct{}
	// Release ends the hold and frees all that the lease uses, even if it
	// fails. With a ctx that has ended it may fail, but the key must still open,
	// if only when the lease runs out. If it finds that the hold had ended, its
	// error matches ErrLost. It does not wait out the cool-down. Only the first
	// call counts. The leases of one request are released concurrently.
	Release(ctx context.Context, o ReleaseOptions) error
}

// ReleaseOptions says how a [Lease] ends. The zero value opens the key at once.
type ReleaseOptions struct {
	// Cooldown is how long the hold goes on, in the same mode and owned by
	// nobody. It replaces the Claim's.
	Cooldown time.Duration
}
