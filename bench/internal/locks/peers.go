// Package locks measures what a keyed lock costs in time and in memory.
package locks

import (
	"strconv"
	"sync"
)

// Key is the nth of some keys as long as an ARM ID. Every peer hashes it, so its length counts.
func Key(n int) string {
	return "/subscriptions/00000000-0000-0000-0000-000000000000/resourcegroups/analytics/providers/microsoft.kusto/clusters/c" + strconv.Itoa(n)
}

const ourName, mobyName, hashedName, mapName = "**`keyedmutex`**", "moby/locker", "k8s keymutex", "a map of mutexes"

// A mutexMap is what providers keep: a mutex for every key that was ever locked.
type mutexMap struct {
	mu    sync.Mutex // guards byKey
	byKey map[string]*sync.Mutex
}

func newMutexMap() *mutexMap { return &mutexMap{byKey: map[string]*sync.Mutex{}} }

func (m *mutexMap) of(key string) *sync.Mutex {
	m.mu.Lock()
	defer m.mu.Unlock()
	if found := m.byKey[key]; found != nil {
		return found
	}
	made := new(sync.Mutex)
	m.byKey[key] = made
	return made
}
