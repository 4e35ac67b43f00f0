// Package compat tests that processes of the released commits and of the working
// tree exclude each other, and honour each other's cool-downs. Only tests import it.
package compat

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/keyedmutex"
)

// timeout bounds what must happen. Only a test that fails waits this long.
const timeout = 3 * time.Minute

// Run checks the back end pkg against each release that has it, on the store at an address,
// which operator inspects. A process with the given TTL is killed, and one is broken; 0 is
// for a back end that has none.
func Run(t *testing.T, pkg, store string, ttl time.Duration, operator keyedmutex.Inspector) {
	currentTree := workingTree(t)
	current := build(t, currentTree, pkg)
	var wg sync.WaitGroup
	defer wg.Wait()
	for _, commit := range releases {
		releasedTree := checkOut(t, currentTree, commit)
		if _, err := os.Stat(filepath.Join(releasedTree, "keyedmutex", pkg)); err != nil && commit != releases[len(releases)-1] {
			continue
		}
		released := build(t, releasedTree, pkg)
		run := func(name string, check func(t *testing.T, key string)) {
			name = commit[:7] + " " + name
			wg.Go(func() { t.Run(name, func(t *testing.T) { check(t, name) }) })
		}
		for name, programs := range map[string][2]string{"first": {released, current}, "second": {current, released}} {
			run(name, func(t *testing.T, key string) {
				first, second := start(t, programs[0], store, time.Hour), start(t, programs[1], store, time.Hour)
				checkHolds(first, second, key+"/holds")
				checkQueue(first, second, start(t, programs[0], store, time.Hour), key+"/queue")
				checkCooldowns(t, first, second, key+"/cool-downs")
				checkDeath(start(t, programs[0], store, ttl), second, key+"/death", ttl)
			})
		}
		for name, next := range map[string]string{"broken before a current one": current, "broken before its like": released} {
			run(name, func(t *testing.T, key string) {
				checkBreak(t, start(t, released, store, ttl), start(t, next, store, time.Hour), operator, key)
			})
		}
	}
}

func checkBreak(t *testing.T, holder, next *process, operator keyedmutex.Inspector, key string) {
	holder.acquire(keyedmutex.Claim{Key: key, Holder: "released", Cooldown: time.Second}, "ok")
	tickets, err := operator.Tickets(t.Context())
	require.NoError(t, err)
	tickets = slices.DeleteFunc(tickets, func(t keyedmutex.Ticket) bool { return t.Key != key })
	require.Len(t, tickets, 1)
	want := keyedmutex.Ticket{ID: tickets[0].ID, Key: key, State: "held", Holder: "released", Host: tickets[0].Host, PID: holder.cmd.Process.Pid}
	assert.Equal(t, want, tickets[0])

	next.send(command{Claim: &keyedmutex.Claim{Key: key, SkipCooldown: true}, Timeout: timeout})
	if err := operator.Break(t.Context(), want.ID); errors.Is(err, errors.ErrUnsupported) {
		assert.ErrorContains(t, err, fmt.Sprint("process ", want.PID))
		return
	} else if err != nil {
		t.Fatal(err)
	}
	next.expect("ok")
	holder.send(command{AskLost: true})
	holder.expect("lost")
}

func checkHolds(first, second *process, key string) {
	for _, firstShared := range []bool{false, true} {
		first.acquire(keyedmutex.Claim{Key: key, Shared: firstShared, Holder: "first", SkipCooldown: true}, "ok")
		second.acquire(keyedmutex.Claim{Key: key, Try: true}, "locked by first")
		if shared := (keyedmutex.Claim{Key: key, Shared: true, Try: true}); firstShared {
			second.acquire(shared, "ok")
			second.release(0)
		} else {
			second.acquire(shared, "locked by first")
		}
		second.send(command{Claim: &keyedmutex.Claim{Key: key}, Timeout: 300 * time.Millisecond})
		second.expect("timed out")
		first.release(0)
	}
}

// checkQueue shows that a waiter of one release keeps later claims of the other behind it.
func checkQueue(holder, waiter, latecomer *process, key string) {
	holder.acquire(keyedmutex.Claim{Key: key, Shared: true, Holder: "first"}, "ok")
	waiter.send(command{Claim: &keyedmutex.Claim{Key: key, Holder: "second"}, Timeout: timeout})
	answer := "ok"
	for began := time.Now(); answer == "ok" && time.Since(began) < timeout; time.Sleep(20 * time.Millisecond) {
		latecomer.send(command{Claim: &keyedmutex.Claim{Key: key, Shared: true, Try: true}, Timeout: timeout})
		if answer = latecomer.answer(); answer == "ok" {
			latecomer.release(0)
		}
	}
	assert.Equal(holder.t, "locked by first", answer)
	holder.release(0)
	waiter.expect("ok")
	holder.acquire(keyedmutex.Claim{Key: key, Try: true}, "locked by second")
	waiter.release(0)
}

func checkCooldowns(t *testing.T, first, second *process, key string) {
	first.acquire(keyedmutex.Claim{Key: key}, "ok")
	began := time.Now()
	first.release(time.Second)
	second.acquire(keyedmutex.Claim{Key: key}, "ok")
	assert.GreaterOrEqual(t, time.Since(began), 990*time.Millisecond)
	second.release(0)

	first.acquire(keyedmutex.Claim{Key: key, Shared: true}, "ok")
	first.release(time.Hour)
	second.acquire(keyedmutex.Claim{Key: key, Try: true}, "locked by ")
	second.acquire(keyedmutex.Claim{Key: key, Try: true, Shared: true}, "ok")
	second.release(0)
}

func checkDeath(first, second *process, key string, ttl time.Duration) {
	first.acquire(keyedmutex.Claim{Key: key, Cooldown: time.Hour}, "ok")
	first.kill()
	second.send(command{Claim: &keyedmutex.Claim{Key: key}, Timeout: ttl + 2*time.Second})
	second.expect("timed out")
}
