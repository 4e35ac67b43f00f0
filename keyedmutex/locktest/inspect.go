package locktest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/cloudmut/cloudmut/keyedmutex"
)

// The checks in this file are of a keyedmutex.Inspector. Any other Backend passes them.

// An operator is a suite with an Inspector.
type operator struct {
	*suite
	keyedmutex.Inspector
}

func ifInspector(check func(operator)) func(*suite) {
	return func(s *suite) {
		inspector, ok := s.open().(keyedmutex.Inspector)
		if ok {
			_, err := inspector.Tickets(s.bounded())
			ok = !errors.Is(err, errors.ErrUnsupported)
		}
		if ok {
			check(operator{s, inspector})
		} else {
			s.Logf("nothing to check: the back end does not list its tickets")
		}
	}
}

// bounded returns a context for one call.
func (s *suite) bounded() context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), s.config.Patience)
	s.Cleanup(cancel)
	return ctx
}

func (o operator) queue(ctx context.Context) ([]keyedmutex.Ticket, error) {
	tickets, err := o.Tickets(ctx)
	return slices.DeleteFunc(tickets, func(t keyedmutex.Ticket) bool { return t.Key != o.key }), err
}

// awaitQueue returns the tickets of the check's key, once there are n.
func (o operator) awaitQueue(n int) []keyedmutex.Ticket {
	o.Helper()
	for ctx := o.bounded(); ; time.Sleep(quiet) {
		tickets, err := o.queue(ctx)
		if err == nil && len(tickets) == n {
			return tickets
		}
		if ctx.Err() != nil {
			o.Fatalf("Tickets lists %+v for a key with %d claims (its error: %v)", tickets, n, err)
		}
	}
}

func (o operator) mustBreak(t keyedmutex.Ticket) {
	o.Helper()
	if err := o.Break(o.bounded(), t.ID); err != nil {
		o.Fatalf("Break of a ticket that is %s failed: %v", t.State, err)
	}
}

func ticketsShowTheQueue(o operator) {
	b, began := o.open(), time.Now()
	claim := func(holder string, shared bool) keyedmutex.Claim {
		return keyedmutex.Claim{Key: o.key, Holder: holder, Shared: shared}
	}
	o.release(o.take(b, claim("left", true)), endless)
	o.take(b, claim("holds", true))
	o.start(o.open(), claim("waits", false))
	var got []string
	for _, t := range o.awaitQueue(3) {
		got = append(got, fmt.Sprintf("%s %s %v", t.Holder, t.State, t.Shared))
		if t.PID != os.Getpid() || !t.Since.IsZero() && (t.Since.Before(began.Add(-time.Second)) || time.Until(t.Since) > time.Second) {
			o.Fatalf("the ticket %+v was made by process %d, after %v", t, os.Getpid(), began)
		}
	}
	if want := []string{"left cooling true", "holds held true", "waits waiting false"}; !slices.Equal(got, want) {
		o.Fatalf("Tickets lists %q; want %q", got, want)
	}
}

func breakEndsACooldownAndAWait(o operator) {
	b := o.open()
	o.release(o.take(b, o.exclusive()), endless)
	waiter := o.start(o.open(), o.exclusive())
	tickets := o.awaitQueue(2)
	o.mustBreak(tickets[1])
	if closesWithin(waiter.done, quiet) && waiter.err == nil {
		o.Fatalf("a waiter that was broken was granted the key during a cool-down")
	}
	waiter.cancel()
	_ = o.outcome(waiter, "after it was broken and cancelled")
	_ = o.isLocked(b, o.exclusive(), "during a cool-down, after a waiter was broken")
	o.mustBreak(tickets[0])
	o.isOpen(b, o.exclusive(), "after its cool-down was broken")
	for _, id := range []string{tickets[0].ID, "no such ID", ""} {
		if o.Break(o.bounded(), id) == nil {
			o.Fatalf("Break of the unknown ID %q returned no error", id)
		}
	}
}

