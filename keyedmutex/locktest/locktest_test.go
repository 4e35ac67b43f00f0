package locktest_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"go.uber.org/goleak"

	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/locktest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A fakeT stands in for a test, and keeps its failure to itself.
type fakeT struct {
	testing.TB
	failure string
}

func (j *fakeT) Fatalf(format string, args ...any) {
	j.failure = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

// failure returns what a check fails with, or "" if it passes.
func failure(t *testing.T, check string, c locktest.Config) string {
	j, done := &fakeT{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		locktest.RunCheck(j, check, c, "TestSoundBackendPasses")
	}()
	<-done
	return j.failure
}

func inMemory(f bugs, w wrap) locktest.Config {
	m := newMemory(f)
	open := func(testing.TB, string) keyedmutex.Backend {
		if w != nil {
			return w(m)
		}
		return m
	}
	return locktest.Config{
		Store:         func(testing.TB) string { return "" },
		Open:          open,
		OpenSeverable: func(t testing.TB, store string) (keyedmutex.Backend, func()) { return open(t, store), m.expire },
	}
}

func TestBrokenBackendsFail(t *testing.T) {
	type (
		claim   = keyedmutex.Claim
		options = keyedmutex.ReleaseOptions
	)
	errDown := errors.New("the store is down")
	for name, tc := range map[string]struct {
		check string
		bugs  bugs
		wrap  wrap
		want  string
	}{
		"locks only within one Backend": {check: "OnlySharedHoldsOverlap", want: "want one that matches",
			wrap: func(keyedmutex.Backend) keyedmutex.Backend { return newMemory(bugs{}) }},
		"shares every hold": {check: "OnlySharedHoldsOverlap", want: "want one that matches",
			wrap: onClaim(func(c *claim) { c.Shared = true })},
		"shares no hold": {check: "OnlySharedHoldsOverlap", want: "a shared Try",
			wrap: onClaim(func(c *claim) { c.Shared = false })},
		"waits on a Try": {check: "OnlySharedHoldsOverlap", want: "has not returned",
			wrap: onClaim(func(c *claim) { c.Try = false })},
		"never waits": {check: "OnlySharedHoldsOverlap", want: "did not wait",
			wrap: onClaim(func(c *claim) { c.Try = true })},
		"returns nothing":   {check: "OnlySharedHoldsOverlap", want: "neither a lease nor an error", wrap: alwaysFails(nil)},
		"cannot release":    {check: "EverySharedHolderCounts", want: "the store is down", wrap: releaseFails(errDown)},
		"loses good leases": {check: "EverySharedHolderCounts", want: "nothing was wrong", wrap: alwaysLost},
		"frees all shared holds with one": {check: "EverySharedHolderCounts", want: "with a shared holder left",
			bugs: bugs{releaseFreesTheKey: true}},
		"folds case": {check: "AnyKeyIsItsOwnLock", want: "only other keys held",
			wrap: onClaim(func(c *claim) { c.Key = strings.ToLower(c.Key) })},
		"cuts long keys": {check: "AnyKeyIsItsOwnLock", want: "only other keys held",
			wrap: onClaim(func(c *claim) { c.Key = c.Key[:min(len(c.Key), 4096)] })},
		"replaces slashes": {check: "AnyKeyIsItsOwnLock", want: "only other keys held",
			wrap: onClaim(func(c *claim) { c.Key = strings.ReplaceAll(c.Key, "/", "_") })},
		"frees the next holder on a second Release": {check: "OnlyTheFirstReleaseCounts", want: "second Release",
			bugs: bugs{releaseFreesTheKey: true}},
		"releases when the context ends": {check: "ContextBoundsTheWaitNotTheLease", want: "did not wait",
			wrap: onGrant(func(g grant) keyedmutex.Lease {
				context.AfterFunc(g.ctx, func() { _ = g.Release(g.ctx, options{}) })
				return g
			})},
		"is lost when the context ends": {check: "ContextBoundsTheWaitNotTheLease", want: "lost at the end of the context",
			wrap: onGrant(func(g grant) keyedmutex.Lease { return losing{g, g.ctx.Done()} })},
		"holds on if Release's context has ended": {check: "ContextBoundsTheWaitNotTheLease", want: "has not returned",
			wrap: onRelease(func(ctx context.Context, g grant, o options) error {
				if ctx.Err() != nil {
					return ctx.Err()
				}
				return g.Release(ctx, o)
			})},
		"keeps failed claims": {check: "FailedClaimLeavesNothing", want: "and the holder left", bugs: bugs{failedClaimsStay: true}},
		"flattens the context's error": {check: "FailedClaimLeavesNothing", want: "after its context was cancelled",
			wrap: around(func(ctx context.Context, b keyedmutex.Backend, c claim) (keyedmutex.Lease, error) {
				l, err := b.Acquire(ctx, c)
				if ctx.Err() != nil {
					return nil, errors.New(err.Error())
				}
				return l, err
			})},
		"forgets the holder": {check: "RefusalNamesTheHolder", want: "whose Holder is",
			wrap: onClaim(func(c *claim) { c.Holder = "" })},
		"names a cool-down before a holder":     {check: "RefusalNamesAHolderBesideACooldown", want: "whose Holder is", bugs: bugs{namesTheFirst: true}},
		"names a waiter before a cool-down":     {check: "RefusalNamesAHolderBesideACooldown", want: "only waits", bugs: bugs{namesAWaiter: true}},
		"releases one key at a time":            {check: "ReleasesMayOverlap", want: "several keys at once", wrap: refusesOverlappingReleases},
		"reads only the end of a queue":         {check: "LongQueueKeepsTheRules", want: "did not wait", bugs: bugs{readsTheLastFew: true}},
		"ends a cool-down that one claim skips": {check: "SkipCooldownSkipsNothingElse", want: "another has skipped", bugs: bugs{skipEndsTheCooldown: true}},
		"serves the last first":                 {check: "FirstComeFirstServed", want: "[5 4 3 2 1 0]", bugs: bugs{lastComeFirstServed: true}},
		"only pretends to release":              {check: "FirstComeFirstServed", want: "nobody was granted", wrap: releaseFails(nil)},
		"lets shared claims pass the queue":     {check: "SharedDoesNotStarveExclusive", want: "exclusive claim waiting", bugs: bugs{sharedPassesTheQueue: true}},
		"takes a leaver for the holder": {check: "LeavingTheQueueLetsNobodyPast", want: "key still held",
			bugs: bugs{leaverOpensTheWay: true}},
		"has no cool-down": {check: "CooldownIsWaitedOutByTheNext", want: "within the cool-down", wrap: dropsTheCooldown},
		"rounds a cool-down down": {check: "CooldownIsWaitedOutByTheNext", want: "granted after 1s",
			wrap: onRelease(func(ctx context.Context, g grant, o options) error {
				return g.Release(ctx, options{Cooldown: o.Cooldown.Truncate(time.Second)})
			})},
		"waits out the cool-down in Release": {check: "CooldownKeepsTheMode", want: "Release with a cool-down of 10m0s failed",
			wrap: onRelease(func(ctx context.Context, g grant, o options) error {
				select {
				case <-time.After(max(o.Cooldown, 1)):
					return g.Release(ctx, options{})
				case <-ctx.Done():
					return ctx.Err()
				}
			})},
		"closes a shared cool-down to all": {check: "CooldownKeepsTheMode", want: "during a shared cool-down",
			bugs: bugs{cooldownIsExclusive: true}},
		"keeps the claim's cool-down": {check: "ReleaseReplacesTheClaimsCooldown", want: "with no cool-down",
			wrap: onRelease(func(ctx context.Context, g grant, o options) error {
				return g.Release(ctx, options{Cooldown: max(o.Cooldown, g.claim.Cooldown)})
			})},
		"refuses every Try": {check: "OfTwoTriesOneWins", want: "want one to win", wrap: alwaysFails(keyedmutex.ErrLocked)},
		"names nobody to a waiter": {check: "LongWaitNamesTheHolder", want: "no later event",
			wrap: onClaim(func(c *claim) { c.Holder = "" })},
		"tells the holder too late": {check: "LostComesBeforeTheNextHolder", want: "was still open", bugs: bugs{lostComesLate: true}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				assert.Empty(t, failure(t, tc.check, inMemory(bugs{}, nil)), "without the mistake")
			})
			synctest.Test(t, func(t *testing.T) {
				assert.Contains(t, failure(t, tc.check, inMemory(tc.bugs, tc.wrap)), tc.want)
			})
		})
	}
}

func TestBadConfigIsNamed(t *testing.T) {
	for want, edit := range map[string]func(*locktest.Config){
		"Store is nil":          func(c *locktest.Config) { c.Store = nil },
		"Open is nil":           func(c *locktest.Config) { c.Open = nil },
		"Patience is negative":  func(c *locktest.Config) { c.Patience = -1 },
		"HandOvers is negative": func(c *locktest.Config) { c.HandOvers = -1 },
	} {
		c := inMemory(bugs{}, nil)
		edit(&c)
		assert.Contains(t, failure(t, "OnlySharedHoldsOverlap", c), want)
	}
}
