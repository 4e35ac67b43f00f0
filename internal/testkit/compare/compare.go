// Package compare is the simulation behind "an interceptor never makes a working program worse".
// It writes a random program for each seed, runs it without and with an interceptor against the
// same model [Service], and checks the five promises of docs/guarantees.md from the service's side.
//
// An interceptor joins with a [Subject]: a client, and the service's answers in that client's protocol.
package compare

import (
	"context"
	"flag"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/throttle"
)

var (
	seeds = flag.Int("programs", 60, "how many random programs are run without and with each interceptor")
	only  = flag.Int("program", -1, "run only the program of this seed, and print what the service saw")
)

// A Subject is an interceptor, in one client.
type Subject struct {
	// Connect returns a new client of s. It stands for one process.
	Connect func(s *Service, o Options) Client

	// Operations says that a change is accepted, and then polled. Otherwise it is made at once, and its parent is busy afterwards.
	Operations bool
	// MayFailLate says that the service may accept a change that conflicts, and fail its operation.
	MayFailLate bool
	// RepeatsThrottled says that the client, by itself, sends a throttled request again.
	RepeatsThrottled bool
	// BusyRepeats is how often the client, by itself and at once, sends a request again that was refused as Busy.
	BusyRepeats int

	// The exceptions to the promises that apply.
	TakesKeys bool // a change under a parent that is Listed takes a key first
	Blocks    bool // a change returns when its operation has ended
	// Patience is the longest that a change which cannot succeed may take.
	Patience time.Duration
}

// Options is how a process sets its client up.
type Options struct {
	Intercepted bool
	Locks       *keyedmutex.Mutex
	Throttles   *throttle.Set // may be nil
	Timeout     time.Duration // for one request, if the client has such a setting. 0: none
}

// A Client is a real SDK's, or as near as there is.
type Client struct {
	// Read returns the zero Document for one that is not there.
	Read func(context.Context, Resource) (Document, error)
	// Begin sends a change. await polls its operation to the end.
	Begin func(context.Context, Change) (await func(context.Context) error, err error)
	// IsBusy reports whether err is the service's refusal as Busy, in the client's own types.
	IsBusy func(err error) bool
	// Deadline is what a call with no deadline of its own is given, if the SDK insists on one.
	Deadline time.Duration
}

// Run checks the promises for s.
func Run(t *testing.T, s Subject) {
	for seed := range max(*seeds, *only+1) {
		if *only >= 0 && seed != *only {
			continue
		}
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			p := newProgram(uint64(seed), s)
			var without, with *history
			synctest.Test(t, func(*testing.T) { without = p.run(false) })
			synctest.Test(t, func(*testing.T) { with = p.run(true) })
			for _, broken := range check(p, without, with) {
				t.Error(broken)
			}
			if *only >= 0 {
				t.Logf("%+v\nwithout:\n%v\nwith:\n%v", p.world, without, with)
			}
		})
	}
}
