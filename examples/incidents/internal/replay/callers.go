package replay

import (
	"sync"
	"time"
)

// AtOnce calls do for each item on a goroutine of its own, as Terraform applies
// resources, and returns the errors by item. The calls start a millisecond
// apart, so that every run has them arrive in the same order.
func AtOnce[T comparable](items []T, do func(T) error) map[T]error {
	errs := make([]error, len(items))
	var wg sync.WaitGroup
	for i, item := range items {
		wg.Go(func() { errs[i] = do(item) })
		time.Sleep(time.Millisecond)
	}
	wg.Wait()
	failed := map[T]error{}
	for i, err := range errs {
		if err != nil {
			failed[items[i]] = err
		}
	}
	return failed
}

// Mutexes is the map of mutexes that providers keep. Channels stand in for
// sync.Mutex, whose waiters would stop the virtual clock.
type Mutexes struct {
	mu    sync.Mutex // guards byKey
	byKey map[string]chan struct{}
}

// Lock waits for key.
func (m *Mutexes) Lock(key string) (unlock func()) {
	m.mu.Lock()
	if m.byKey == nil {
		m.byKey = map[string]chan struct{}{}
	}
	if m.byKey[key] == nil {
		m.byKey[key] = make(chan struct{}, 1)
	}
	held := m.byKey[key]
	m.mu.Unlock()
	held <- struct{}{}
	return func() { <-held }
}
