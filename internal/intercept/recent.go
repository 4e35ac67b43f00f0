package intercept

import (
	"cmp"
	"sync"
	"time"
)

// generationSize bounds a [Recent]: it keeps the last so many keys at least, and twice as many at most.
const generationSize = 1 << 15

// RecentRead is for how long a read makes a later write count as writing it back.
const RecentRead = 75 * time.Second

// Recent is a map that forgets what has not been set for MaxAge. It needs no timer, and is safe for concurrent use.
type Recent[K comparable, V any] struct {
	MaxAge time.Duration // 0: five minutes

	mu           sync.Mutex // guards the fields below
	newer, older map[K]dated[V]
	turnedAt     time.Time // when newer was begun
}

type dated[V any] struct {
	value V
	at    time.Time
}

// Get returns the value of key.
func (m *Recent[K, V]) Get(key K) (V, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.get(key)
}

// Set stores value under key.
func (m *Recent[K, V]) Set(key K, value V) { m.Update(key, func(V) V { return value }) }

// Update replaces the value of key, or the zero value, with what change makes of it. change runs under a mutex.
func (m *Recent[K, V]) Update(key K, change func(V) V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	value, _ := m.get(key)
	now := time.Now()
	if m.newer == nil || len(m.newer) >= generationSize || !m.isRecent(m.turnedAt) {
		m.newer, m.older, m.turnedAt = map[K]dated[V]{}, m.newer, now
	}
	m.newer[key] = dated[V]{change(value), now}
	delete(m.older, key)
}

// Delete forgets key.
func (m *Recent[K, V]) Delete(key K) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.newer, key)
	delete(m.older, key)
}

func (m *Recent[K, V]) get(key K) (value V, ok bool) {
	d, ok := m.newer[key]
	if !ok {
		d, ok = m.older[key]
	}
	if !ok || !m.isRecent(d.at) {
		return value, false
	}
	return d.value, true
}

// isRecent is false for a time in the future, which comes from another synctest bubble's clock.
func (m *Recent[K, V]) isRecent(t time.Time) bool {
	age := time.Since(t)
	return 0 <= age && age <= cmp.Or(m.MaxAge, 5*time.Minute)
}
