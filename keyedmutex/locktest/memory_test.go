package locktest_test

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/cloudmut/cloudmut/keyedmutex"
)

// A memory is a correct back end within one process, unless it is given bugs.
type memory struct {
	bugs

	mu      sync.Mutex // guards the fields below
	queue   []*ticket
	changed chan struct{} // closed, and replaced, when the queue changes
}

// bugs are the mistakes that must be made inside the back end.
type bugs struct {
	lastComeFirstServed  bool
	sharedPassesTheQueue bool
	failedClaimsStay     bool
	leaverOpensTheWay    bool
	releaseFreesTheKey   bool // whoever holds it by then
	cooldownIsExclusive  bool
	lostComesLate        bool
	namesTheFirst        bool // whoever that is
	namesAWaiter         bool // rather than a cool-down
	readsTheLastFew      bool
	skipEndsTheCooldown  bool
}

type ticket struct {
	keyedmutex.Claim
	m              *memory
	held, released bool
	until          time.Time // the end of its cool-down, once released
	lost           chan struct{}
}

func newMemory(f bugs) *memory { return &memory{bugs: f, changed: make(chan struct{})} }

func (m *memory) change(fn func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	fn()
	close(m.changed)
	m.changed = make(chan struct{})
}

func (m *memory) remove(gone func(*ticket) bool) { m.queue = slices.DeleteFunc(m.queue, gone) }

// look grants t, or returns the name of the holder and when to look again.
func (m *memory) look(t *ticket) (holder string, changed <-chan struct{}, cooled <-chan time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.remove(func(o *ticket) bool { return o.released && !time.Now().Before(o.until) })
	queue := slices.DeleteFunc(slices.Clone(m.queue), func(o *ticket) bool { return o.Key != t.Key })
	mine := slices.Index(queue, t)
	for i, o := range queue {
		ahead := i < mine
		if m.lastComeFirstServed {
			ahead = i > mine
		}
		if m.readsTheLastFew && i < mine-8 {
			continue
		}
		if t.SkipCooldown && o.released {
			if m.skipEndsTheCooldown {
				o.until = time.Time{}
			}
			continue
		}
		if o == t || o.Shared && t.Shared || !o.held && (!ahead || m.sharedPassesTheQueue && t.Shared) {
			continue
		}
		if o.released {
			cooled = time.After(time.Until(o.until))
		}
		named := slices.IndexFunc(queue, func(o *ticket) bool { return m.namesTheFirst || !o.released && (o.held || m.namesAWaiter) })
		return queue[max(named, 0)].Holder, m.changed, cooled
	}
	t.held = true
	return "", nil, nil
}

func (m *memory) Acquire(ctx context.Context, c keyedmutex.Claim) (keyedmutex.Lease, error) {
	t := &ticket{Claim: c, m: m, lost: make(chan struct{})}
	m.change(func() { m.queue = append(m.queue, t) })
	for {
		holder, changed, cooled := m.look(t)
		if changed == nil {
			return t, nil
		}
		err := keyedmutex.ErrLocked
		if !c.Try {
			select {
			case <-changed:
				continue
			case <-cooled:
				continue
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
		m.change(func() {
			m.remove(func(o *ticket) bool { return o == t && !m.failedClaimsStay || o.held && !c.Try && m.leaverOpensTheWay })
		})
		return nil, &keyedmutex.Error{Key: c.Key, Holder: holder, Err: err}
	}
}

func (t *ticket) Lost() <-chan struct{} { return t.lost }

func (t *ticket) Release(_ context.Context, o keyedmutex.ReleaseOptions) error {
	t.m.change(func() {
		if t.m.releaseFreesTheKey {
			t.m.remove(func(o *ticket) bool { return o.Key == t.Key && o.held })
		}
		if !t.released {
			t.released, t.until = true, time.Now().Add(o.Cooldown)
			t.Shared = t.Shared && !t.m.cooldownIsExclusive
		}
	})
	select {
	case <-t.lost:
		return keyedmutex.ErrLost
	default:
		return nil
	}
}

// expire ends every hold, as a store does whose holders are cut off.
func (m *memory) expire() {
	m.change(func() {
		m.remove(func(t *ticket) bool {
			if t.held && !m.lostComesLate {
				close(t.lost)
			}
			return t.held
		})
	})
}
