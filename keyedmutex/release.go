package keyedmutex

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/panics"
	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/progress"
)

// These bound the release of all a request's leases together, when the Backend
// does not answer. The leases then run out by themselves.
const (
	releaseTimeout = 10 * time.Second
	releaseGrace   = 3 * time.Second // after the end of the request's context
)

// withGrace returns a context that ends releaseGrace after parent does, or after now if it has ended.
func withGrace(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() {
		clock.Pause(ctx, releaseGrace)
		cancel()
	})
	return ctx, func() {
		stop()
		cancel()
	}
}

// leaveLeases stops claims using their leases, and returns those that nobody else uses.
func leaveLeases(claims []claim, cooldown time.Duration) (unused []*lease) {
	for i := range claims {
		if l := claims[i].lease; l != nil {
			l.cooldown = max(cooldown, time.Until(l.coolUntil))
			l.coolUntil = time.Now().Add(l.cooldown)
			if l.users--; l.users == 0 {
				unused = append(unused, l)
			}
		}
	}
	return unused
}

// releaseLeases releases the leases concurrently, and returns a Failed event for each failure.
func releaseLeases(ctx context.Context, leases []*lease) (failures []progress.Event) {
	if len(leases) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, releaseTimeout)
	defer cancel()
	errs := make([]error, len(leases))
	concurrently(len(leases), func(i int) { errs[i] = leases[i].Release(ctx, ReleaseOptions{Cooldown: leases[i].cooldown}) })
	for i, l := range leases {
		if errs[i] != nil {
			failures = append(failures, progress.Event{Kind: progress.Failed, Key: l.key, Err: fmt.Errorf("release %s: %w", tag.Quote(l.key), errs[i])})
		}
	}
	return failures
}

// giveBack releases leases under which nothing was done, and reports the failures.
func giveBack(ctx context.Context, leases []*lease) {
	for _, e := range releaseLeases(ctx, leases) {
		progress.Report(ctx, e)
	}
}

// concurrently calls fn with 0 to n-1, and waits for all the calls even if one panics.
func concurrently(n int, fn func(i int)) {
	caught := make([]*panics.Recovered, n)
	var wg sync.WaitGroup
	defer wg.Wait()
	for i := 1; i < n; i++ {
		wg.Go(func() { caught[i] = panics.Catch(func() { fn(i) }) })
	}
	if n > 0 {
		fn(0)
	}
	wg.Wait()
	for _, p := range caught {
		p.Repanic()
	}
}
