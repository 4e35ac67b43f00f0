package vendors

import (
	"slices"

	"github.com/cloudmut/cloudmut/classify/internal/facts"
	"github.com/cloudmut/cloudmut/classify/internal/kind"
)

// common has what many vendors say alike.
var common = Vendor{
	Name:   "common",
	Shared: true,
	Formats: []Format{
		{Role: Start, Pattern: `unexpected (status|response code)`},
		{Role: Part, Pattern: `\]\[(?P<status>[45][0-9][0-9])\] `},             // go-swagger's "[GET /path][404] name"
		{Role: Part, Pattern: `(?P<status>4[0-9][0-9]) \{(?:message|error): `}, // go-gitlab
		// Terraform's diagnostics. A caller's own "creating a thing: " is not read, so that Windows.NotFound works for it.
		{Role: Part, Pattern: `Error(?:: error|:)? (?:[Cc]reating|launching)\b`, Read: func(_ []string, f *facts.Failure) { f.Create = true }},
	},
	Codes:    commonCodes,
	Families: commonFamilies,
	Statuses: commonStatuses,
	Phrases:  slices.Concat(overrulingPhrases, commonPhrases, commonHints, lastPhrases),
}

// commonCodes are those that several vendors use, HTTP's reason phrases and OAuth's (RFC 6749). The first sort follow no list.
var commonCodes = []Codes{
	{decides(kind.Busy), `OperationInProgress ConcurrentModification ConcurrentUpdate ConcurrentOperation`},
	{decides(kind.Throttled), `Throttled Throttling RateLimited RequestThrottled`},
	{Meaning{Kind: kind.Throttled, Open: OnRate}, `RateLimitExceeded`},
	{suggests(kind.Throttled), `TooManyRequests`},
	{suggests(kind.Transient), `
		InternalError InternalServerError InternalFailure ServerError ServiceUnavailable BadGateway GatewayTimeout
		Timeout ServerTimeout RequestTimeout OperationTimeout OperationTimedOut temporarily_unavailable`},
	{suggests(kind.Outdated), `PreconditionFailed ConditionNotMet`},
	{decides(kind.NotFound), `NotFound ResourceNotFound`},
	{suggests(kind.Exists), `AlreadyExists ResourceAlreadyExists ResourceExists`},
	{suggests(kind.Denied), `Forbidden Unauthorized AccessDenied`},
	{decides(kind.Denied), `
		invalid_grant invalid_client unauthorized_client invalid_token ExpiredToken TokenExpired InvalidCredentials
		AuthenticationFailed interaction_required`},
	{suggests(kind.Quota), `QuotaExceeded LimitExceeded`},
	{suggests(kind.Invalid), `Invalid NotAcceptable BadRequest InvalidRequest InvalidParameter InvalidParameterValue InvalidInput UnprocessableEntity`},
	{decides(kind.Invalid), `MethodNotAllowed NotImplemented RequestEntityTooLarge PayloadTooLarge UnsupportedMediaType invalid_scope Protected`},
	{conflict(kind.Unknown), `Conflict ConflictError ResourceConflict Locked`},
	{conflict(kind.Invalid), `InvalidOperation OperationNotAllowed`},
	{envelope, `UnknownError OperationFailed`},
}

// commonStatuses follow RFC 9110 and RFC 6585. 520 to 524 come from Cloudflare's proxy, in front of any service.
var commonStatuses = map[int]Meaning{
	400: suggests(kind.Invalid), 405: suggests(kind.Invalid), 406: suggests(kind.Invalid), 411: suggests(kind.Invalid),
	413: suggests(kind.Invalid), 414: suggests(kind.Invalid), 415: suggests(kind.Invalid), 416: suggests(kind.Invalid),
	422: suggests(kind.Invalid), 428: suggests(kind.Invalid), 431: suggests(kind.Invalid), 501: suggests(kind.Invalid),
	505: suggests(kind.Invalid),
	401: suggests(kind.Denied), 403: suggests(kind.Denied), 407: suggests(kind.Denied),
	404: suggests(kind.NotFound),
	409: conflict(kind.Unknown),
	423: suggests(kind.Busy),
	412: suggests(kind.Outdated),
	429: {Kind: kind.Throttled, Open: OnThrottled | OnStatusAlone},
	500: {Kind: kind.Transient, Open: OnTransient | OnStatusAlone},
	507: suggests(kind.Quota),
	408: suggests(kind.Transient), 502: suggests(kind.Transient), 503: suggests(kind.Transient),
	504: suggests(kind.Transient), 520: suggests(kind.Transient), 521: suggests(kind.Transient), 522: suggests(kind.Transient),
	523: suggests(kind.Transient), 524: suggests(kind.Transient),
}
