package vendors

import (
	"net/http"

	"github.com/cloudmut/cloudmut/classify/internal/facts"
	"github.com/cloudmut/cloudmut/classify/internal/fields"
	"github.com/cloudmut/cloudmut/classify/internal/kind"
)

// Consul has no codes. Its phrases are the messages of hashicorp/consul's agent and servers, some from bug reports or from memory.
var consul = Vendor{
	Name:     "Consul",
	Types:    []Type{byFields("Code Body", readConsul).named(`\.StatusError$`)},
	Formats:  []Format{{Role: Start, Pattern: `Unexpected response code: (?P<status>\d{3})`}},
	Statuses: map[int]Meaning{http.StatusInternalServerError: catchAll},
	Phrases: []Phrases{
		{Kind: kind.Invalid, On: OnAny, Patterns: []string{
			"acl support disabled", "acls are disabled",
		}},
		{Kind: kind.Outdated, On: OnAny, Patterns: []string{
			"index is stale", "modify index ... does|did not match",
		}},
		{Kind: kind.Denied, On: OnVague | OnTransient, Patterns: []string{
			"acl not found", "anonymous token lacks",
		}},
		{Kind: kind.Transient, On: OnVague | OnOutdated | OnThrottled, Patterns: []string{
			"no known ... servers", "no path to datacenter|region", "not ready for consistent reads", "timed out enqueuing",
		}},
		{Kind: kind.Invalid, On: OnCatchAll, Local: true, Patterns: []string{"no such acl", "can't find method|service"}},
		{Kind: kind.NotFound, On: OnCatchAll, Local: true, Patterns: []string{
			"unknown service|check <name>", "unknown service|check id", "does not have associated ttl", "config entry not found",
			"query|intention not found",
		}},
	},
}

func readConsul(e fields.Value, f *facts.Failure) {
	f.AddStatus(e.Get("Code").Int())
	f.AddMessage(e.Get("Body").Text())
}
