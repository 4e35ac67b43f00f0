package filelock_test

import (
	"context"
	"io/fs"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/filelock"
	"github.com/cloudmut/cloudmut/keyedmutex/locktest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestConformance(t *testing.T) {
	locktest.Run(t, locktest.Config{
		Store: func(t testing.TB) string { return t.TempDir() },
		Open: func(t testing.TB, dir string) keyedmutex.Backend {
			b, err := filelock.New(dir, filelock.Options{})
			if err != nil {
				t.Fatal(err)
			}
			return b
		},
	})
}

func open(t testing.TB, dir string) *filelock.Backend {
	t.Helper()
	b, err := filelock.New(dir, filelock.Options{})
	require.NoError(t, err)
	return b
}

var k = keyedmutex.Claim{Key: "k"}

func take(t testing.TB, b keyedmutex.Backend, c keyedmutex.Claim) keyedmutex.Lease {
	t.Helper()
	return (<-ask(t, b, c)).granted(t)
}

type answer struct {
	lease keyedmutex.Lease
	err   error
}

func (a answer) granted(t testing.TB) keyedmutex.Lease {
	t.Helper()
	require.NoError(t, a.err)
	t.Cleanup(func() { _ = a.lease.Release(t.Context(), keyedmutex.ReleaseOptions{}) })
	return a.lease
}

func ask(t testing.TB, b keyedmutex.Backend, c keyedmutex.Claim) <-chan answer {
	answers := make(chan answer, 1)
	go func() {
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
		defer cancel()
		l, err := b.Acquire(ctx, c)
		answers <- answer{l, err}
	}()
	return answers
}

// requireFault checks that err is the back end's own, which no caller may take
// for a busy key, or for the cloud's "not found".
func requireFault(t testing.TB, err error, words string) {
	t.Helper()
	require.ErrorContains(t, err, words)
	require.ErrorContains(t, err, "[cloudmut: unknown]")
	for _, other := range []error{keyedmutex.ErrLocked, context.DeadlineExceeded, context.Canceled} {
		require.NotErrorIs(t, err, other)
	}
}

// contents lists everything below dir.
func contents(t testing.TB, dir string) []string {
	t.Helper()
	var names []string
	require.NoError(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if path != dir {
			names = append(names, filepath.ToSlash(path[len(dir)+1:]))
		}
		return err
	}))
	return names
}
