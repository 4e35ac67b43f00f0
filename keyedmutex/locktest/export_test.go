package locktest

import (
	"io"
	"testing"

	"github.com/cloudmut/cloudmut/keyedmutex"
)

// RunCheck runs one check against t, which may stand in for a test that is meant to fail.
// Its child processes run the test named childTest.
func RunCheck(t testing.TB, name string, c Config, childTest string) {
	c.validate(t)
	for _, check := range c.checks() {
		if check.name == name {
			check.run(newSuite(t, c, c.Store(t), childTest))
			return
		}
	}
	panic("there is no check named " + name)
}

// Work does a child's task in this process.
func Work(task string, b keyedmutex.Backend, reports io.Writer, stay <-chan struct{}) error {
	return job{ID: 7, Task: task, Claim: keyedmutex.Claim{Key: "k"}}.work(b, reports, stay)
}
