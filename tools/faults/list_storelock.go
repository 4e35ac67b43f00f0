package main

const storeLock = "./keyedmutex/storelock"

var storeLockFaults = []fault{
	{"storelock: a late write is not fenced off", storeLock, "keyedmutex/storelock/learn.go", "case c.queued, c.worker.last.pending:", "case c.queued:"},
	{"storelock: Lost counts from the answer", storeLock, "keyedmutex/storelock/learn.go", "c.confirmed = w.last.sent", "c.confirmed = time.Now()"},
	{"storelock: Lost waits for its timer", storeLock, "keyedmutex/storelock/claim.go", "c.stage == holding && time.Since", "c.stage == done && time.Since"},
	{"storelock: an old grant is handed out", storeLock, "keyedmutex/storelock/learn.go", "t.State == stateHeld && age < w.timing.grant", "t.State == stateHeld"},
	{"storelock: an eviction goes unnoticed", storeLock, "keyedmutex/storelock/learn.go", "!c.releaseSent && t.State != stateHeld", "!c.releaseSent && !c.queued"},
	{"storelock: a renewal looks like the last", storeLock, "keyedmutex/storelock/memory.go", "renewal{t.ID, t.Renewal}", "renewal{t.ID, 0}"},
	{"storelock: what others saw is dropped", storeLock, "keyedmutex/storelock/memory.go", ".Add(-t.Idle)", ""},
	{"storelock: memory has no bound", storeLock, "keyedmutex/storelock/memory.go", "m.take(other)", "_ = other"},
	{"storelock: a death leaves no cool-down", storeLock, "keyedmutex/storelock/plan.go", "		t.State, t.Since = stateCooling, 0\n", "		return t, false\n"},
	{"storelock: a Try trusts an earlier read", storeLock, "keyedmutex/storelock/plan.go", "|| !c.read ||", "||"},
	{"storelock: two writes have the same bytes", storeLock, "keyedmutex/storelock/format.go", "Nonce: rand.Text(), Key", "Key"},
	{"storelock: a Store's panic is dropped", storeLock, "keyedmutex/storelock/claim.go", "defer c.repanic()", ""},
	{"storelock: a probe keeps the key", storeLock, "keyedmutex/probe.go", "withGrace(ctx)", "context.WithCancel(ctx)"},
	{"storelock: a stale version is not checked", storeLock, "keyedmutex/storelock/check.go", `[]string{"", stale}`, `[]string{""}`},
	{"storelock: a busy process is never quiet", storeLock, "keyedmutex/storelock/worker.go", "w.backend.writes.wrote(w.name, w.timing)", ""},
	{"storelock: a lost holder stops renewing", storeLock, "keyedmutex/storelock/claim.go", "c.stage <= holding && c.evicted == nil", "c.stage <= holding && c.lost.Err() == nil"},
	{"storelock: Break makes a holder a cool-down", storeLock, "keyedmutex/storelock/inspect.go", "q.tickets[i].ID += brokenSuffix", "q.tickets[i].State = stateCooling"},
	{"storelock: Prune removes a cool-down", storeLock, "keyedmutex/storelock/inspect.go", "|| len(q.tickets) > 0 {", "|| len(q.tickets) > 0 && q.tickets[0].State != stateCooling {"},
}
