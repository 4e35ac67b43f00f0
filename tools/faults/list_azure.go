package main

var azureFaults = []fault{
	{"a redirected request is given a token", "./azure/armhttp", "azure/internal/arm/arm.go", " || intercepthttp.WasRedirectedAway(r)", ""},
	{"an old Succeeded hides a failed operation", "./azure/armhttp", "azure/internal/arm/operation.go", "(shown == Succeeded) == succeeded", "shown == Succeeded"},
	{"a script's output is taken for a refusal", "./azure", "azure/internal/arm/failure.go", "return outcome.FailedByCode(err, ", "return outcome.MarkFailed(err); return outcome.FailedByCode(err, "},
	{"the gateway's answer is the operation's", "./azure", "azure/internal/arm/answer.go", " || a.isFromGateway()", ""},
	{"a 401 ends a Location poller", "./azure", "azure/run.go", "style == arm.Location", "style == arm.Resource"},
}
