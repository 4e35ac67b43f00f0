package classify

// googleCodes are the reasons of Google's APIs and the codes of Compute Engine's
// operations, judged as the Terraform Google provider's retry predicates judge
// them. The canonical codes are gRPC's.
var googleCodes = []codeGroup{
	{decides(Throttled), `
		userRateLimitExceeded servingLimitExceeded concurrentLimitExceeded RESOURCE_OPERATION_RATE_EXCEEDED`},
	{suggests(Transient), `backendError backendNotConnected jobBackendError jobInternalError`},
	{decides(Propagating), `resourceInUseByAnotherResource`},
	{decides(NotFound), `instanceDoesNotExist`},
	{suggests(Exists), `duplicate instanceAlreadyExists`},
	{decides(Denied), `
		IAM_PERMISSION_DENIED insufficientPermissions authError accountDisabled ACCESS_TOKEN_EXPIRED USER_PROJECT_DENIED
		ACCESS_TOKEN_SCOPE_INSUFFICIENT ACCESS_TOKEN_TYPE_UNSUPPORTED CREDENTIALS_MISSING API_KEY_INVALID CONSUMER_SUSPENDED
		SECURITY_POLICY_VIOLATED vpcServiceControls`},
	{decides(Quota), `
		dailyLimitExceeded ZONE_RESOURCE_POOL_EXHAUSTED ZONE_RESOURCE_POOL_EXHAUSTED_WITH_DETAILS
		IP_SPACE_EXHAUSTED GCE_STOCKOUT GCE_QUOTA_EXCEEDED storageQuotaExceeded`},
	{decides(Invalid), `
		SERVICE_DISABLED accessNotConfigured BILLING_DISABLED billingNotEnabled CONSUMER_INVALID LOCATION_POLICY_VIOLATED
		ORG_RESTRICTION_VIOLATION orgPolicyConstraintFailed retentionPolicyNotMet invalidQuery parseError responseTooLarge`},
	{suggests(Invalid), `required invalidValue`},
}
