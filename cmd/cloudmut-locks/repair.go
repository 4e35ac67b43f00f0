package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/progress"
)

// breakClaim ends a claim, and says what follows.
func breakClaim(ctx context.Context, locks keyedmutex.Inspector, id string) error {
	// The list only serves the message, so Break does not need its permission.
	tickets, _ := locks.Tickets(ctx)
	var ticket keyedmutex.Ticket
	if i := slices.IndexFunc(tickets, func(t keyedmutex.Ticket) bool { return t.ID == id }); i >= 0 {
		ticket = tickets[i]
	}
	var runsOut *progress.Event // reported if the claim held its key by then
	err := locks.Break(progress.WithObserver(ctx, func(_ context.Context, e progress.Event) {
		if e.Kind == progress.Waiting {
			runsOut = &e
		}
	}), id)
	switch {
	case err != nil:
		return err
	case runsOut != nil:
		of := ""
		if ticket.ID != "" {
			of = " of " + owner(ticket)
		}
		left := runsOut.Next.Truncate(time.Second) + time.Second
		_, err = fmt.Printf("Broke the hold%s on %s.\n"+
			"If it is alive, it is told within a fifth of its TTL (6 s by default) that it has lost the lock, and must stop.\n"+
			"Its hold and cool-down run out within %v, at about %s, and the next in line gets in then.\n"+
			"Until then, list still shows it. A request that it has already sent to the cloud goes on.\n",
			of, text(runsOut.Key), left, time.Now().Add(left).Format("2006-01-02 15:04:05 MST"))
	case ticket.State == "cooling":
		_, err = fmt.Printf("Ended the cool-down that %s left on %s. The next in line can get in now.\n", owner(ticket), text(ticket.Key))
	case ticket.State == "waiting":
		_, err = fmt.Printf("Took %s out of the queue for %s. If it is alive, it queues again at the back or fails.\n"+
			"If the key has a row that says \"held\" or \"cooling\", that still keeps it closed. Otherwise the next in line gets in now.\n", owner(ticket), text(ticket.Key))
	default:
		_, err = fmt.Println("The claim has ended, and is in nobody's way now.")
	}
	return err
}

func owner(t keyedmutex.Ticket) string {
	process := fmt.Sprint("process ", t.PID)
	if t.Host != "" {
		process += " on " + text(t.Host)
	}
	if t.Holder == "" {
		return process
	}
	return fmt.Sprintf("%q (%s)", t.Holder, process)
}

// prune shows its progress on standard error, once a second.
func prune(ctx context.Context, locks keyedmutex.Inspector) error {
	fmt.Fprintln(os.Stderr, "Looking for idle keys.")
	var shown time.Time
	removed, err := locks.Prune(progress.WithObserver(ctx, func(_ context.Context, e progress.Event) {
		if e.Kind == progress.Polled && time.Since(shown) >= time.Second {
			shown = time.Now()
			fmt.Fprintln(os.Stderr, e.State)
		}
	}))
	if err == nil || removed > 0 {
		fmt.Printf("Idle keys removed: %d\n", removed)
	}
	return err
}
