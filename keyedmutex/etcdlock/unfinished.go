package etcdlock

import (
	"context"
	"sync"
)

// maxUnfinished bounds the keys of an unfinished.
const maxUnfinished = 10_000

// An unfinished keeps the releases that failed, for the next claim of their keys to
// finish. That claim would otherwise wait for its own process's ticket to run out.
type unfinished struct {
	mu     sync.Mutex // guards queues
	queues map[string][]func(context.Context, store) error
}

func (u *unfinished) add(prefix string, finish ...func(context.Context, store) error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.queues == nil || len(u.queues) >= maxUnfinished { // forgetting only makes a ticket last longer
		u.queues = map[string][]func(context.Context, store) error{}
	}
	u.queues[prefix] = append(u.queues[prefix], finish...)
}

// finish keeps those that fail again.
func (u *unfinished) finish(ctx context.Context, s store, prefix string) error {
	u.mu.Lock()
	pending := u.queues[prefix]
	delete(u.queues, prefix)
	u.mu.Unlock()
	for i, finish := range pending {
		if err := finish(ctx, s); err != nil {
			u.add(prefix, pending[i:]...)
			return err
		}
	}
	return nil
}
