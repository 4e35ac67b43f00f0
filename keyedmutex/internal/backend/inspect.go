package backend

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cloudmut/cloudmut/internal/tag"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/queue"
	"github.com/cloudmut/cloudmut/progress"
)

// This file has what each keyedmutex.Inspector returns and reports.

var stateNames = [...]string{queue.Waiting: "waiting", queue.Held: "held", queue.Cooling: "cooling"}

// Listed returns t as Tickets lists it.
func Listed(id, key string, t queue.Ticket) keyedmutex.Ticket {
	return keyedmutex.Ticket{ID: id, Key: key, State: stateNames[t.State], Shared: t.Shared, Holder: t.Holder, Host: t.Host, PID: t.PID, Since: t.Since}
}

// SortByKey keeps the order of each queue.
func SortByKey(tickets []keyedmutex.Ticket) {
	slices.SortStableFunc(tickets, func(a, b keyedmutex.Ticket) int { return strings.Compare(a.Key, b.Key) })
}

// UnixTime is the time of a stored number of nanoseconds, where 0 is none.
func UnixTime(ns int64) time.Time {
	if ns == 0 {
		return time.Time{}
	}
	return time.Unix(0, ns)
}

// UnknownID is the error of a Break that finds no such ticket.
func UnknownID(id string) error {
	return fmt.Errorf("no claim has the ID %s, and nothing was changed: list the same store again, and copy the whole ID", tag.Quote(id))
}

// ReportUnreadable says why a queue is left out.
func ReportUnreadable(ctx context.Context, pkg string, err error) {
	progress.Report(ctx, progress.Event{Kind: progress.Failed, Err: Fault(pkg, err)})
}

// ReportBroken says that a hold on key, which was broken, and its cool-down are over after left.
func ReportBroken(ctx context.Context, key string, left time.Duration) {
	progress.Report(ctx, progress.Event{Kind: progress.Waiting, Key: key, State: "for the broken hold to run out", Next: left})
}

// ReportPruning says how far Prune has come, for every hundredth key and the last.
func ReportPruning(ctx context.Context, checked, total, removed int) {
	if checked%100 == 0 || checked == total {
		state := fmt.Sprintf("checked %d of %d keys, removed %d", checked, total, removed)
		progress.Report(ctx, progress.Event{Kind: progress.Polled, Attempt: checked, State: state})
	}
}
