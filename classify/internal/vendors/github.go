package vendors

import (
	"net/http"
	"slices"
	"time"

	"github.com/cloudmut/cloudmut/classify/internal/facts"
	"github.com/cloudmut/cloudmut/classify/internal/fields"
	"github.com/cloudmut/cloudmut/classify/internal/kind"
)

// The codes and formats are from google/go-github, github/github.go. The phrases are those
// that integrations/terraform-provider-github looks for, and some from bug reports or from memory.
var github = Vendor{
	Name: "GitHub",
	Types: []Type{
		byFields("Response Message Errors DocumentationURL", readGitHubError),
		byFields("Response Message Rate.Reset", readGitHubRateLimit),
		byFields("Response Message RetryAfter", readGitHubRateLimit).named(`\.AbuseRateLimitError$`),
	},
	Formats: slices.Concat(
		eachOf(httpMethods, Format{Role: Start, Pattern: `(?P<operation>%s) ` + githubAPI + `\S*: ` + anyStatus}),
		[]Format{
			{Role: Start, Pattern: `non-200 OK status code: ` + anyStatus}, // shurcooL/githubv4
			{Role: Part, Pattern: `\{Resource:\S* Field:\S* Code:(?P<code>\w*) Message:`},
			{Role: Part, Pattern: `\[rate reset in (?P<delay>[0-9ms]+)\]`},
		},
	),
	Codes: []Codes{
		{local(decides(kind.Exists)), `already_exists`},
		// missing is about something that the request refers to.
		{local(suggests(kind.Invalid)), `missing missing_field invalid unprocessable`},
		{local(envelope), `custom`},
	},
	Statuses: map[int]Meaning{
		http.StatusNotFound: {Kind: kind.NotFound, Open: OnNotFound, OrDenied: true},
		http.StatusGone:     suggests(kind.Invalid), // a feature that is turned off
	},
	Phrases: []Phrases{
		{Kind: kind.Throttled, On: OnAny, Patterns: []string{"secondary rate limit", "abuse detection mechanism", "api rate limit ... exceeded"}},
		{Kind: kind.Outdated, On: OnVague, Patterns: []string{"is at <any> but expected", "base|head branch was modified", "update is not a fast forward"}},
		{Kind: kind.Outdated, On: OnConflict, Local: true, Patterns: []string{"does not match"}},
		{Kind: kind.Exists, On: OnVague, Local: true, Patterns: []string{"must be unique", "already protected"}},
		{Kind: kind.Propagating, On: OnVague, Local: true, Patterns: []string{"deleted because it contains"}},
		{Kind: kind.Denied, On: OnVague, Patterns: []string{"resource not accessible by", "organization saml enforcement"}},
		{Kind: kind.Transient, On: OnUnknown, Patterns: []string{"went wrong while executing your query"}},
		{Kind: kind.NotFound, On: OnUnknown, Patterns: []string{"could not resolve to a|an ... with the"}}, // GraphQL
		{Kind: kind.Invalid, On: OnVague | OnDenied, Local: true, Patterns: []string{
			"was|is archived", "repository is empty", "rule violations", "upgrade to github", "changes must be made through", "merge conflict",
		}},
	},
}

// githubAPI is the start of a URL, at github.com or at an Enterprise Server.
const githubAPI = `https?://(?:api\.github\.com|[^/ ]+/api/v3/(?:repos|orgs|user|users|teams|app))\b`

// readGitHubError reads github.ErrorResponse.
func readGitHubError(e fields.Value, f *facts.Failure) {
	addResponse(f, e.Get("Response"), "X-Github-Request-Id")
	f.Operation = e.Get("Response.Request.Method").Text()
	f.AddMessage(e.Get("Message").Text())
	for _, item := range e.Get("Errors").List() {
		f.AddCode(item.Get("Code").Text())
		f.AddMessage(item.Get("Message").Text())
	}
}

// readGitHubRateLimit reads github.RateLimitError and github.AbuseRateLimitError, whose type says what they are.
func readGitHubRateLimit(e fields.Value, f *facts.Failure) {
	readGitHubError(e, f)
	f.AddMessage("API rate limit exceeded")
	f.AddDelay(time.Duration(e.Get("RetryAfter").Int()))
	if reset := fields.As[time.Time](e.Get("Rate.Reset.Time")); !reset.IsZero() && f.RetryAfter == 0 {
		f.AddDelay(time.Until(reset))
	}
}
