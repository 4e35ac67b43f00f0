//go:build unix

package filelock_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/filelock"
)

func TestAllThatIsMadeIsPrivate(t *testing.T) {
	root := t.TempDir()
	take(t, open(t, filepath.Join(root, "new", "locks")), k)
	names := contents(t, root)
	require.Len(t, names, 6)
	for _, name := range names {
		info, err := os.Stat(filepath.Join(root, name))
		require.NoError(t, err)
		assert.Zero(t, info.Mode().Perm()&0o077, name)
	}
}

func TestDirectoryThatOthersCanWriteToIsRefused(t *testing.T) {
	for mode, refused := range map[fs.FileMode]bool{0o700: false, 0o755: false, 0o775: false, 0o757: true, 0o777 | fs.ModeSticky: true} {
		t.Run(mode.String(), func(t *testing.T) {
			dir := t.TempDir()
			require.NoError(t, os.Chown(dir, -1, os.Getegid()))
			require.NoError(t, os.Chmod(dir, mode))
			if _, err := filelock.New(dir, filelock.Options{}); refused {
				requireFault(t, err, "is not private")
				assert.Empty(t, contents(t, dir))
			} else {
				assert.NoError(t, err)
			}
		})
	}
}

// Windows does not let these files be removed while they are in use.
func TestRemovedFilesAreAnErrorAndNeverAGrant(t *testing.T) {
	for name, tc := range map[string]struct {
		removed string
		words   string
	}{
		"the queue":     {queueOfK, "was removed while in use"},
		"the directory": {"", "cannot lock in"},
	} {
		kit.Bubble(t, name, func(t *testing.T) {
			dir := t.TempDir()
			b := open(t, dir)
			held := take(t, b, k)
			next := ask(t, b, k)
			synctest.Wait()
			require.NoError(t, os.RemoveAll(filepath.Join(dir, tc.removed)))
			requireFault(t, (<-next).err, tc.words)
			assert.ErrorIs(t, held.Release(t.Context(), keyedmutex.ReleaseOptions{}), keyedmutex.ErrLost)
		})
	}
}

func TestDamagedDirectoryIsAnErrorAndNeverALocalLock(t *testing.T) {
	directory := func(path string) error { return os.MkdirAll(path, 0o700) }
	for name, tc := range map[string]struct {
		path string
		make func(path string) error
	}{
		"the guard is a directory":  {"guard", directory},
		"the format is a directory": {"format", directory},
		"a ticket is a directory":   {queueOfK + "/0000000000000000001-0123456789abcdef/x", directory},
		"the queue is a file":       {queueOfK, func(path string) error { return os.WriteFile(path, nil, 0o600) }},
		"the queue leads nowhere":   {queueOfK, func(path string) error { return os.Symlink("nowhere", path) }},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			m := keyedmutex.Mutex{Backend: open(t, dir)}
			require.NoError(t, os.RemoveAll(filepath.Join(dir, tc.path)))
			require.NoError(t, tc.make(filepath.Join(dir, tc.path)))
			_, err := m.Lock(t.Context(), "k")
			requireFault(t, err, dir)
		})
	}
}
