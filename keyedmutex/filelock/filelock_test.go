package filelock_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/filelock"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/backendtest"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/compat"
	"github.com/cloudmut/cloudmut/progress"
)

var (
	tryK = keyedmutex.Claim{Key: "k", Try: true}
	bare = []string{"format", "guard"}
)

func TestBadInputIsNamed(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	newErr := func(_ *filelock.Backend, err error) error { return err }
	for want, err := range map[string]error{
		"dir is empty":    newErr(filelock.New("", filelock.Options{})),
		file:              newErr(filelock.New(file, filelock.Options{})),
		"not made by New": (<-ask(t, &filelock.Backend{}, k)).Err,
		"Key is empty":    (<-ask(t, open(t, t.TempDir()), keyedmutex.Claim{})).Err,
	} {
		assert.ErrorContains(t, err, want)
	}
}

func TestSystemsWithOnlyFcntlLocksAreRefused(t *testing.T) {
	for goos, want := range map[string]error{
		"aix": errors.ErrUnsupported, "solaris": errors.ErrUnsupported,
		"darwin": nil, "freebsd": nil, "illumos": nil, "linux": nil, "windows": nil,
	} {
		assert.ErrorIs(t, filelock.CheckSystem(goos), want, goos)
	}
}

func TestNoKeyReachesOutsideTheDirectory(t *testing.T) {
	root := t.TempDir()
	b := open(t, filepath.Join(root, "a", "b"))
	for _, key := range []string{"..", "../../x", filepath.Join(root, "x"), "guard", "format", strings.Repeat("é", 5<<10)} {
		take(t, b, keyedmutex.Claim{Key: key, Holder: key})
	}
	for _, name := range contents(t, root) {
		assert.Regexp(t, `^a(/b(/(format|guard|[0-9a-f]{64}(/[0-9a-f-]{36})?))?)?$`, name)
	}
}

func TestFilesDoNotPileUp(t *testing.T) {
	for name, tc := range map[string]struct {
		cooldown time.Duration
		then     func(t *testing.T, b *filelock.Backend, dir string)
	}{
		"a release removes its own": {0, func(*testing.T, *filelock.Backend, string) {}},
		"a claim of any key sweeps spent cool-downs": {time.Minute, func(t *testing.T, b *filelock.Backend, _ string) {
			require.NoError(t, take(t, b, k).Release(t.Context(), keyedmutex.ReleaseOptions{}))
		}},
		"a new process's first claim sweeps them, and the dead": {time.Minute, func(t *testing.T, _ *filelock.Backend, dir string) {
			plant(t, dir, "\n"+`{"state":"held"}`)
			require.NoError(t, take(t, open(t, dir), keyedmutex.Claim{Key: "other"}).Release(t.Context(), keyedmutex.ReleaseOptions{}))
		}},
	} {
		kit.Bubble(t, name, func(t *testing.T) {
			dir := t.TempDir()
			b := open(t, dir)
			for i := range 50 {
				l := take(t, b, keyedmutex.Claim{Key: fmt.Sprint(i)})
				require.NoError(t, l.Release(t.Context(), keyedmutex.ReleaseOptions{Cooldown: tc.cooldown}))
			}
			time.Sleep(tc.cooldown)
			tc.then(t, b, dir)
			assert.Equal(t, bare, contents(t, dir))
		})
	}
}

func TestOthersFilesAreIgnoredAndKept(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"empty", queueOfK} {
		require.NoError(t, os.Mkdir(filepath.Join(dir, name), 0o700))
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, queueOfK, ".DS_Store"), nil, 0o600))
	require.NoError(t, take(t, open(t, dir), tryK).Release(t.Context(), keyedmutex.ReleaseOptions{}))
	assert.Equal(t, []string{queueOfK, queueOfK + "/.DS_Store", "empty", "format", "guard"}, contents(t, dir))
}

func TestDroppedLeaseGoesOnHolding(t *testing.T) {
	dir, err := os.MkdirTemp("", "filelock") // Windows cannot remove it while this process lives
	require.NoError(t, err)
	defer os.RemoveAll(dir)
	_, err = open(t, dir).Acquire(t.Context(), k)
	require.NoError(t, err)
	for range 5 {
		runtime.GC()
		time.Sleep(10 * time.Millisecond) // for the finalizers
	}
	assert.ErrorIs(t, (<-ask(t, open(t, dir), tryK)).Err, keyedmutex.ErrLocked)
}

func TestRelativeDirectoryStaysWhereItWas(t *testing.T) {
	home := t.TempDir()
	t.Chdir(home)
	b := open(t, "locks")
	t.Chdir(t.TempDir())
	take(t, b, k)
	assert.ErrorIs(t, (<-ask(t, open(t, filepath.Join(home, "locks")), tryK)).Err, keyedmutex.ErrLocked)
}

