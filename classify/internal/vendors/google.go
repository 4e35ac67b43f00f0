package vendors

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/cloudmut/cloudmut/classify/internal/facts"
	"github.com/cloudmut/cloudmut/classify/internal/fields"
	"github.com/cloudmut/cloudmut/classify/internal/kind"
	"github.com/cloudmut/cloudmut/classify/internal/words"
)

var google = Vendor{
	Name:  "Google",
	Types: []Type{byFields("Code Message Body Header Errors Details", readGoogle)},
	Formats: []Format{
		// googleapi: "Error 409: message, reason"
		{Role: Start, Pattern: `googleapi: (Error|got HTTP response code) (?P<status>\d{3})(: (?P<code>[A-Z]+(_[A-Z]+)+) -)?`},
		// gcloud
		{Role: Start, Pattern: `ERROR: \(gcloud\.[\w.-]+\)( (?P<code>[A-Z]+(_[A-Z]+)+):)?`},
		// How Google's providers word a failed operation.
		{Role: Start, Pattern: `Error code (\d+), message`, Read: func(m []string, f *facts.Failure) { f.AddCode(GRPCName(m[1])) }},
		// googleapi ends with the reason.
		{Role: Detail, Pattern: `\., (?P<code>[a-z][A-Za-z]{2,})\b`},
		{Role: Detail, Pattern: `, (?P<code>[a-z]+[A-Z][A-Za-z]+|forbidden|conflict|duplicate|aborted|invalid|required)($|[.;)\]"\\])`},
		{Role: Detail, Pattern: `, (?P<code>[a-z]+[A-Z][A-Za-z]+)\b`, Listed: true},
	},
	Signs:   []Sign{{Credentials: true, Patterns: []string{"oauth2 cannot fetch token", "compute : received", "metadata gce metadata"}}},
	Codes:   googleCodes,
	Phrases: googlePhrases,
}

func readGoogle(e fields.Value, f *facts.Failure) {
	f.AddStatus(e.Get("Code").Int())
	addHeader(f, e.Get("Header"))
	body := e.Get("Body").Text()
	f.AddMessage(cmp.Or(e.Get("Message").Text(), body))

	// The canonical code is in the body alone. Any reason says more, so it goes outside them.
	var parsed struct{ Error struct{ Status string } }
	if json.Unmarshal([]byte(words.Clip(body)), &parsed) == nil {
		f.AddCode(parsed.Error.Status)
	}
	for _, item := range e.Get("Errors").List() {
		f.AddCode(item.Get("Reason").Text())
		f.AddMessage(item.Get("Message").Text())
	}
	for _, detail := range e.Get("Details").List() {
		info := fields.As[map[string]any](detail)
		f.AddCode(fields.Of(info["reason"]).Text())
		f.AddDelay(facts.ParseDelay(fields.Of(info["retryDelay"]).Text(), time.Second))
	}
}

