package vendors

import (
	"errors"
	"time"

	"github.com/cloudmut/cloudmut/classify/internal/facts"
	"github.com/cloudmut/cloudmut/classify/internal/fields"
	"github.com/cloudmut/cloudmut/classify/internal/kind"
)

// The codes are the ErrorCode and TerminationReasonCode constants of databricks/databricks-sdk-go, and the
// phrases that pass with time are from its apierr/error_overrides.go. The others are from bug reports or from memory.
// An error's text is the message alone, so most phrases have to count where the vendor is not known.
var databricks = Vendor{
	Name:  "Databricks",
	Types: []Type{byFields("ErrorCode Message StatusCode Details", readDatabricksError).named(`\.APIError$`)},
	Formats: []Format{
		{Role: Part, Pattern: `\((?P<status>[45][0-9][0-9]) (?P<code>[A-Z]+_[A-Z_]+)\)`}, // the command-line tool
		{Role: Part, Pattern: `Termination info: code: (?P<code>[A-Z0-9_]+)`, Read: meansEnded},
	},
	Codes: []Codes{
		{decides(kind.Busy), `COULD_NOT_ACQUIRE_LOCK`},
		{local(suggests(kind.Throttled)), `REQUEST_LIMIT_EXCEEDED`},
		{suggests(kind.Transient), `WORKSPACE_TEMPORARILY_UNAVAILABLE SERVICE_UNDER_MAINTENANCE`},
		{local(suggests(kind.Transient)), `
			IO_ERROR IO_READ DEPLOYMENT_TIMEOUT PROJECTS_OPERATION_TIMEOUT SELF_BOOTSTRAP_FAILURE COMMUNICATION_LOST INSTANCE_UNREACHABLE
			DRIVER_UNREACHABLE CONTROL_PLANE_REQUEST_FAILURE UNEXPECTED_LAUNCH_FAILURE SLOW_IMAGE_DOWNLOAD`},
		{decides(kind.Propagating), `PERMISSION_NOT_PROPAGATED`},
		{local(decides(kind.Throttled)), `AWS_REQUEST_LIMIT_EXCEEDED GCP_API_RATE_QUOTA_EXCEEDED`},
		{local(decides(kind.Denied)), `CUSTOMER_UNAUTHORIZED PROVIDER_SHARE_NOT_ACCESSIBLE PRIVATE_LINK_VALIDATION_ERROR`},
		// The codes that read like NotFound are about the API, or about something that the request refers to.
		{local(decides(kind.Invalid)), `
			ENDPOINT_NOT_FOUND FEATURE_DISABLED DIRECTORY_PROTECTED GIT_UNKNOWN_REF GIT_URL_NOT_ON_ALLOW_LIST GIT_CONFLICT DRY_RUN_FAILED
			INIT_SCRIPT_FAILURE GLOBAL_INIT_SCRIPT_FAILURE SPARK_IMAGE_NOT_FOUND INSTANCE_POOL_NOT_FOUND GCP_NOT_FOUND GCP_SERVICE_ACCOUNT_NOT_FOUND`},
		{local(conflict(kind.Invalid)), `INVALID_STATE INVALID_STATE_TRANSITION`},
		{local(unclear), `PARTIAL_DELETE UNPARSEABLE_HTTP_ERROR`},
	},
	Families: []Family{{decides(kind.Invalid), []string{"due to misconfig"}}},
	Phrases: []Phrases{
		// A new workspace, or one with a new role, refuses requests for a while.
		{Kind: kind.Propagating, On: OnAny | OnNotFound, Patterns: []string{
			"unknown worker environment", "no worker environment with", "any associated worker environments", "worker env <any> not found",
			"failed credential validation checks",
		}},
		{Kind: kind.Busy, On: OnAny, Patterns: []string{"clusternotreadyexception", "is in unexpected state <moving>"}},
		{Kind: kind.Denied, On: OnVague, Patterns: []string{
			"unauthorized ... access to workspace", "user does not have ... on metastore|catalog|schema|table|external|storage|credential|volume",
			"user is not an ... admin|owner", "only accessible by admins", "disabled for users without", "cannot configure default credentials",
			"blocked by databricks ip acl",
		}},
		{Kind: kind.Quota, On: OnVague, Patterns: []string{"vm size you are specifying is not available"}},
		{Kind: kind.Throttled, On: OnVague, Patterns: []string{"current request has to be retried"}},
		{Kind: kind.Invalid, On: OnUnknown, Patterns: []string{
			"is in unexpected state <halted>", "invalid spark version", "no metastore assigned", "not available in this tier", "could not find principal with name",
			"cannot create ... url|folder|principal ... does not exist", "invalid databricks ... configuration",
		}},
		{Kind: kind.NotFound, On: OnUnknown, Patterns: []string{
			"cannot read|delete ... cluster|job|catalog|schema|table|volume|metastore|pipeline|warehouse|scope|location|credential|policy <any> does not exist",
			"cannot read|delete ... with id <any> not found", "cannot read|delete ... with id <any> could not be found",
			"cannot read|delete notebook|directory|file : path <any> doesn't exist",
		}},
	},
}

// readDatabricksError reads apierr.APIError.
func readDatabricksError(e fields.Value, f *facts.Failure) {
	if code := e.Get("ErrorCode").Text(); code != "<nil>" { // the SDK's spelling of a body with no code
		f.AddCode(code)
	}
	// The SDK knows the few reads that answer 400 for an absent resource, and wraps ErrResourceDoesNotExist then.
	if cause := errors.Unwrap(fields.As[error](e)); cause != nil && cause.Error() == "operation was performed on a resource that does not exist" {
		f.AddCode("RESOURCE_DOES_NOT_EXIST")
	}
	f.AddStatus(e.Get("StatusCode").Int())
	f.AddMessage(e.Get("Message").Text())
	f.AddRequestID(e.Get("errorDetails.RequestInfo.RequestID").Text())
	f.AddDelay(time.Duration(e.Get("errorDetails.RetryInfo.RetryDelay").Int()))
	addResponse(f, e.Get("ResponseWrapper.Response"))
}