func TestEndedWaitNamesTheHolderAndTheCause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := open(t, t.TempDir())
		take(t, b, keyedmutex.Claim{Key: "k", Holder: "script a"})
		cause := errors.New("the apply timed out")
		ctx, cancel := context.WithTimeoutCause(t.Context(), 3*time.Second, cause)
		defer cancel()
		_, err := b.Acquire(ctx, k)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.ErrorIs(t, err, cause)
		assert.ErrorContains(t, err, `held by "script a", after waiting 3s`)
		assert.ErrorContains(t, err, fmt.Sprintf("process %d", os.Getpid()))
	})
}

func TestWaitReportsEachOneInItsWayOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := open(t, t.TempDir())
		named, unnamed := take(t, b, keyedmutex.Claim{Key: "k", Holder: "a", Shared: true}), take(t, b, keyedmutex.Claim{Key: "k", Shared: true})
		go func() {
			time.Sleep(5 * time.Second)
			assert.NoError(t, named.Release(t.Context(), keyedmutex.ReleaseOptions{}))
			time.Sleep(5 * time.Second)
			assert.NoError(t, unnamed.Release(t.Context(), keyedmutex.ReleaseOptions{Cooldown: 5 * time.Second}))
		}()
		var seen []string
		l, err := b.Acquire(progress.WithObserver(t.Context(), func(_ context.Context, e progress.Event) {
			seen = append(seen, fmt.Sprintf("%v %s %s: %s", e.Elapsed.Round(time.Second), e.Kind, e.Key, e.State))
		}), k)
		backendtest.Answer{Lease: l, Err: err}.Granted(t)
		process := fmt.Sprint("process ", os.Getpid())
		assert.Equal(t, []string{`0s queued k: held by "a" in ` + process, "5s queued k: held by " + process, "10s queued k: cooling down"}, seen)
	})
}

func TestPanickingObserverLeavesNoTicket(t *testing.T) {
	dir := t.TempDir()
	b := open(t, dir)
	take(t, b, k)
	ctx := progress.WithObserver(t.Context(), func(context.Context, progress.Event) { panic("observer") })
	assert.PanicsWithValue(t, "observer", func() { _, _ = b.Acquire(ctx, k) })
	assert.Len(t, ticketsOfK(t, dir), 1)
}

func TestWaiterNoticesAReleaseWithinOnePoll(t *testing.T) {
	for held, within := range map[time.Duration]time.Duration{
		3500 * time.Microsecond: time.Millisecond,
		40 * time.Millisecond:   5 * time.Millisecond,
		5555 * time.Millisecond: 10 * time.Millisecond,
	} {
		synctest.Test(t, func(t *testing.T) {
			b := open(t, t.TempDir())
			l := take(t, b, k)
			next := ask(t, b, k)
			time.Sleep(held)
			released := time.Now()
			require.NoError(t, l.Release(t.Context(), keyedmutex.ReleaseOptions{}))
			(<-next).Granted(t)
			assert.LessOrEqual(t, time.Since(released), within, "after a hold of %v", held)
		})
	}
}

func TestLongestCooldownDoesNotOverflow(t *testing.T) {
	b := open(t, t.TempDir())
	require.NoError(t, take(t, b, k).Release(t.Context(), keyedmutex.ReleaseOptions{Cooldown: math.MaxInt64}))
	assert.ErrorIs(t, (<-ask(t, b, tryK)).Err, keyedmutex.ErrLocked)
}

func TestProcessSuspendedWithTheGuardHangsNoCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		b := open(t, dir)
		held := take(t, b, k)
		guard := lockFile(t, filepath.Join(dir, "guard"))

		_, err := filelock.New(dir, filelock.Options{})
		backendtest.RequireOutage(t, err, "guard has been locked for 10s")
		backendtest.RequireOutage(t, (<-ask(t, b, tryK)).Err, "suspended")
		ctx, cancel := context.WithTimeout(t.Context(), 15*time.Second)
		defer cancel()
		_, err = b.Acquire(ctx, k)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.ErrorContains(t, err, "waiting for "+guard.Path())
		assert.NoError(t, held.Release(t.Context(), keyedmutex.ReleaseOptions{}))

		require.NoError(t, guard.Unlock())
		take(t, b, tryK)
	})
}

func TestUnlockOfManyKeysWaitsForAStalledGuardOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		m := keyedmutex.Mutex{Backend: open(t, dir)}
		held, err := m.Lock(t.Context(), "a", "b", "c", "d", "e")
		require.NoError(t, err)
		lockFile(t, filepath.Join(dir, "guard"))
		began := time.Now()
		held.Unlock()
		assert.Equal(t, time.Second, time.Since(began))
	})
}

