package vendors

import (
	"slices"

	"github.com/cloudmut/cloudmut/classify/internal/facts"
	"github.com/cloudmut/cloudmut/classify/internal/fields"
	"github.com/cloudmut/cloudmut/classify/internal/kind"
)

// The codes are from oracle/oci-go-sdk (common/retry.go, common/eventual_consistency.go), from
// oracle/terraform-provider-oci (internal/tfresource/retry.go), and from other clients' maps of the
// API's list, such as Oracle's ocifs. The phrases are from bug reports or from memory.
var oci = Vendor{
	Name:  "OCI",
	Types: []Type{byMethods(readOCIError)},
	Formats: slices.Concat(
		// The Terraform provider. Inside a sentence, such a word is a name.
		eachOf(`^ :\x20 \*\x20 "`, Format{Role: Start, Pattern: `%s` + ociStatusAndCode, Read: meansUnnamedCall}),
		[]Format{
			{Role: Start, Pattern: `Error returned by (?:\w+ )?Service\. Http Status Code: ` + anyStatus +
				`\. Error Code: (?P<code>[\w.-]*)\. Opc request id: (?P<id>[\w/-]*)`},
			{Role: Start, Pattern: `Service error: ?(?P<code>[A-Z][\w.-]*\w)\. `, Read: meansUnnamedCall}, // older SDKs
			{Role: Start, Pattern: `Status: ` + anyStatus + `; Code: (?P<code>\w+); OPC`, Read: meansUnnamedCall},
			// The provider gives this advice with every 409.
			{Role: Detail, Pattern: `Please retry again or contact support`},
			{Role: Detail, Pattern: `OPC request ID: (?P<id>[\w/-]+)`},
			{Role: Detail, Pattern: `Opc request id: (?P<id>[\w/-]+)`},
			{Role: Detail, Pattern: `Operation Name: (?P<operation>[A-Z]\w+)`},
		},
	),
	Codes: []Codes{
		{local(wrongState), `IncorrectState ExternalServerIncorrectState`},
		{local(decides(kind.Busy)), `LockConflict`},
		// OCI gives one answer for a resource that is absent and for one that the caller may not see.
		{Meaning{Kind: kind.NotFound, OrDenied: true}, `NotAuthorizedOrNotFound`},
		{decides(kind.Exists), `NotAuthorizedOrResourceAlreadyExists`},
		{decides(kind.Denied), `RelatedResourceNotAuthorizedOrNotFound InsufficientServicePermissions`},
		{local(decides(kind.Denied)), `NotAuthenticated NotAuthorized SignUpRequired NamespaceNotFound`},
		{local(decides(kind.Outdated)), `NoEtagMatch`},
		{local(decides(kind.Quota)), `TenantCapacityExceeded`},
		{local(decides(kind.Invalid)), `InvalidatedRetryToken CannotParseRequest MethodNotImplemented ResourceLocked ResourceDisabled`},
		{local(suggests(kind.Unknown)), `BadErrorResponse`}, // the SDK's own, for a body that it could not read
	},
	Phrases: []Phrases{
		{Kind: kind.Quota, On: OnAny, Patterns: []string{"out of host capacity"}}, // sent as InternalError
		{Kind: kind.Propagating, On: OnVague | OnBusy, Local: true, Patterns: []string{
			"must remove the reference", "references the ... vnic", "associated with ... in use",
		}},
		{Kind: kind.Propagating, On: OnVague, Local: true, Patterns: []string{"not found in compartment tree"}}, // a new compartment
		{Kind: kind.Busy, On: OnVague, Local: true, Patterns: []string{"state from <moving>"}},
		{Kind: kind.Quota, On: OnVague, Local: true, Patterns: []string{"service limit|limits ... exceeded"}},
	},
}

// UnnamedCall is the operation of an error in a format that need not name one. It may have been a create.
const UnnamedCall = "an unnamed call"

func meansUnnamedCall(_ []string, f *facts.Failure) { f.Operation = UnnamedCall }

// ociStatusAndCode is "409-Conflict, ". With 404 the code has to agree, or else "404-Page" would be NotFound.
const ociStatusAndCode = `(?:(?P<status>404)-(?P<code>\w*NotFound)|(?P<status>40[0-35-9]|4[1-9][0-9]|5[0-9][0-9])-(?P<code>[A-Z][A-Za-z_.]+[A-Za-z]))` +
	`(?:[,.] | Provider version:| Suggestion:)`

// ociError is common.ServiceError.
type ociError interface {
	GetCode() string
	GetMessage() string
	GetHTTPStatusCode() int
	GetOpcRequestID() string
}

func readOCIError(e ociError, f *facts.Failure) {
	f.AddCode(e.GetCode())
	f.AddStatus(e.GetHTTPStatusCode())
	f.AddRequestID(e.GetOpcRequestID())
	f.AddMessage(e.GetMessage())
	f.Operation = fields.Of(e).Get("OperationName").Text()
}
