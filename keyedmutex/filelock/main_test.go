package filelock_test

import (
	"context"
	"io/fs"
	"path/filepath"
	"testing"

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

func take(t testing.TB, b keyedmutex.Backend, c keyedmutex.Claim) keyedmutex.Lease {
	t.Helper()
	l, err := b.Acquire(t.Context(), c)
	require.NoError(t, err)
	t.Cleanup(func() { _ = l.Release(context.Background(), keyedmutex.ReleaseOptions{}) })
	return l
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
