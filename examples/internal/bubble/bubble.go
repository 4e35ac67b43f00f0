// Package bubble runs the examples' subtests in virtual time.
package bubble

import (
	"testing"
	"testing/synctest"

	"github.com/cloudmut/cloudmut/keyedmutex"
)

// Run runs a subtest in a synctest bubble, with no locks left from another.
func Run(t *testing.T, name string, test func(*testing.T)) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		keyedmutex.SetDefault(new(keyedmutex.Mutex))
		synctest.Test(t, test)
	})
}
