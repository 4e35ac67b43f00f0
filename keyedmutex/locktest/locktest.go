// Package locktest is the conformance suite for a [keyedmutex.Backend]. One
// call of [Run] checks exclusive and shared holds, order, Try, cancellation,
// the names of holders and cool-downs, and then what happens when real
// processes exit or are killed. For a [keyedmutex.Inspector] it also checks
// Tickets, Break and Prune, while other processes take the key.
//
// The checks judge the order of events and never their speed, so a slow
// machine does not fail them. The package needs only the standard library.
//
// # Writing a back end
//
// For a store with conditional writes, write a storelock.Store, which has two
// methods. Otherwise implement keyedmutex.Backend. Either way, call Run from a
// test, as the example does, on a store that nothing else uses: it is pruned.
// Start servers in [Config].Store, and set OpenSeverable if leases can be lost.
// Four processes contend for one key through six SIGKILLs and 1,000
// hand-overs; lower HandOvers for a slow store.
package locktest

import (
	"cmp"
	"crypto/rand"
	"sync"
	"testing"
	"time"

	"github.com/cloudmut/cloudmut/keyedmutex"
)

// Config says how to reach the back end under test. Store and Open are required.
type Config struct {
	// Store makes a place for locks, such as a directory or a server, and
	// returns its address. It is called once, and never in a child process.
	Store func(t testing.TB) string
	// Open returns a new Backend on that store, which shares no more with the
	// others than two processes would. It is called from several goroutines,
	// and in child processes.
	Open func(t testing.TB, store string) keyedmutex.Backend
	// OpenSeverable is like Open, and also returns a function that cuts that
	// Backend off from the store for good. Nil: leases cannot be lost, and
	// Lost is not checked.
	OpenSeverable func(t testing.TB, store string) (b keyedmutex.Backend, sever func())
	// Patience is how long to wait for what must happen. It must be well over
	// the time that the back end takes to notice a death. 0: 1 min.
	Patience time.Duration
	// HandOvers is how often the key must pass between the processes that
	// contend for it while some are killed. 0: 1,000.
	HandOvers int
}

// Run checks the back end, in subtests of t that run side by side on keys of
// their own. It leaves a few keys cooling down for up to ten minutes.
//
// For its child processes, Run starts the test binary again with only t
// selected; there it does the child's work and never returns. So whatever the
// test does before Run is done again in each child: start servers in Store.
func Run(t *testing.T, c Config) {
	t.Helper()
	c.validate(t)
	if j, ok := childJob(t); ok {
		j.serve(c.Open(t, j.Store))
	}
	store := c.Store(t)
	var wg sync.WaitGroup
	for _, check := range c.checks() {
		wg.Go(func() {
			t.Run(check.name, func(sub *testing.T) { check.run(newSuite(sub, c, store, t.Name())) })
		})
	}
	wg.Wait()
}

func (c Config) validate(t testing.TB) {
	t.Helper()
	switch {
	case c.Store == nil:
		t.Fatalf("locktest: Config.Store is nil")
	case c.Open == nil:
		t.Fatalf("locktest: Config.Open is nil")
	case c.Patience < 0:
		t.Fatalf("locktest: Config.Patience is negative")
	case c.HandOvers < 0:
		t.Fatalf("locktest: Config.HandOvers is negative")
	}
}

type check struct {
	name string
	run  func(*suite)
}

func (c Config) checks() []check {
	all := []check{
		{"OnlySharedHoldsOverlap", onlySharedHoldsOverlap},
		{"EverySharedHolderCounts", everySharedHolderCounts},
		{"AnyKeyIsItsOwnLock", anyKeyIsItsOwnLock},
		{"OnlyTheFirstReleaseCounts", onlyTheFirstReleaseCounts},
		{"ContextBoundsTheWaitNotTheLease", contextBoundsTheWaitNotTheLease},
		{"FailedClaimLeavesNothing", failedClaimLeavesNothing},
		{"RefusalNamesTheHolder", refusalNamesTheHolder},
		{"RefusalNamesAHolderBesideACooldown", refusalNamesAHolderBesideACooldown},
		{"ReleasesMayOverlap", releasesMayOverlap},
		{"FirstComeFirstServed", firstComeFirstServed},
		{"SharedDoesNotStarveExclusive", sharedDoesNotStarveExclusive},
		{"LeavingTheQueueLetsNobodyPast", leavingTheQueueLetsNobodyPast},
		{"LongQueueKeepsTheRules", longQueueKeepsTheRules},
		{"CooldownIsWaitedOutByTheNext", cooldownIsWaitedOutByTheNext},
		{"CooldownKeepsTheMode", cooldownKeepsTheMode},
		{"ReleaseReplacesTheClaimsCooldown", releaseReplacesTheClaimsCooldown},
		{"SkipCooldownSkipsNothingElse", skipCooldownSkipsNothingElse},
		{"CooldownSurvivesExit", cooldownSurvivesExit},
		{"KilledHolderFreesTheKey", killedHolderFreesTheKey},
		{"CooldownSurvivesKill", cooldownSurvivesKill},
		{"KilledWaiterLeavesNoCooldown", killedWaiterLeavesNoCooldown},
		{"NoOverlapAmongKilledProcesses", noOverlapAmongKilledProcesses},
		{"OfTwoTriesOneWins", ofTwoTriesOneWins},
		{"LongWaitNamesTheHolder", longWaitNamesTheHolder},
		{"BusyProcessLetsAnotherIn", busyProcessLetsAnotherIn},
		{"TicketsShowTheQueue", ifInspector(ticketsShowTheQueue)},
		{"BreakEndsACooldownAndAWait", ifInspector(breakEndsACooldownAndAWait)},
		{"BrokenHolderIsToldBeforeTheNextGetsIn", ifInspector(brokenHolderIsToldBeforeTheNextGetsIn)},
		{"NoOverlapBesideAnOperator", ifInspector(noOverlapBesideAnOperator)},
	}
	if c.OpenSeverable != nil {
		all = append(all, check{"LostComesBeforeTheNextHolder", lostComesBeforeTheNextHolder})
	}
	return all
}

func newSuite(t testing.TB, c Config, store, test string) *suite {
	c.Patience, c.HandOvers = cmp.Or(c.Patience, time.Minute), cmp.Or(c.HandOvers, 1000)
	return &suite{TB: t, config: c, store: store, test: test, key: "locktest/" + rand.Text()}
}
