package sdktest_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/cloudmut/cloudmut/classify"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/internal/testkit/fakegoogle"
)

// A job is changes to one parent, which all begin at once.
type job struct {
	api
	changes, processes int
}

var twoProcesses = job{peerings, 10, 2}

type result struct {
	fakegoogle.Stats
	failures []error
	ratio    float64 // of the time taken to the sum of the operations
}

// run gives each process a client from newClient, and logs the figures.
func (j job) run(t *testing.T, operation time.Duration, newClient func(*fakegoogle.Server) *http.Client) result {
	server := fakegoogle.New(fakegoogle.Options{Duration: operation, Latency: 50 * time.Millisecond})
	clients := make([]*http.Client, j.processes)
	for i := range clients {
		clients[i] = newClient(server)
	}
	failures, took := j.createAll(t, j.changes, clients...)
	r := result{server.Stats(), failures, took.Seconds() / operation.Seconds() / float64(j.changes)}
	t.Logf("%d of %d made, %d changes sent, %.2f times the least time", r.Made, j.changes, r.Changes, r.ratio)
	assert.Len(t, failures, j.changes-r.Made, "each caller is told the result of its own change")
	for _, err := range failures {
		assert.Equal(t, classify.Busy, classify.Of(err).Kind, "%v", err)
	}
	return r
}

func (j job) assertTargets(t *testing.T, r result) {
	assert.Equal(t, j.changes, r.Made)
	assert.LessOrEqual(t, r.ratio, 1.5)
}

// TestTransportFigures pins the targets, and prints the figures with -v.
func TestTransportFigures(t *testing.T) {
	for _, j := range []job{{databases, 20, 1}, {nodePools, 6, 1}, twoProcesses, {instances, 6, 1}} {
		name := fmt.Sprint(j.changes, " ", j.name)
		kit.Bubble(t, name+" without the Transport", func(t *testing.T) {
			r := j.run(t, 5*time.Second, func(s *fakegoogle.Server) *http.Client { return &http.Client{Transport: s} })
			assert.Equal(t, 1, r.Made)
		})
		// An operation of 3.4 s ends just after a poll, which is the worst case.
		for _, operation := range kit.Seconds(1, 3.4, 8, 60, 600) {
			for _, timeout := range kit.Seconds(0, 120) {
				work := operation * time.Duration(j.changes)
				if timeout > 0 && work*3/2 > timeout || j.processes > 1 && work/2 >= busyWindow {
					continue
				}
				kit.Bubble(t, fmt.Sprintf("%s of %v, timeout %v", name, operation, timeout), func(t *testing.T) {
					j.assertTargets(t, j.run(t, operation, func(s *fakegoogle.Server) *http.Client {
						return &http.Client{Transport: over(s), Timeout: timeout}
					}))
				})
			}
		}
	}
}

const busyWindow = 10 * time.Minute

// A process cannot tell a parent that another keeps at work from one that is stuck.
func TestTransportFiguresWhenAnotherProcessOutlastsTheWindow(t *testing.T) {
	const operation = 10 * time.Minute
	kit.Bubble(t, "at the defaults", func(t *testing.T) {
		r := twoProcesses.run(t, operation, func(s *fakegoogle.Server) *http.Client { return &http.Client{Transport: over(s)} })
		assert.GreaterOrEqual(t, r.Made, twoProcesses.changes/2)
	})
	kit.Bubble(t, "with a longer window", func(t *testing.T) {
		twoProcesses.assertTargets(t, twoProcesses.run(t, operation, func(s *fakegoogle.Server) *http.Client {
			transport := over(s)
			transport.Retry.For.Busy, transport.Retry.Timeout = 2*time.Hour, 2*time.Hour
			return &http.Client{Transport: transport}
		}))
	})
	kit.Bubble(t, "with a key that they share", func(t *testing.T) {
		backend := new(kit.Backend)
		twoProcesses.assertTargets(t, twoProcesses.run(t, operation, func(s *fakegoogle.Server) *http.Client {
			transport := over(s)
			transport.Locks.Backend, transport.Keys = backend, keyFor(http.MethodPost)
			return &http.Client{Transport: transport}
		}))
	})
}

func TestWorkThatOutlastsTheTimeoutEndsInTheServicesOwnRefusal(t *testing.T) {
	kit.Bubble(t, "", func(t *testing.T) {
		r := job{databases, 20, 1}.run(t, 30*time.Second, func(s *fakegoogle.Server) *http.Client {
			return &http.Client{Transport: over(s), Timeout: 2 * time.Minute}
		})
		assert.Equal(t, 4, r.Made)
	})
}