func TestDeadlineHoldsBehindOtherClaimsAndAStalledGuard(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		m := keyedmutex.Mutex{Backend: open(t, dir)}
		guard := lockFile(t, filepath.Join(dir, "guard"))
		first := ask(t, m.Backend, k)
		synctest.Wait()

		began := time.Now()
		_, err := m.Lock(kit.CancelAfter(t, 100*time.Millisecond, nil), "other")
		assert.ErrorIs(t, err, context.Canceled)
		assert.Equal(t, 100*time.Millisecond, time.Since(began))

		_, err = m.Acquire(t.Context(), keyedmutex.Request{Keys: []string{"other"}, QueueTimeout: time.Second})
		backendtest.RequireOutage(t, err, "waiting for "+guard.Path())
		require.NoError(t, guard.Unlock())
		(<-first).Granted(t)
	})
}

func TestSecondWaiterOfAProcessIsToldTheRealHolder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		held := take(t, open(t, dir), keyedmutex.Claim{Key: "k", Holder: "holder"})
		m := keyedmutex.Mutex{Backend: open(t, dir)}
		first := kit.Go(func() error {
			held, err := m.Lock(progress.WithName(t.Context(), "first waiter"), "k")
			held.Unlock()
			return err
		})
		ctx, events := kit.Observe(kit.CancelAfter(t, time.Second, nil))
		_, err := m.Lock(ctx, "k")
		assert.ErrorContains(t, err, `held by "holder"`)
		require.Len(t, events(progress.Queued), 1)
		assert.Contains(t, events(progress.Queued)[0].State, `held by "holder" in process`)
		require.NoError(t, held.Release(t.Context(), keyedmutex.ReleaseOptions{}))
		assert.NoError(t, first())
	})
}

func TestSkipDelaysPassesACooldown(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, take(t, open(t, dir), k).Release(t.Context(), keyedmutex.ReleaseOptions{Cooldown: time.Hour}))
	m := keyedmutex.Mutex{Backend: open(t, dir)}
	held, err := m.Acquire(progress.WithName(cloudmut.SkipDelays(t.Context()), "replay"), keyedmutex.Request{Keys: []string{"k"}, Try: true})
	require.NoError(t, err)
	defer held.Unlock()
	assert.ErrorContains(t, (<-ask(t, open(t, dir), tryK)).Err, `held by "replay"`)
}

func TestSharedWaiterThatIsLeavingLetsNobodyPast(t *testing.T) {
	dir := t.TempDir()
	b := open(t, dir)
	take(t, b, k)
	lockFile(t, plant(t, dir, "\n"+`{"state":"waiting","shared":true}`+"\n"+`{"state":"released"}`))
	assert.ErrorIs(t, (<-ask(t, b, keyedmutex.Claim{Key: "k", Shared: true, Try: true})).Err, keyedmutex.ErrLocked)
}

func TestManyWaitersPollLessOftenAndAreAllServed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := open(t, t.TempDir())
		var (
			leases  []keyedmutex.Lease
			answers []<-chan backendtest.Answer
		)
		for i := range 100 {
			c := keyedmutex.Claim{Key: fmt.Sprint(i)}
			leases, answers = append(leases, take(t, b, c)), append(answers, ask(t, b, c))
		}
		time.Sleep(time.Second)
		var slowest time.Duration
		for i, l := range leases {
			released := time.Now()
			require.NoError(t, l.Release(t.Context(), keyedmutex.ReleaseOptions{}))
			(<-answers[i]).Granted(t)
			slowest = max(slowest, time.Since(released))
		}
		assert.Greater(t, slowest, 10*time.Millisecond)
		assert.LessOrEqual(t, slowest, 100*time.Millisecond)
	})
}

func TestReleasedAndCurrentProcessesExcludeEachOther(t *testing.T) {
	dir := t.TempDir()
	compat.Run(t, "filelock", dir, 0, open(t, dir))
}

func TestADeadHoldersCooldownCountsFromItsLastSignOfLife(t *testing.T) {
	for ago, want := range map[time.Duration]time.Duration{
		time.Second: time.Hour, 20 * time.Minute: 40*time.Minute + 10*time.Second, 7 * 24 * time.Hour: 0,
	} {
		kit.Bubble(t, fmt.Sprint("it died ", ago, " ago"), func(t *testing.T) {
			living, dir := t.TempDir(), t.TempDir()
			held := take(t, open(t, living), keyedmutex.Claim{Key: "k", Cooldown: time.Hour})
			time.Sleep(5*time.Minute + time.Millisecond)
			// A copy of its ticket that nobody has locked is what its death would leave.
			ticket := ticketsOfK(t, living)[0]
			info, err := os.Stat(ticket)
			require.NoError(t, err)
			require.NoError(t, os.Chtimes(plant(t, dir, "\n"+lines(t, ticket)), time.Time{}, info.ModTime()))
			require.NoError(t, held.Release(t.Context(), keyedmutex.ReleaseOptions{}))

			time.Sleep(ago)
			assert.InDelta(t, want, kit.ClosedFor(t, &keyedmutex.Mutex{Backend: open(t, dir)}, "k"), float64(time.Second))
		})
	}
}
