// This program is built against a released commit and against the working
// tree. It holds at most one lease, and answers each command on standard input.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"
	"time"

	"github.com/cloudmut/cloudmut/keyedmutex"
)

func main() {
	ttl, err := time.ParseDuration(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	backend, err := open(os.Args[1], ttl)
	if err != nil {
		log.Fatal(err)
	}
	var lease keyedmutex.Lease
	for in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout); ; {
		var command struct {
			Claim             *keyedmutex.Claim
			Timeout, Cooldown time.Duration
			AskLost           bool
		}
		if in.Decode(&command) != nil {
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), command.Timeout)
		if command.AskLost {
			select {
			case <-lease.Lost():
				err = errors.New("lost")
			default:
				err = nil
			}
		} else if command.Claim != nil {
			lease, err = backend.Acquire(ctx, *command.Claim)
		} else {
			err = lease.Release(ctx, keyedmutex.ReleaseOptions{Cooldown: command.Cooldown})
		}
		cancel()
		answer := "ok"
		if refusal := (*keyedmutex.Error)(nil); errors.Is(err, keyedmutex.ErrLocked) && errors.As(err, &refusal) {
			answer = "locked by " + refusal.Holder
		} else if errors.Is(err, context.DeadlineExceeded) {
			answer = "timed out"
		} else if err != nil {
			answer = err.Error()
		}
		if out.Encode(answer) != nil {
			return
		}
	}
}
