package main

const (
	engine   = "internal/intercept/"
	overHTTP = "internal/intercepthttp/"
)

var interceptFaults = []fault{
	{"a late write is not checked", "./resthttp", engine + "keys.go", "r.late, request.Try = true,", "r.late, request.Try = false,"},
	{"a write-back is sent again after Busy", "./resthttp", overHTTP + "guard.go", "g.wasRead && !shows", "!shows && false"},
	{"a read that differs is taken for the same", "./resthttp", overHTTP + "guard.go", "current.sum != seen.sum || ", ""},
	{"a 5xx is taken for a refusal", "./resthttp", overHTTP + "answer.go", "status >= 500 &&", "status >= 600 &&"},
	{"a POST is repeated after a 5xx", "./resthttp", overHTTP + "transport.go", "c.plan.Repeat == AfterAnyFault &&", ""},
	{"a repeat's refusal hides the 5xx", "./resthttp", overHTTP + "transport.go", "last = c.unknown", ""},
	{"it answers only at the deadline", "./resthttp", "internal/retry/budget.go", "min(clock.Left(ctx)/10, longestMargin)", "0"},
	{"an idle parent is kept", "./azure/armhttp", engine + "parents.go", "p.places == 0", "p.places < 0"},
	{"a poll goes to another host", "./azure/armhttp", overHTTP + "send.go", "OriginOf(u) != OriginOf(c.request.URL)", "false"},
	{"a host that differs only outside ASCII gets a poll", "./azure/armhttp", overHTTP + "origin.go", "c > unicode.MaxASCII", "c < 0"},
	{"a poll has the caller's If-Match", "./azure/armhttp", overHTTP + "headers.go", `"if-", `, ""},
	{"an operation that its caller left is forgotten", "./azure/sdktest", engine + "attempt.go", "result.Effect == outcome.Accepted && r.held.any()", "false"},
	{"an end that is seen late spends the reads before the next change", "./azure/sdktest", overHTTP + "reads.go", "res.ended(c.change, succeeded)", "res.ended(res.running, succeeded)"},
	{"another caller's read is taken for the SDK's", "./azure/sdktest", overHTTP + "reads.go", "documents.FixedPollPause()", "0*documents.FixedPollPause()"},
	{"no time is left for go-autorest's repeats", "./azure/sdktest", "internal/retry/budget.go", "if !sdkRepeats {", "if true {"},

	{"awssdk: the SDK repeats a change inside Apply", "./awssdk/sdktest", "awssdk/call.go", "case r.Effect == outcome.Unknown:", "case false:"},
	{"awssdk: an ambiguous attempt is forgotten", "./awssdk/sdktest", "awssdk/send.go", "c.unknown || result.Effect", "result.Effect"},
	{"awssdk: a write-back is sent again", "./awssdk/sdktest", "awssdk/send.go", " && !c.writesBack()", ""},
}
