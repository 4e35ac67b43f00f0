package vendors

import (
	"net/http"

	"github.com/cloudmut/cloudmut/classify/internal/facts"
	"github.com/cloudmut/cloudmut/classify/internal/fields"
	"github.com/cloudmut/cloudmut/classify/internal/kind"
)

// The codes and formats are from scaleway/scaleway-sdk-go, scw/errors.go. The SDK turns
// each standard error into a type with no status and a text of its own, which gives its code.
// The phrases are from bug reports or from memory.
var scaleway = Vendor{
	Name: "Scaleway",
	Types: []Type{
		byFields("Message Type StatusCode RawBody", readScalewayResponse),
		byFields("RawBody", readScalewayStandardError).named(`/scw\.\w+Error$`),
	},
	Formats: []Format{
		{Role: Start, Pattern: `scaleway-sdk-go: http error ` + anyStatus + `[A-Za-z ]*`},
		{Role: Start, Pattern: `scaleway-sdk-go: invalid argument\(s\):`, Read: meansCode("invalid_arguments")},
		{Role: Start, Pattern: `scaleway-sdk-go: quota exceeded\(s\):`, Read: meansCode("quotas_exceeded")},
		{Role: Start, Pattern: `scaleway-sdk-go: insufficient permissions:`, Read: meansCode("permissions_denied")},
		{Role: Start, Pattern: `scaleway-sdk-go: denied authentication:`, Read: meansCode("denied_authentication")},
		{Role: Start, Pattern: `scaleway-sdk-go: precondition failed:`, Read: meansCode("precondition_failed")},
		{Role: Start, Pattern: scalewayResource + `is in a transient state`, Read: meansCode("transient_state")},
		{Role: Start, Pattern: scalewayResource + `is not found`, Read: meansCode("not_found")},
		{Role: Start, Pattern: scalewayResource + `is locked`, Read: meansCode("locked")},
		{Role: Start, Pattern: scalewayResource + `is out of stock`, Read: meansCode("out_of_stock")},
		{Role: Start, Pattern: scalewayResource + `expired since`, Read: meansCode("resource_expired")},
		{Role: Start, Pattern: `StatusCode: ` + anyStatus + `, Type: (?P<code>\w+), APIMessage:`},                            // the client before the SDK
		{Role: Part, Pattern: `"type` + jsonColon + anyQuote + `(?P<code>precondition_failed|quotas_exceeded|out_of_stock)`}, // a raw body
	},
	Codes: []Codes{
		{local(decides(kind.Busy)), `transient_state`},
		{local(decides(kind.NotFound)), `not_found unknown_resource`},
		{local(decides(kind.Denied)), `permissions_denied denied_authentication`},
		{local(decides(kind.Quota)), `quotas_exceeded out_of_stock`},
		{local(suggests(kind.Invalid)), `invalid_arguments invalid_request_error`},
		{local(decides(kind.Invalid)), `locked resource_expired`}, // a lock is Scaleway's own, and does not lift by itself
		{local(conflict(kind.Invalid)), `precondition_failed`},
	},
	Statuses: map[int]Meaning{http.StatusPreconditionFailed: conflict(kind.Invalid)},
	Phrases: []Phrases{
		{Kind: kind.Propagating, On: OnVague, Local: true, Patterns: []string{"group is in use", "server is attached to this volume", "delete ... attached to"}},
	},
}

// scalewayResource names a resource. Its type and its ID may be empty.
const scalewayResource = `scaleway-sdk-go: resource (?:[\w./-]+ ){0,3}?(?:with ID (?:\S+ )?)?`

// readScalewayResponse reads scw.ResponseError.
func readScalewayResponse(e fields.Value, f *facts.Failure) {
	f.AddStatus(e.Get("StatusCode").Int())
	f.AddCode(e.Get("Type").Text())
	f.AddMessage(e.Get("Message").Text())
}

func readScalewayStandardError(e fields.Value, f *facts.Failure) {
	f.AddMessage(fields.As[error](e).Error())
}
