package main

var readFaults = []fault{
	{"a caller joins a read that began before it came", "./fanout", "internal/flight/flight.go", "joinRunning && q.running", "q.running"},
	{"the first to leave cancels a shared read", "./fanout", "internal/flight/flight.go", "	if c.callers--; c.callers == 0 {", "	c.cancel()\n	if c.callers--; c.callers == 0 {"},
	{"a failed region is left out", "./fanout", "fanout/scatter.go", "len(failed) > 0", "len(values) == 0"},
	{"the skipped waits of regions add up", "./fanout", "fanout/scatter.go", "clock.Branch(ctx)", "ctx"},
	{"a read outlives its loop", "./fanout", "fanout/scatter.go", "workers.Wait()", ""},

	{"a cheap read is handed out", "./fresh", "fresh/cheap.go", "m != nil || !g.equal(held, cheap) && !g.equal(before, cheap) {", "func() bool { held, _ = cheap, before; return m != nil }() {"},
	{"Cheap is trusted after a failure", "./fresh", "fresh/authoritative.go", "s.failed = !accepted", "s.failed = !accepted && false"},
	{"a read that began before Invalidate counts as after it", "./fresh", "fresh/authoritative.go", "s.held, s.hasHeld, s.heldIsEarlier = r,", "r.writes = s.writes; s.held, s.hasHeld, s.heldIsEarlier = r,"},
	{"an Invalidate during a watch's read is missed", "./fresh", "fresh/watch.go", "if w.state.writes != w.writesSeen {", "if false {"},
	{"an equal read does not restart a loss's time", "./fresh", "fresh/authoritative.go", "s.latest, s.refused = r, nil", "s.latest = r"},
	{"an item that came back keeps its time", "./fresh", "fresh/confirmloss.go", "delete(since, item)", "_ = item"},
	{"two authoritative reads at once", "./fresh", "internal/flight/flight.go", "ahead != nil {", "ahead != nil && ahead.callers > 0 {"},

	{"a composite ID gets a key of its own", "./azure/armid", "azure/armid/paste.go", "i >= 0 && rule == plainName", "false"},
	{"a valid name loses its punctuation", "./azure/armid", "azure/armid/paste.go", "if rule == freeText {", "if false {"},
}
