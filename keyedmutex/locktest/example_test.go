package locktest_test

import (
	"testing"

	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/filelock"
	"github.com/cloudmut/cloudmut/keyedmutex/locktest"
)

// Run needs a test's T, so this is compiled but not run.
func ExampleRun() {
	testConformance := func(t *testing.T) {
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
	_ = testConformance // in your package, this is func TestConformance
}
