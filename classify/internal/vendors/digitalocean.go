package vendors

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/cloudmut/cloudmut/classify/internal/facts"
	"github.com/cloudmut/cloudmut/classify/internal/fields"
	"github.com/cloudmut/cloudmut/classify/internal/kind"
)

// godo keeps no code. The phrases are those that digitalocean/terraform-provider-digitalocean
// and digitalocean/csi-digitalocean look for, and some from bug reports or from memory.
var digitalOcean = Vendor{
	Name:  "DigitalOcean",
	Types: []Type{byFields("Response Message RequestID Attempts", readGodoError)},
	Formats: slices.Concat(
		eachOf(httpMethods, Format{Role: Start, Pattern: `%s \S+: ` + anyStatus + ` \(request ` + anyQuote + `(?P<id>[0-9a-z-]+)` + anyQuote + `\)`}),
		eachOf(httpMethods, Format{Role: Start, Pattern: `%s https://api\.digitalocean\.com\S*: ` + anyStatus}),
		[]Format{
			{Role: Part, Pattern: `"id` + jsonColon + anyQuote + `(?P<code>unprocessable_entity)`}, // a raw body
			{Role: Detail, Pattern: `; giving up after (?P<attempts>[0-9]+) attempt`},
		},
	),
	// No request has a precondition: 412 is for a resource that is not in a fit state.
	Statuses: map[int]Meaning{http.StatusPreconditionFailed: conflict(kind.Invalid)},
	Phrases: []Phrases{
		attachedElsewhere,
		{Kind: kind.Busy, On: OnAny, Patterns: []string{"has a pending event"}},
		{Kind: kind.Busy, On: OnVague | OnDenied, Local: true, Patterns: []string{"processes the last action"}},
		// These come with status 403, 409 or 412.
		{Kind: kind.Propagating, On: OnVague | OnDenied, Local: true, Patterns: []string{
			"certificate is not in use", "being used by", "delete a project with resources", "delete ... with members", "not delete ... with members", "attached volume cannot be deleted",
		}},
		{Kind: kind.Quota, On: OnVague | OnDenied, Patterns: []string{"droplet limit"}},
		{Kind: kind.Quota, On: OnVague | OnDenied, Local: true, Patterns: []string{"exceed|exceeds your ... limit", "cannot attach more"}},
		{Kind: kind.NotFound, On: OnInvalid, Local: true, Patterns: []string{"delete an already deleted", "attachment not found"}},
		{Kind: kind.Invalid, On: OnDenied, Local: true, Patterns: []string{"delete default"}},
		{Kind: kind.Exists, On: OnVague, Local: true, Patterns: []string{"key is already in use"}},
	},
}

// readGodoError reads godo.ErrorResponse.
func readGodoError(e fields.Value, f *facts.Failure) {
	f.AddRequestID(e.Get("RequestID").Text())
	addResponse(f, e.Get("Response"))
	f.AddMessage(cmp.Or(e.Get("Message").Text(), e.Get("NestedError.Message").Text()))
	f.Repeated = f.Repeated || e.Get("Attempts").Int() > 1
}
