package main

var changeFaults = []fault{
	{"ambiguity is forgotten", "./retryable", "internal/retry/loop.go", "max(l.effect, r.Effect)", "r.Effect"},
	{"RetryAfter is ignored", "./retryable", "internal/retry/loop.go", "clock.Spread(retryAfter, min(window, timeLeft))", "0"},
	{"a Final error is retried", "./retryable", "internal/retry/policy.go", " && !v.Final", ""},
	{"the first no is believed", "./retryable", "internal/retry/verify.go", "l.policy.VerifyFor == 0 ||", "true ||"},
	{"a slow no is believed", "./retryable", "internal/retry/verify.go", "asked.Sub(firstNo)", "clock.Since(ctx, firstNo) + 0*asked.Sub(firstNo)"},
	{"no second look after Exists", "./retryable", "internal/retry/verify.go", "case l.effect != outcome.Unknown:", "default:"},
	{"the token outlives a failed operation", "./retryable", "internal/retry/loop.go", "l.token = newToken() //", "//"},
	{"a cancel's cause is taken for a verdict", "./retryable", "internal/outcome/errors.go", " || errors.Is(err, context.Cause(ctx))", ""},

	{"the old state is trusted", "./waiter", "waiter/states.go", "!f.changed && waited", "f.changed && waited"},
	{"confirmations survive a step back", "./waiter", "waiter/wait.go", "w.successes, w.calm = 0, streak{}", "w.calm = streak{}"},
	{"a throttled poll restarts StableFor", "./waiter", "waiter/wait.go", "v.Kind != classify.Throttled && v.Kind != classify.Transient", "true"},
	{"no last poll", "./waiter", "waiter/schedule.go", "		return room\n", ""},
	{"a poll's NotFound reads as gone", "./waiter", "waiter/errors.go", "outcome.New(outcome.Accepted, e.Err)", "outcome.New(outcome.Unknown, e.Err)"},

	{"a failed poll is sent again", ".", "internal/outcome/call.go", "case errors.Is(r.Err, ErrFailed):", "case !v.Final:"},
	{"Ready is not last before Apply", ".", "run.go", "	}\n	if result := s.ready(ctx); result.Err != nil {\n		return PhaseReady", "	} else if result := s.ready(ctx); result.Err != nil {\n		return PhaseReady"},
	{"no cool-down before Verify", ".", "run.go", "BeforeFind: s.readyThenCoolDown", "BeforeFind: s.ready"},
	{"no cool-down after a panic", ".", "internal/hold/hold.go", "h.cooldownOwed = true //", "//"},
	{"no cool-down after a failed operation", ".", "internal/outcome/outcome.go", `"failed", cooldown: true`, `"failed"`},
	{"a lost lease is a success", ".", "internal/hold/hold.go", "case lost == nil:", "case lost == nil || r.Err == nil:"},
	{"Settle's error reads as the operation's", ".", "run.go", "outcome.New(outcome.Made, ", "outcome.New(outcome.Failed, "},
	{"an AttemptTimeout in a later read counts as not sent", ".", "internal/outcome/call.go", "e.fromInner || endedInQueue(e.err, v)", "!v.Ambiguous && isOurs(e.err)"},
	{"any error of ours is taken for the inner call's", ".", "internal/outcome/record.go", " && slices.Contains(kinds, classify.Of(err).Kind)", ""},
	{"a read that gave up shows that nothing was made", ".", "retryable/retryable.go", " && r.Judged.Kind == classify.Propagating", ""},
	{"Verify overrules the refusal of a later part", ".", "internal/retry/verify.go", " || l.latest.Partial", ""},
	{"Ready is not called again after the Throttle", ".", "run.go", "if turn.Waited() {", "if false {"},
	{"queueing uses up Timeout", ".", "run.go", "QueueTimeout: m.QueueTimeout", "QueueTimeout: max(m.QueueTimeout, m.Timeout)"},

	{"a caller who left is sent", "./batch", "batch/answer.go", "!c.left && c.ctx.Err() == nil", "true"},
	{"an ambiguous batch is halved", "./batch", "batch/round.go", "result.NotMade() && slices", "slices"},
	{"a batch that is partly made is halved", "./batch", "run.go", "report(end.Result)", "report(outcome.Result{})"},
	{"a batch with some values is halved", "./batch", "batch/apply.go", "0 < filled && filled < len(answers)", "false"},
	{"no cool-down between halves", "./batch", "batch/round.go", "	key.CoolDown(ctx)\n", ""},
	{"shared work inherits its caller's locks", "./batch", "internal/ctxkey/ctxkey.go", "{Owner{}, ", "{"},
}
