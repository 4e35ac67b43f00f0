package storelock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
)

// A storeCheck runs checkConditions until it has passed once. Callers that come during a run share its result.
type storeCheck struct {
	mu      sync.Mutex // guards the fields below
	passed  bool
	running *checkRun
}

type checkRun struct {
	done chan struct{}
	err  error // set before done is closed
}

func (c *storeCheck) ensure(ctx context.Context, s timedStore) error {
	c.mu.Lock()
	passed, run, first := c.passed, c.running, !c.passed && c.running == nil
	if first {
		run = &checkRun{done: make(chan struct{})}
		c.running = run
	}
	c.mu.Unlock()
	if passed {
		return nil
	}
	if first {
		run.err = checkConditions(ctx, s)
		c.mu.Lock()
		c.passed, c.running = run.err == nil, nil
		c.mu.Unlock()
		close(run.done)
	}
	select {
	case <-run.done:
		return run.err
	case <-ctx.Done():
		return errors.New("the store was still being checked")
	}
}

// checkConditions fails if s creates a document over another, or replaces one at a stale version.
// Once the first process has set it up, it changes nothing, so any number can run it at once.
func checkConditions(ctx context.Context, s timedStore) error {
	stale, err := staleVersion(ctx, s)
	if err != nil {
		return err
	}
	for _, version := range []string{"", stale} {
		switch _, err := s.put(ctx, checkName, encodeCheck(stale), version); {
		case err == nil:
			return fmt.Errorf("%w: it ignores the conditions of a write, so a lock in it would exclude nobody", ErrUnusable)
		case !errors.Is(err, ErrConflict):
			return err
		}
	}
	return nil
}

// staleVersion returns a version that the check's document has had, and has no
// longer. The store's versions are opaque, so none can be made up.
func staleVersion(ctx context.Context, s timedStore) (string, error) {
	var refused Document // the last on which a write was refused
	for writes, refusals := 0, 0; refusals < 3; writes++ {
		doc, err := s.get(ctx, checkName)
		if err != nil {
			return "", err
		}
		if stale := decodeCheck(doc); stale != "" {
			return stale, nil
		}
		if writes == 8 { // two are needed: to create it, and to replace it
			return "", fmt.Errorf("it does not keep a write to %s", checkName)
		}
		if doc.Version != "" && doc.Version == refused.Version {
			refusals++
		}
		if _, err = s.put(ctx, checkName, encodeCheck(doc.Version), doc.Version); errors.Is(err, ErrConflict) {
			refused = doc
		} else if err != nil {
			return "", err
		}
	}
	return "", fmt.Errorf("%w: it refuses a write to %s that has the right version, as a server does that takes If-Match only without quotes",
		ErrUnusable, checkName)
}

// checkDelete fails if s deletes a document at a stale version. It fails with ErrConflict if another check got in its way.
func checkDelete(ctx context.Context, s timedStore) error {
	doc, err := s.get(ctx, deleteCheckName)
	stale, current := "", doc.Version
	for err == nil && stale == "" {
		stale = current
		current, err = s.put(ctx, deleteCheckName, encodeCheck(""), stale)
	}
	if err != nil {
		return err
	}
	switch err := s.delete(ctx, deleteCheckName, stale); {
	case err == nil:
		return fmt.Errorf("%w: the store ignores the condition of a delete, so pruning could remove a lock that is being taken", errors.ErrUnsupported)
	case !errors.Is(err, ErrConflict):
		return err
	}
	// A delete that was carried out and then repeated is refused too.
	if doc, err = s.get(ctx, deleteCheckName); err != nil || doc.Version != current {
		return cmp.Or(err, ErrConflict)
	}
	return s.delete(ctx, deleteCheckName, current)
}
