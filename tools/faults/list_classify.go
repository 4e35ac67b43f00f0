package main

var classifyFaults = []fault{
	{"a server fault with status 400 is a refusal", "./classify", "classify/internal/judge/ambiguous.go", "return s.isFaultWithClientStatus()", "return false"},
	{"a failed poll is a refusal", "./classify", "classify/internal/judge/ambiguous.go", "case s.Repeated, s.isFailedPoll():", "case s.Repeated:"},
	{"a failed operation is taken for a failed poll", "./classify/internal/judge", "classify/internal/judge/ambiguous.go", "s.Accepted && !s.Ended && ", "s.Accepted && "},
	{"a credentials 404 reads as gone", "./classify", "classify/internal/judge/kind.go", ", byCredentials}", "}"},
	{"one vendor's code decides for another", "./classify", "classify/internal/vendors/lookup.go", `v.Name == "" && !local`, "!local"},
	{"a join is gone if its first error is", "./classify", "classify/verdict.go", "a.Kind != b.Kind && rank[a.Kind] == 0", "false"},
	{"a rule overrules an error that gave up", "./classify", "classify/rules.go", "f.callsItselfUnknown() || ", ""},
	{"a logged error loses its verdict", "./classify", "classify/internal/text/tags.go", "value.End > from {", "false {"},
	{"a lasting state is Busy", "./classify", "classify/internal/judge/kind.go", "byDelay, byOverrulingPhrase, ", "byDelay, "},
	{"a failed create in Terraform's words reads as gone", "./classify", "classify/internal/judge/kind.go", "s.Create && !s.Accepted", "false"},
	{"a 423 is a bare wrong state", "./classify", "classify/internal/judge/judge.go", " && !s.isBusyByCodeOrStatus()", ""},
	{"a rate limit's reset delays every answer", "./classify", "classify/internal/facts/headers.go", "f.Status != http.StatusForbidden && f.Status != http.StatusTooManyRequests", "false"},
	{"a tag in a log's other field hides its error", "./classify", "classify/internal/text/tags.go", "readErrorField(others)", `readErrorField("")`},
	{"a log's timestamps break up phrases", "./classify", "classify/internal/words/clean.go", "count[letters(prefix)] > 1", "false"},
	{"FromResponse uses up the body", "./classify", "classify/response.go", "io.MultiReader(bytes.NewReader(start), rest)", "io.MultiReader(bytes.NewReader(nil), rest)"},
	{"FromResponse shows the query string", "./classify", "classify/response.go", "shown.String()", "shown.String() + req.URL.RawQuery"},
}
