package vendors

import (
	"net/http"

	"github.com/cloudmut/cloudmut/classify/internal/facts"
	"github.com/cloudmut/cloudmut/classify/internal/fields"
	"github.com/cloudmut/cloudmut/classify/internal/kind"
)

// Vault sends no codes. The phrases are from sdk/logical/error.go and sdk/helper/consts/error.go of its
// fork openbao/openbao, from what hashicorp/terraform-provider-vault looks for, and from bug reports or from memory.
var vault = Vendor{
	Name:  "Vault",
	Types: []Type{byFields("HTTPMethod URL StatusCode Errors", readVaultError)},
	Formats: []Format{
		{Role: Start, Pattern: `Error making API request\. (?:Namespace: \S+ )?URL: [A-Z]+ \S+ Code: ` + anyStatus + `\.`},
		{Role: Part, Pattern: `Code: ` + anyStatus + `\. (?:Errors|Raw Message):`},
	},
	Statuses: map[int]Meaning{
		// A plugin's every error gets status 500, and few of those pass. Vault's own faults say "internal error".
		http.StatusInternalServerError: {Open: OnCatchAll},
		http.StatusPreconditionFailed:  suggests(kind.Propagating), // this node has not yet seen the caller's last write
	},
	Phrases: []Phrases{
		{Kind: kind.Invalid, On: OnAny | OnNotFound, Local: true, Patterns: []string{
			"unsupported path|operation", "no handler for route", "on this path has been removed", "locked by an administrator", "locked namespace",
			"check-and-set parameter required", "vault is not initialized",
		}},
		{Kind: kind.Transient, On: OnVague | OnOutdated | OnThrottled, Patterns: []string{
			"vault|namespace is sealed", "node not active", "vault is in standby", "forward to the active node",
		}},
		{Kind: kind.Transient, On: OnCatchAll, Local: true, Patterns: []string{
			"internal error", "connection refused|reset", "deadline exceeded", "context canceled", "i/o timeout", "timed out", "broken pipe", "eof",
		}},
		{Kind: kind.Invalid, On: OnCatchAll, Local: true, Patterns: []string{"failed|unable to find", "does not exist"}}, // a role, an issuer or a connection
		{Kind: kind.Busy, On: OnVague, Patterns: []string{"upgrading from non-versioned"}},
		{Kind: kind.Busy, On: OnVague, Local: true, Patterns: []string{"concurrent requests being made", "waiting for the primary to upgrade"}},
		{Kind: kind.Propagating, On: OnAny, Patterns: []string{"required index state not present"}},
		{Kind: kind.Quota, On: OnThrottled, Local: true, Patterns: []string{"lease count quota"}},
		{Kind: kind.Exists, On: OnVague, Local: true, Patterns: []string{"existing mount at"}},
		{Kind: kind.Denied, On: OnVague, Local: true, Patterns: []string{
			"invalid username or password", "invalid secret id", "invalid role or secret id", "wrapping token is not valid", "bad token",
			"needs further approval", "failed to bind as user",
		}},
		{Kind: kind.NotFound, On: OnInvalid | OnCatchAll, Local: true, Patterns: []string{
			"no secret|auth engine mount|at", "no matching mount", "lease not found", "no named key found",
		}},
	},
}

// readVaultError reads api.ResponseError.
func readVaultError(e fields.Value, f *facts.Failure) {
	f.AddStatus(e.Get("StatusCode").Int())
	for _, message := range e.Get("Errors").List() {
		f.AddMessage(message.Text())
	}
}