// googleCodes follow google/api/error_reason.proto, the Terraform Google provider, and Compute
// Engine's pages on bulk creation and resource availability. Of Compute Engine's error catalogue only
// the first seven reasons were read; its others are from bug reports or from memory. The canonical codes are gRPC's.
var googleCodes = []Codes{
	{decides(kind.Busy), `CLUSTER_ALREADY_HAS_OPERATION CONCURRENT_OPERATIONS_QUOTA_EXCEEDED`},
	{decides(kind.Throttled), `
		concurrentLimitExceeded RESOURCE_OPERATION_RATE_EXCEEDED servingLimitExceeded userRateLimitExceeded`},
	{suggests(kind.Transient), `backendError backendNotConnected jobBackendError jobInternalError`},
	{decides(kind.Propagating), `resourceInUseByAnotherResource`},
	{decides(kind.NotFound), `instanceDoesNotExist`},
	{suggests(kind.Exists), `duplicate instanceAlreadyExists`},
	{decides(kind.Exists), `IP_IN_USE_BY_ANOTHER_RESOURCE`},
	{decides(kind.Denied), `
		dailyLimitExceededUnreg ACCESS_TOKEN_EXPIRED ACCESS_TOKEN_SCOPE_INSUFFICIENT ACCESS_TOKEN_TYPE_UNSUPPORTED accountDisabled
		API_KEY_ANDROID_APP_BLOCKED API_KEY_HTTP_REFERRER_BLOCKED API_KEY_INVALID API_KEY_IOS_APP_BLOCKED API_KEY_IP_ADDRESS_BLOCKED
		API_KEY_SERVICE_BLOCKED authError CONSUMER_SUSPENDED CREDENTIALS_MISSING IAM_PERMISSION_DENIED insufficientPermissions
		PERMISSIONS_ERROR SECURITY_POLICY_VIOLATED USER_PROJECT_DENIED vpcServiceControls`},
	{decides(kind.Quota), `
		dailyLimitExceeded GCE_QUOTA_EXCEEDED GCE_STOCKOUT IP_SPACE_EXHAUSTED RESOURCE_QUOTA_EXCEEDED storageQuotaExceeded
		ZONE_RESOURCE_POOL_EXHAUSTED ZONE_RESOURCE_POOL_EXHAUSTED_WITH_DETAILS`},
	{decides(kind.Invalid), `
		accessNotConfigured BILLING_DISABLED billingNotEnabled CONSUMER_INVALID LOCATION_POLICY_VIOLATED
		LOCATION_TAX_POLICY_VIOLATED ORG_RESTRICTION_VIOLATION orgPolicyConstraintFailed parseError responseTooLarge
		retentionPolicyNotMet SERVICE_DISABLED`},
	// What is absent is where the request looks, or something that it refers to.
	{decides(kind.Invalid), `NETWORK_NOT_FOUND PROJECT_NOT_FOUND`},
	{local(decides(kind.Invalid)), `REGION_NOT_FOUND ZONE_NOT_FOUND`},
	// Cloud SQL gives it for a stopped instance and for a name that is held, and has operationInProgress for what passes.
	{local(conflict(kind.Invalid)), `invalidState`},
	{suggests(kind.Invalid), `invalidQuery invalidValue required`},
}

// googlePhrases follow the Terraform Google provider's retry predicates. The others are from bug reports or from memory.
var googlePhrases = []Phrases{
	{Kind: kind.Invalid, On: OnInvalid, Patterns: []string{"exist in the resource's hierarchy", "account <default> does not exist"}},
	{Kind: kind.Invalid, On: OverNotFound, Local: true, Patterns: []string{
		"resource <place> was not found", "requested project was not found", "was not found in location", "method not found",
	}},
	{Kind: kind.Invalid, On: OnDenied, Local: true, Patterns: []string{"project <any> has been deleted", "requires a quota project"}},
	{Kind: kind.Invalid, On: OnUnknown, Patterns: []string{"please create service networking connection"}},
	{Kind: kind.Propagating, On: OnVague | OnDenied, Patterns: []string{"permissions are propagated", "permissions ... to propagate"}},
	{Kind: kind.Quota, On: OnAny, Patterns: []string{"instance ... is currently unavailable in", "try a different zone", "your request in a different zone"}},
	{Kind: kind.Invalid, On: OnAny, Patterns: []string{
		"has not been used in project", "public access prevention", "cannot serve traffic", "container failed to start",
		"failed on loading user code", "belong to a permitted customer", "due to a health check failure", "build failed :",
	}},
	{Kind: kind.Exists, On: OnVague, Patterns: []string{"ip <name> is already being used"}},
	{Kind: kind.Busy, On: OnAny, Patterns: []string{
		"mutate calls cannot be queued", "not in ready state", "pending_generation", "try again once it is done", "try again once it's done",
	}},
	{Kind: kind.Quota, On: OverThrottled, Patterns: []string{"limit : 0", "limit is 0", "limit of 0"}},
	{Kind: kind.Throttled, On: OnAny, Patterns: []string{
		"limit <rate>", "per 100 seconds", "too many table|dataset update",
	}},
	{Kind: kind.Outdated, On: OnAny, Patterns: []string{
		"concurrent policy changes", "invalid fingerprint", "fingerprint either invalid",
	}},
	{Kind: kind.Propagating, On: OnVague | OnBusy, Patterns: []string{
		"identity pool|namespace does not exist", "service account ... does not exist", "invalid service account",
		"service agent ... does not exist",
	}},
	{Kind: kind.Propagating, On: OverNotFound | OnUnknown | OnTransient | OnDenied, Patterns: []string{
		"unable to retrieve p4sa", "while using the eventarc service agent", "dataset not initialized",
	}},
	{Kind: kind.NotFound, On: OnUnknown, Patterns: []string{
		"storage : object|bucket doesn't exist", "the resource <project> was not found", "requested entity was not found",
	}},
}
