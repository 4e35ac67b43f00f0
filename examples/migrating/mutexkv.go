package migrating

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/cloudmut/cloudmut/keyedmutex"
)

// MutexKV has the methods of a provider's mutex map, and keeps its locks in keyedmutex.Default.
type MutexKV struct {
	mu   sync.Mutex // guards held
	held map[string]keyedmutex.Held
}

// Lock waits for key. It must not return without it, so a back end's fault is a panic.
func (m *MutexKV) Lock(key string) {
	held, err := keyedmutex.Default().Lock(context.Background(), cmp.Or(key, "(empty key)"))
	if err != nil {
		panic(err)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.held == nil {
		m.held = map[string]keyedmutex.Held{}
	}
	m.held[key] = held
}

// Unlock releases key, from any goroutine.
func (m *MutexKV) Unlock(key string) {
	m.mu.Lock()
	held, ok := m.held[key]
	delete(m.held, key) // before the next holder can store its own
	m.mu.Unlock()
	if !ok {
		panic(fmt.Sprintf("unlock of %q, which is not locked", key))
	}
	held.Unlock()
}
