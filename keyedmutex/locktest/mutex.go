package locktest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/progress"
)

// The checks in this file are of what a Mutex builds on its Backend.

func ofTwoTriesOneWins(s *suite) {
	r := keyedmutex.Request{Try: true}
	for i := range 8 {
		r.Keys = append(r.Keys, fmt.Sprint(s.key, "/", i))
	}
	ctx, cancel := context.WithTimeout(context.Background(), s.config.Patience)
	defer cancel()
	var (
		wg   sync.WaitGroup
		held [2]keyedmutex.Held
		errs [2]error
	)
	for i, b := range []keyedmutex.Backend{s.open(), s.open()} {
		wg.Go(func() { held[i], errs[i] = (&keyedmutex.Mutex{Backend: b}).Acquire(ctx, r) })
	}
	wg.Wait()
	held[0].Unlock()
	held[1].Unlock()
	if (errs[0] == nil) == (errs[1] == nil) || !errors.Is(errors.Join(errs[:]...), keyedmutex.ErrLocked) {
		s.Fatalf("two Trys of the same free keys returned %v and %v; want one to win, and ErrLocked for the other", errs[0], errs[1])
	}
}

func longWaitNamesTheHolder(s *suite) {
	holder := s.exclusive()
	holder.Holder = "the holder"
	s.take(s.open(), holder)
	ctx, cancel := context.WithTimeout(context.Background(), s.config.Patience)
	defer cancel()
	_, err := (&keyedmutex.Mutex{Backend: s.open()}).Lock(progress.WithObserver(ctx, func(_ context.Context, e progress.Event) {
		if e.Elapsed >= time.Second && strings.Contains(e.State, holder.Holder) {
			cancel()
		}
	}), s.key)
	if !errors.Is(err, context.Canceled) {
		s.Fatalf("no later event of a wait named the holder (its error: %v)", err)
	}
}

func busyProcessLetsAnotherIn(s *suite) {
	busy, other := s.open(), s.open()
	held := s.take(busy, s.exclusive())
	next := s.start(other, s.exclusive())
	for start := time.Now(); ; {
		s.release(held, 0)
		again := s.start(busy, s.exclusive())
		select {
		case <-next.done:
			s.release(s.granted(next, "while another process kept taking the key"), 0)
			return
		case <-again.done:
		case <-time.After(s.config.Patience):
		}
		if held = s.granted(again, "after its own Release"); time.Since(start) > s.config.Patience {
			s.Fatalf("one process has kept taking the key for %v, and another has not had a turn", s.config.Patience)
		}
		time.Sleep(time.Millisecond)
	}
}
