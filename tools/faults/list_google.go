package main

var googleFaults = []fault{
	{"Google: any change is repeated after a 5xx", "./gcphttp", "gcphttp/gcphttp.go", "intercepthttp.AfterUnsent", "intercepthttp.AfterAnyFault"},
	{"Google: an aborted transaction is committed again", "./gcphttp", "gcphttp/gcphttp.go", `d.path.verb == "commit"`, "false"},
	{"Google: a write-back in another version is missed", "./gcphttp", "gcphttp/gcphttp.go", "Resource: path.resource()", "Resource: r.URL.Path"},
	{"Google: a collection's name makes a create a read", "./gcphttp", "gcphttp/path.go", ` && p.scope != nil && p.scope[0] != "locations"`, ""},
	{"Google: each child is its own parent", "./gcphttp", "gcphttp/path.go", "p.rest[:min(len(p.rest), 2)]", "p.rest"},
	{"Google: a zone's operation is polled as global", "./gcphttp", "gcphttp/operation.go", `b.Zone != ""`, "false"},
	{"Google: an operation that half ran is sent again", "./gcphttp", "gcphttp/operation.go", "other.Code != cause.Code", "false"},
}
