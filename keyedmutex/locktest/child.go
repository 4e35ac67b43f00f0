package locktest

import (
	"bufio"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"github.com/cloudmut/cloudmut/keyedmutex"
)

// childArg tells a test binary that it is a child, with its job on standard input.
const childArg = "locktest-child"

const (
	taskHold    = "hold"    // take the key and stay
	taskLeave   = "leave"   // take the key, and release it with an endless cool-down
	taskContend = "contend" // take and release the key until asked to stay
	taskEndure  = "endure"  // the same, with rests, through failures, and on after the stay's lease is lost
)

// What a child reports, in lines of reportFormat.
const (
	reportFormat = "locktest: child %d: %s\n"

	reportEnter = "enter" // it was granted the key
	reportShare = "share" // it was granted the key, shared
	reportLeave = "leave" // it has held the key up to now
	reportLost  = "lost"  // it was told that its lease is lost
	reportStay  = "stay"  // it holds the key until it is killed
)

type job struct {
	ID    int
	Task  string
	Store string
	Claim keyedmutex.Claim

	input *bufio.Reader // a further line asks the child to stay; it ends with the parent
}

func childJob(t testing.TB) (job, bool) {
	if flag.Arg(0) != childArg {
		return job{}, false
	}
	j := job{input: bufio.NewReader(os.Stdin)}
	line, _ := j.input.ReadBytes('\n')
	if err := json.Unmarshal(line, &j); err != nil {
		t.Fatalf("locktest: a child process cannot read its job: %v", err)
	}
	return j, true
}

// serve does the job until the process is killed, or its parent is gone.
func (j job) serve(b keyedmutex.Backend) {
	stay := make(chan struct{})
	go func() {
		if err := j.work(b, os.Stdout, stay); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
	}()
	if _, err := j.input.ReadByte(); err == nil {
		close(stay)
		_, _ = io.Copy(io.Discard, j.input)
	}
	os.Exit(1)
}

func (j job) work(b keyedmutex.Backend, reports io.Writer, stay <-chan struct{}) error {
	// The line feed in front ends any line that the back end's own logging has left open.
	report := func(what string) { fmt.Fprintf(reports, "\n"+reportFormat, j.ID, what) }
	if j.Task == taskEndure {
		j.endure(b, report, stay)
	}
	ctx := context.Background()
	for round := 1; ; round++ {
		c, entry := j.Claim, reportEnter
		if j.Task == taskContend && round%4 == 0 {
			c.Shared, entry = true, reportShare
		}
		l, err := b.Acquire(ctx, c)
		if err != nil {
			return fmt.Errorf("%s failed: %w", describe(c), err)
		}
		if j.Task == taskLeave {
			if err := l.Release(ctx, keyedmutex.ReleaseOptions{Cooldown: endless}); err != nil {
				return fmt.Errorf("a Release with a cool-down failed: %w", err)
			}
			report(reportLeave)
			return nil
		}
		report(entry)
		if j.Task == taskHold || closed(stay) {
			report(reportStay)
			<-l.Lost() // which also keeps the lease from the garbage collector
			return l.Release(ctx, keyedmutex.ReleaseOptions{})
		}
		time.Sleep(time.Millisecond) // time for an overlap to show
		lost := closed(l.Lost())
		if lost {
			report(reportLost)
		} else {
			report(reportLeave)
		}
		if err := l.Release(ctx, keyedmutex.ReleaseOptions{}); err != nil && !lost {
			return fmt.Errorf("a Release failed: %w", err)
		}
	}
}

// endure never returns. An operator may end any of its claims, so it ignores errors.
func (j job) endure(b keyedmutex.Backend, report func(string), stay <-chan struct{}) {
	for ctx := context.Background(); ; time.Sleep(rand.N(quiet / 2)) { // so that the key is idle at times
		l, err := b.Acquire(ctx, j.Claim)
		if err != nil {
			continue
		}
		report(reportEnter)
		if closed(stay) {
			report(reportStay)
			<-l.Lost()
			stay = nil
		}
		time.Sleep(quiet / 10)
		if closed(l.Lost()) {
			report(reportLost)
		} else {
			report(reportLeave)
		}
		_ = l.Release(ctx, keyedmutex.ReleaseOptions{})
	}
}