func brokenHolderIsToldBeforeTheNextGetsIn(o operator) {
	b := o.open()
	if o.config.OpenSeverable != nil {
		b, _ = o.config.OpenSeverable(o.TB, o.store) // whose TTL is short enough to wait for
	}
	claim, skipping := o.exclusive(), o.exclusive()
	claim.Cooldown, skipping.SkipCooldown = quiet, true
	held := o.take(b, claim)
	next := o.start(o.open(), skipping)
	ticket := o.awaitQueue(2)[0]
	if err := o.Break(o.bounded(), ticket.ID); errors.Is(err, errors.ErrUnsupported) {
		o.waits(next, "after a Break that was refused")
		o.release(held, 0)
		return
	} else if err != nil {
		o.Fatalf("Break of a holder failed: %v", err)
	}
	_ = o.Break(o.bounded(), ticket.ID) // which may find it gone, and must not hurry it
	o.granted(next, "after the holder was broken")
	if !closed(held.Lost()) {
		o.Fatalf("the key went to another while Lost of the holder that was broken was still open")
	}
	if err := held.Release(o.bounded(), keyedmutex.ReleaseOptions{}); !errors.Is(err, keyedmutex.ErrLost) {
		o.Fatalf("Release of a lease that was broken returned %v; want ErrLost", err)
	}
	_ = o.isLocked(o.open(), o.exclusive(), "after the Release of the holder that was broken")
}

// Processes take the key while it is listed and pruned. Some waiters are broken, and one holder.
func noOverlapBesideAnOperator(o operator) {
	f, processes := o.children(), map[int]*child{}
	for range contenders - 1 {
		c := f.spawn(job{Task: taskEndure, Claim: o.exclusive()})
		processes[c.id] = c
	}
	ctx, cancel := context.WithCancel(context.Background())
	var (
		wg             sync.WaitGroup
		pruned, broken int
	)
	defer wg.Wait()
	defer cancel()
	wg.Go(func() { pruned, broken = o.meddle(ctx) })

	w := overlapDetector{inside: map[int]*hold{}}
	hung, asked, freed := processes[1], false, false
	for enough := max(o.config.HandOvers/25, 10); !freed || w.handOvers < 2*enough; {
		e := f.next()
		if e.what == reportLost && e.child == hung.id && asked && !freed {
			e.what, freed = reportLeave, true // nobody may have got in before it was told
		}
		if overlapping, overlap := w.record(e); overlap {
			o.Fatalf("process %d was granted the key while process %d held it, after %d hand-overs", overlapping, e.child, w.handOvers)
		}
		if e.what == reportStay {
			asked, freed = true, !o.breakHolder(hung)
		} else if w.handOvers >= enough {
			hung.askToStay()
		}
	}
	cancel()
	wg.Wait()
	o.Logf("no overlap in %d hand-overs, with a holder that hung, %d waiters broken and %d keys pruned", w.handOvers, broken, pruned)
}

// meddle goes on until ctx ends. What it breaks may have ended or been granted by then, so it ignores errors.
func (o operator) meddle(ctx context.Context) (pruned, broken int) {
	for ; ctx.Err() == nil; time.Sleep(quiet) {
		n, _ := o.Prune(ctx)
		if pruned += n; broken >= 2 { // each may cost a TTL
			continue
		}
		tickets, _ := o.queue(ctx)
		if n := len(tickets); n > 1 && tickets[n-1].State == "waiting" && o.Break(ctx, tickets[n-1].ID) == nil {
			broken++
		}
	}
	return pruned, broken
}

// breakHolder reports whether c will be told. If the back end cannot do that, c is killed.
func (o operator) breakHolder(c *child) (told bool) {
	tickets, err := o.queue(o.bounded())
	for _, t := range tickets {
		if t.PID == c.cmd.Process.Pid && t.State == "held" && err == nil {
			err = o.Break(o.bounded(), t.ID)
		}
	}
	if errors.Is(err, errors.ErrUnsupported) {
		c.end()
	} else if err != nil {
		o.Fatalf("the holder that hung could not be listed and broken: %v", err)
	}
	return err == nil
}
