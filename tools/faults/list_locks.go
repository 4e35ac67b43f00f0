package main

var lockFaults = []fault{
	{"a lost wake-up", "./keyedmutex", "keyedmutex/grant.go", "g.m.table.serve(e)", "if i < g.taken { g.m.table.serve(e) }"},
	{"shared holders pass the queue", "./keyedmutex", "keyedmutex/grant.go", "e.queue.Len() > 0 || ", ""},
	{"a second Unlock frees the next holder", "./keyedmutex", "keyedmutex/grant.go", "g.generation+1", "g.generation"},
	{"a skipped cool-down", "./keyedmutex", "keyedmutex/table.go", "cooldown > 0", "cooldown < 0"},
	{"nobody times the cool-down", "./keyedmutex", "keyedmutex/wait.go", "cooled = timer.C", "_ = timer"},
	{"cool-downs are never swept", "./keyedmutex", "keyedmutex/mutex.go", "m.table.sweep()", ""},
	{"a cycle goes unseen", "./keyedmutex", "keyedmutex/deadlock.go", "rest != nil", "len(rest) > 1"},
	{"an unlocked grant closes a cycle", "./keyedmutex", "keyedmutex/deadlock.go", " && !d.held.grant.released", ""},
	{"a lost lease goes unnoticed", "./keyedmutex", "keyedmutex/lease.go", "				held.cancel(ErrLost)\n", "				return\n"},
	{"a failed request keeps its leases", "./keyedmutex", "keyedmutex/wait.go", "giveBack(w.cleanup, unused)", "_ = unused"},
	{"a silent back end passes for a busy key", "./keyedmutex", "keyedmutex/lease.go", "w.explainRefusal(failed) && w.waited != c", "false"},
	{"a local waiter is named as the holder", "./keyedmutex", "keyedmutex/probe.go", "first := e.holders[0]; !first.needsLease()", "first := e.holders[0]; true"},
	{"a wait outlasts the loss of an earlier key", "./keyedmutex", "keyedmutex/lease.go", "			stopWaiting()\n", "			_ = stopWaiting\n"},
	{"a later key is held through a wait", "./keyedmutex", "keyedmutex/manykeys.go", "giveBack(w.cleanup, unused)", "_ = unused"},
	{"two Trys of many keys both fail", "./keyedmutex", "keyedmutex/manykeys.go", "w.try && w.step >= slowStep", "false && w.step >= slowStep"},
	{"a second Unlock returns early", "./keyedmutex", "keyedmutex/held.go", "			<-unlocked\n", ""},
	{"a dead holder's last sign of life is stale", "./keyedmutex/filelock", "keyedmutex/filelock/lease.go", "		touch()\n		l.Lost()", "		l.Lost()"},
	{"a shared claim joins one that only waits", "./keyedmutex/internal/queue", "keyedmutex/internal/queue/queue.go", " && earlier.State != Waiting", ""},
	{"a waiter on its way out passes for a holder", "./keyedmutex/filelock", "keyedmutex/filelock/ticket.go", "owned && r.granted", "owned && r.State != waiting"},
	{"a removed ticket goes unnoticed", "./keyedmutex/filelock", "keyedmutex/filelock/lease.go", "case l.removed():", "case false:"},
}
