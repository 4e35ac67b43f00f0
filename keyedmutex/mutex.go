package keyedmutex

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/ctxkey"
	"github.com/cloudmut/cloudmut/internal/tag"
)

// A Mutex is a table of locks, one for each key. The zero value locks within
// this process, and a nil *Mutex means [Default]. Two tables do not exclude
// each other unless their Backends do. A Mutex must not be copied after first use.
type Mutex struct {
	// Backend extends the locks to other processes. Nil: this process only.
	// Set it before first use.
	Backend Backend

	mu    sync.Mutex // guards the fields below, and every entry, grant and lease of this Mutex
	table table
	waits waitGraph
	free  *grant // an empty one, for reuse
}

var (
	builtin Mutex
	chosen  atomic.Pointer[Mutex]
)

// Default returns the Mutex that a nil Locks field means, everywhere in the library.
func Default() *Mutex {
	if m := chosen.Load(); m != nil {
		return m
	}
	return &builtin
}

// SetDefault makes m the [Default]; nil restores the built-in one. Call it
// before the first lock is taken: what is held stays in the old table.
func SetDefault(m *Mutex) { chosen.Store(m) }

// A Request names the keys to take, and how. It needs at least one key; the
// zero value of the rest waits as long as the context, and leaves no cool-down.
type Request struct {
	Keys       []string // held alone
	SharedKeys []string // held beside other shared holders. A key in both lists is held alone
	Try        bool     // fail with ErrLocked rather than wait
	// QueueTimeout bounds the wait but, unlike a deadline on the context, not
	// Held.Context. 0: as long as the context. Negative: as with Try. The error
	// matches ErrLocked, unless it was the Backend that was slow or did not answer:
	// finding that out takes one Try, which gets a second, and the time to withdraw it.
	QueueTimeout time.Duration
	// Cooldown keeps the keys closed this long after Unlock, or after the
	// holder's process dies. A shared key stays open to other shared holders.
	// A process that dies while it waits for a later key leaves the cool-down on
	// those that it had taken. For a shared key that is taken again under its
	// own Held.Context, a death leaves only the outer request's.
	Cooldown time.Duration
}

// Lock takes all the keys, exclusively. It is [Mutex.Acquire] with only Keys.
func (m *Mutex) Lock(ctx context.Context, keys ...string) (Held, error) {
	return m.acquire(ctx, &Request{Keys: keys})
}

// Acquire takes all the keys of r, or none. A request that cannot be granted
// fails with an [*Error], and changes nothing.
func (m *Mutex) Acquire(ctx context.Context, r Request) (Held, error) { return m.acquire(ctx, &r) }

func (m *Mutex) acquire(ctx context.Context, r *Request) (Held, error) {
	if m == nil {
		m = Default()
	}
	if err := r.validate(); err != nil {
		return Held{}, err
	}
	if ctx.Err() != nil {
		return Held{}, &Error{Key: slices.Concat(r.Keys, r.SharedKeys)[0], Err: clock.Err(ctx)}
	}
	observed := ctxkey.Observed(ctx)

	m.mu.Lock()
	g := m.newGrant(ctx, r, observed)
	h := Held{g: g, generation: g.generation, ctx: ctx}
	m.table.sweep()
	if m.Backend == nil && !g.observed && g.takeFree(len(g.claims)) {
		m.mu.Unlock()
	} else if err := g.wait(r.QueueTimeout); err != nil { // unlocks m.mu
		return Held{}, err
	}
	return h, nil
}

func (r *Request) validate() error {
	switch {
	case len(r.Keys)+len(r.SharedKeys) == 0:
		return tag.Misuse("keyedmutex: Keys and SharedKeys are empty: there is no key to lock")
	case slices.Contains(r.Keys, ""):
		return tag.Misuse("keyedmutex: Keys has an empty key")
	case slices.Contains(r.SharedKeys, ""):
		return tag.Misuse("keyedmutex: SharedKeys has an empty key")
	}
	return nil
}
