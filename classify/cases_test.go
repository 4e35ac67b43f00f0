package classify_test

import (
	"fmt"
	"maps"
	"slices"
)

// The forms in which the SDKs word an error. The module in sdktest has the real ones.

func awsV2(operation string, status int, code, message string) string {
	return fmt.Sprintf("operation error Some Service: %s, https response error StatusCode: %d, RequestID: 7f3a-11, api error %s: %s", operation, status, code, message)
}

func awsV1(status int, code, message string) string {
	return fmt.Sprintf("%s: %s\n\tstatus code: %d, request id: 7f3a-11", code, message, status)
}

func azcoreText(status int, code, body string) string {
	const line = "--------------------------------------------------------------------------------"
	return fmt.Sprintf("PUT https://arm.example/subscriptions/1/things/NotFound\n%s\nRESPONSE %d: %[2]d\nERROR CODE: %s\n%[1]s\n%[4]s\n%[1]s\n", line, status, code, body)
}

func autorest(status int, code, message string) string {
	return fmt.Sprintf("things.Client#CreateOrUpdate: Failure sending request: StatusCode=%d -- Original Error: Code=%q Message=%q", status, code, message)
}

func azurePoll(code, message string) string {
	return fmt.Sprintf("polling failed: the Azure API returned the following error:\n\nStatus: %q\nCode: \"\"\nMessage: %q\nActivity Id: \"\"", code, message)
}

func google(status int, message, reason string) string {
	return fmt.Sprintf("googleapi: Error %d: %s, %s", status, message, reason)
}

func grpc(code, message string) string { return "rpc error: code = " + code + " desc = " + message }

func consul(status int, body string) string {
	return fmt.Sprintf("Unexpected response code: %d (%s)", status, body)
}

// textsByKind have the services' forms, codes and telling phrases, amid wording of our own.
var textsByKind = map[string][]string{
	"busy": {
		awsV2("ModifyWidget", 400, "InvalidWidgetState", "It is not currently in the available state"),
		awsV2("ModifyWidget", 400, "InvalidWidgetState", "That is not supported in its present state"),
		awsV2("ModifyWidget", 400, "InvalidWidgetState", "It is in the stopping state, and will be in the stopped state"),
		autorest(400, "ReferencedResourceNotProvisioned", "Subnet a is not in Succeeded state. It is in Updating state."),
		autorest(503, "ServerBusy", "It is busy with another operation."),
		autorest(429, "", "Another operation is in progress."),
		autorest(423, "", "The account is locked by another change."),
		google(409, "Such sync mutate calls cannot be queued", "aborted"),
		`creating a pod: Operation cannot be fulfilled on resourcequotas "a": the object has been modified`,
		"step 'a' ended in '" + grpc("FailedPrecondition", "Job a is currently creating a pool.") + "'",
		`Error: 500 can't lock file 'a'`,
		"fetching: 423 Locked",
		"scaleway-sdk-go: resource instance with ID a1 is in a transient state: configuring",
		awsV1(400, "ValidationException", "The report is currently being drawn"),
		awsV1(400, "WidgetLimitExceeded", "You have too many mutating objects"),
		autorest(409, "WidgetChangeNotAllowed", "We cannot do that at this time."),
		autorest(400, "WidgetInUpdatingState", "Hold on."),
		autorest(409, "Conflict", "That cannot be done, as its state is not Succeeded."),
		`Error from server (BadRequest): container "a" is waiting to start: ContainerCreating`,
		autorest(200, "ServiceIsInMaintenance", "[Conflict] Come back soon."),
		azcoreText(200, "ServiceIsInMaintenance", `{"status": "Failed"}`),
		azurePoll("AnotherOperationInProgress", "Wait your turn."),
		azcoreText(409, "Conflict", `{"error": {"code": "Conflict", "innererror": {"code": "ObjectIsBeingDeleted"}}}`),
		azcoreText(429, "RetryableError", `{"error": {"details": [{"code": "RetryableErrorDueToAnotherOperation"}]}}`),
		autorest(409, "OperationNotAllowed", "Pool 'a' is in 'Upgrading' state."),
		autorest(412, "PreconditionFailed", "A peer has the exclusive lock."),
		autorest(409, "Conflict", "Do try again later."),
		"unexpected status 409 (409 Conflict) with error: WidgetResizeInProgress: Hold on.",
		"unexpected status 409 (409 Conflict) with error: Conflict: No.: ObjectIsBeingDeleted",
		awsV2("ModifyDBInstance", 400, "InvalidDBInstanceState", "Not just now."),
		awsV1(400, "InvalidWidgetStateFault", "Not just now."),
		awsV1(400, "ValidationError", "arn:aws:cloudformation:r:1:stack/a is in UPDATE_IN_PROGRESS state"),
		awsV1(400, "LimitExceededException", "Only so many tables may be updated simultaneously"),
		"TransactionCanceledException: The reasons were [None, TransactionConflict]",
		google(400, "Network 'a' has to settle first", "resourceNotReady"),
		google(429, "Cluster \"a\" is at its concurrent operations quota.", "quotaExceeded"),
		awsV2("StartWidget", 409, "ConflictException", "It has a state of DEPLOYING"),
		grpc("Aborted", "the disk is attaching"),
		`object is being deleted: namespaces "a" already exists`,
	},
	"throttled": {
		awsV2("ListWidgets", 400, "TooManyRequestsException", "One is already in progress."),
		grpc("ResourceExhausted", "Quota exceeded for limit 'WidgetQps' of a"),
		autorest(429, "", "Ease off, and retry after 600 seconds."),
		autorest(200, "WidgetTooManyWriteRequests", "Ease off."),
		google(429, "The maximum number of write requests is reached.", "rateLimitExceeded"),
		awsV2("ListThings", 400, "Throttling", "Ease off."),
		awsV2("PutObject", 503, "SlowDown", "Ease off."),
		awsV1(503, "Client.RequestLimitExceeded", "Ease off."),
		awsV1(400, "LimitExceededException", "Rate exceeded on stream a"),
		"An error occurred (WidgetThrottledException) when calling the GetWidget operation: Ease off.",
		"Ease off. (Service: Widgets; Status Code: 400; Error Code: ThrottlingException; Request ID: 1)",
		"operation error EC2: DescribeVpcs, failed to get rate limit token, retry quota exceeded, 0 available, 5 requested",
		autorest(429, "OperationNotAllowed", "Ease off."),
		autorest(503, "ServerBusy", "Ease off."),
		google(403, "Quota exceeded for reads.", "rateLimitExceeded"),
		"googleapi: Error 429: Quota exceeded for limit 'Writes per minute' of a",
		"googleapi: Error 429: Quota exceeded. Retry after 20 seconds.",
		grpc("ResourceExhausted", "Quota exceeded for limit 'ReadsPerMinutePerProject' of a"),
		grpc("ResourceExhausted", "ease off"),
		grpc("Internal", "attaching: "+awsV2("AttachVolume", 503, "RequestLimitExceeded", "Ease off.")),
		consul(429, "ease off"),
		"etcdserver: too many requests",
	},
	"transient": {
		"invalid character 'S' looking for beginning of value",
		awsV2("TagResource", 400, "WAFTagOperationException", "Retry your request."),
		azurePoll("RetryableError", "Oops."),
		`Error from server (Forbidden): pods "a" is forbidden: not yet ready to handle request`,
		awsV2("ModifyVpcEndpoint", 503, "Unavailable", ""),
		awsV2("ModifyVpcEndpoint", 500, "InternalError", "Oops."),
		awsV2("PutThing", 500, "InternalError", "Oops.") + "\nfailed to get rate limit token, retry quota exceeded, 1 available",
		"Server.InternalError: Oops.",
		awsV1(400, "RequestTimeout", "You were idle."),
		"RequestError: send request failed\ncaused by: Post \"https://a.example/\": net/http: TLS handshake timeout",
		azurePoll("InternalServerError", "Oops."),
		"unexpected status 502 (502 Bad Gateway) with response: <html></html>",
		"GET https://a.example/b: 500 Oops",
		"fetching: 503 Service Unavailable",
		google(503, "Oops.", "backendError"),
		"waiting: Error code 13, message: Oops.",
		grpc("Unavailable", "etcdserver: leader changed"),
		grpc("DeadlineExceeded", "context deadline exceeded"),
		grpc("Internal", "looking up a key: "+grpc("NotFound", "none")),
		consul(500, "No cluster leader"),
		consul(500, "rpc error getting client: dial tcp 192.0.2.1:8300: connect: permission denied"),
		consul(500, "rpc error making call: EOF"),
		"etcdserver: request timed out",
		`Get "https://a.example/": context deadline exceeded (Client.Timeout exceeded while awaiting headers)`,
		"dial tcp 192.0.2.1:443: connect: connection refused",
		"CheckBucketExists: read tcp 192.0.2.2:1->192.0.2.1:443: read: connection reset by peer",
	},
	"propagating": {
		autorest(404, "NotFound", "Namespace a is not active, its current state is Created."),
		awsV2("PutWidget", 400, "ResourceNotFoundException", "Widget a is being created"),
		google(404, "dataset not initialized", "notFound"),
		awsV2("CreateWidget", 400, "ValidationException", "That has not yet propagated"),
		awsV2("CreateWidget", 400, "ValidationException", "Nonexistent role given"),
		awsV2("PutPolicy", 400, "MalformedPolicyDocumentException", "It has an unsupported principal"),
		awsV2("CreateWidget", 400, "InvalidInputException", "The widget service is not authorized to read that bucket"),
		awsV2("DeleteWidget", 400, "InvalidWidgetState", "Delete the replicas before deleting it"),
		`pods "a" is forbidden: error looking up service account b/c: serviceaccount "c" not found`,
		`Status=400 Details=[{"odata.error":{"message":{"lang":"en","value":"That does not reference a valid application."}}}]`,
		awsV1(400, "InvalidWidgetConfig", "Config.FleetRole does not have permission for that"),
		awsV1(400, "InvalidParameter", "Routes must be removed before deleting it"),
		awsV1(400, "ValidationException", "Your role has to allow the scheduler to assume it"),
		awsV1(400, "IncorrectState", "The gateway is in use"),
		awsV1(400, "InvalidParameterValue", "The key is attached to a widget"),
		autorest(409, "Conflict", "The plan cannot be deleted because it has two sites."),
		awsV2("DeleteVpc", 400, "DependencyViolation", "Something is left."),
		awsV2("CreateFunction", 400, "InvalidParameterValueException", "That role cannot be assumed just yet."),
		awsV1(400, "MalformedPolicyDocument", "Invalid principal in this document"),
		awsV1(400, "InvalidInputException", "The builder is not authorized to perform: sts:AssumeRole here"),
		awsV1(400, "WidgetGroupInUse", "Something is left."),
		awsV1(409, "ResourceInUseException", "It has two groups attached"),
		autorest(400, "PrincipalNotFound", "No such one."),
		"backing off, HTTP response=400, err=" + autorest(400, "InUseSubnetCannotBeDeleted", "Something is left."),
		google(400, "Service account a@b.example does not exist.", "badRequest"),
	},
	"outdated": {
		awsV2("ModifyManagedPrefixList", 400, "PrefixListVersionMismatch", "No."),
		`updating the quota: Operation cannot be fulfilled on resourcequotas "a": the object has been modified`,
		awsV2("PutItem", 400, "ConditionalCheckFailedException", "No."),
		`Status code 412, "<Error><Code>ConditionNotMet</Code><Message>No.</Message></Error>"`,
		google(409, "Someone was quicker.", "aborted"),
		`Operation cannot be fulfilled on pods "a": someone was quicker`,
		consul(409, `{"Errors":[{"What":"key \"a\": index is stale"}]}`),
	},
	"notfound": {
		awsV2("GetWidget", 404, "ResourceNotFoundException", "Widget a is in the deleted state"),
		"404 {message: 404 Widget Not Found}",
		"reading a: 404-NotAuthorizedOrNotFound, None.",
		autorest(404, "WidgetNetworkNotFound", "None."),
		awsV1(400, "WidgetNetworkNotFound", "None."),
		awsV2("DescribeVpcs", 400, "InvalidVpcID.NotFound", "None."),
		"operation error S3: GetObject, https response error StatusCode: 404, RequestID: 1A, HostID: b/c=, NoSuchKey: ",
		awsV2("DescribeWidgets", 400, "InvalidParameterValue", "Widget a does not exist"),
		awsV1(400, "ValidationError", "Stack a does not exist"),
		"An error occurred (404) when calling the HeadObject operation: None",
		"reading a: NoSuchBucket",
		autorest(404, "ResourceGroupNotFound", "None."),
		`{"code":"DeploymentFailed","details":[{"code":"WidgetNotFound"}]}`,
		"unexpected status 404 (404 Not Found) received with no body",
		"(ResourceNotFound) None.",
		google(404, "None", "notFound"),
		grpc("NotFound", "none"),
		`deployments.apps "a" not found`,
		`Error from server (NotFound): none`,
		consul(500, `Unknown service "a"`),
	},
	"exists": {
		"Error: 500 widget 7: its file already exists",
		awsV2("CreateTable", 400, "ResourceInUseException", "Attempt to change a resource which is still in use: Table already exists"),
		autorest(409, "ConflictError", "One of that name exists in a deleted state."),
		awsV2("CreateRole", 409, "EntityAlreadyExists", "Taken."),
		awsV1(400, "ResourceInUseException", "Table a already exists"),
		awsV1(400, "DuplicateWidgetName", "Taken."),
		"unexpected status 409 (409 Conflict) with error: RoleAssignmentExists",
		google(409, "Taken", "duplicate"),
		"Error: 6 ALREADY_EXISTS: Taken.",
		consul(500, `Invalid Policy: "a" already exists`),
		`secrets "a" already exists`,
	},
	"denied": {
		"The security token that you sent is invalid.",
		"You are not allowed to do that",
		awsV2("CreateWidget", 400, "ClientException", "User: arn:aws:iam::1:user/a is not authorized to do that"),
		awsV2("CreateWidget", 400, "ValidationError", "You are not authorized to use that template"),
		awsV1(400, "InvalidParameter", "Caller admin-role does not have permission for that"),
		awsV2("RunInstances", 403, "UnauthorizedOperation", "No."),
		"WebIdentityErr: no session\ncaused by: " + awsV1(403, "AccessDenied", "No."),
		awsV1(400, "AccessDeniedException", "The key said no (Error Code: NotFoundException)"),
		"operation error S3: GetObject, get identity: failed to refresh cached credentials, operation error ec2imds: GetMetadata, http response error StatusCode: 404, none",
		"Failed to refresh the Token for a request: StatusCode=404 -- Original Error: adal: Refresh request failed.",
		`Get "https://a.example/": oauth2: "invalid_grant" "No."`,
		autorest(403, "AuthorizationFailed", "No, or the scope does not exist."),
		google(403, "No (or it may not exist).", "forbidden"),
		consul(403, "ACL not found"),
		consul(500, "rpc error making call: Permission denied"),
		"sign in first (Unauthorized)",
		`pods is forbidden: not for you`,
	},
	"quota": {
		awsV1(400, "VolumeModificationRateExceeded", "No."),
		awsV1(400, "WidgetRateExceeded", "Wait at least 6 hours."),
		awsV1(400, "Throttling", "You are past your daily sending quota."),
		autorest(429, "", "Ease off, and retry after 86400 seconds."),
		autorest(400, "WidgetCreationNotAllowed", "Not here, for capacity reasons."),
		"no room (resource_unavailable, 123456789abcdef)",
		google(429, "The maximum number of robots is reached.", "rateLimitExceeded"),
		google(403, "You are past the limit 'Jobs per day'.", "rateLimitExceeded"),
		awsV2("RunInstances", 500, "InsufficientInstanceCapacity", "None left."),
		awsV1(409, "LimitExceeded", "No more."),
		awsV1(400, "TooManyWidgets", "No more."),
		autorest(409, "OperationNotAllowed", "That is exceeding your cores quota."),
		`{"code":"InvalidTemplateDeployment","details":[{"code":"SkuNotAvailable"}]}`,
		"googleapi: Error 429: Quota exceeded for limit 'Jobs per day' of a",
		"Quota 'CPUS' exceeded.",
		grpc("ResourceExhausted", "the pool has reached its maximum"),
		`Error from server (Forbidden): pods "a" is forbidden: exceeded quota: team`,
	},
	"invalid": {
		awsV1(400, "IncorrectState", "Volume 'v' is in the 'available' state."),
		awsV1(400, "IncorrectState", "Volume 'v'is in the 'available' state."),
		awsV1(400, "IncorrectState", "Attachment a is in invalid state: pendingAcceptance"),
		awsV1(400, "InvalidWidgetState", "Backups are not supported on a copy"),
		awsV1(400, "InvalidParameter", "That subscription is pending confirmation"),
		awsV1(400, "InvalidParameterValue", "Age and count cannot be set simultaneously"),
		autorest(400, "ReferencedResourceNotProvisioned", "Cannot proceed with operation because subnet a is not in Succeeded state. It is in Failed state."),
		autorest(409, "WidgetNotReady", "It is in state 'Failed'. Try again later."),
		autorest(404, "NotFound", "Namespace a is not active, its current state is Disabled."),
		autorest(423, "", "It was locked by an administrator."),
		"scaleway-sdk-go: resource instance with ID a1 is in a transient state: disk_full",
		`secrets "a" is forbidden: unable to create new content in namespace b because it is being terminated`,
		"Error from server (BadRequest): invalid character 'x' looking for beginning of value",
		"Error [ValidationError]: No.",
		awsV1(400, "InvalidParameter", "Addresses must be removed before subnets may change"),
		autorest(400, "WidgetNetworkNotFound", "None."),
		azcoreText(400, "WidgetNetworkNotFound", "{}"),
		"unexpected status 400 (400 Bad Request) with error: WidgetNetworkNotFound: None.",
		autorest(400, "WidgetChangeNotAllowed", "We cannot do that at this time."),
		awsV1(400, "InvalidParameterValue", "The key that is attached to it is too short"),
		awsV1(400, "InvalidParameterValue", "It is in the failed state, and must be available"),
		awsV1(400, "StageNotRetryableException", "No."),
		"Client.InternalError: Client error on launch",
		awsV2("CreateWidget", 400, "InvalidParameterValue", "The timeout may not be 503."),
		awsV2("CreateWidget", 400, "ValidationException", "Subnet a does not exist"),
		awsV2("UpdateWidget", 400, "ValidationException", "No update is in progress"),
		awsV2("StartWidget", 400, "InvalidWidgetState", "It is in the stopped state"),
		awsV2("DeleteBucket", 409, "BucketNotEmpty", "Empty it."),
		awsV2("CreateWidget", 501, "InternalFailure", "Never here."),
		awsV1(404, "UnknownOperationException", ""),
		autorest(409, "ScopeLocked", "Lift the lock and try again later."),
		autorest(409, "ServerUnavailableForOperation", "It is currently in state 'Stopped'."),
		autorest(403, "RequestDisallowedByPolicy", "No."),
		google(412, "That violates constraint a.", "conditionNotMet"),
		grpc("ResourceExhausted", "grpc: received message larger than max (5 vs. 4)"),
		grpc("Unavailable", `connection error: desc = "transport: x509: certificate has expired"`),
		consul(500, "Must provide a node"),
		"URL: PUT https://a.example/v1/b\nCode: 500. Errors:\n\n* unsupported key type",
		`StatefulSet "a" is invalid: spec: Forbidden: that may not change`,
		"dial tcp: lookup a.example: no such host",
	},
	"unknown": {
		"invalid character '<' looking for beginning of value",
		"cannot parse rule 404-Page, which is ours",
		"cannot parse rule 404-PageNotFound, which is ours",
		"bad rule: 404-Page, which is ours",
		"Error: 500 widget 7 does not exist",
		"",
		"boom",
		"not found",
		"open a.json: no such file or directory",
		`exec: "az": executable file not found in $PATH`,
		`profile "a" not found`,
		"exit status 404",
		"took 503 ms",
		"checking whether it already exists: boom",
		"timeout while waiting for state to become 'ready' (last state: 'updating')",
		"context deadline exceeded: last error: " + awsV1(404, "NoSuchEntity", "None."),
		"unexpected status 404 (404 Not Found) with response: 404 page not found",
		awsV2("CreateWidget", 409, "ConflictException", "No."),
		azcoreText(200, "VMExtensionProvisioningError", `{"error": {"message": "The script got 404 Not Found from a server"}}`),
		grpc("Unknown", "boom"),
		autorest(200, "ResourceDeploymentFailure", "It ended in provisioning state 'Failed'."),
		"ResourceNotReady: exceeded wait attempts",
		"timed out waiting for a widget",
	},
}

func builtInCases() (cases []labelled) {
	for _, kind := range slices.Sorted(maps.Keys(textsByKind)) {
		for _, text := range textsByKind[kind] {
			cases = append(cases, labelled{Kind: kind, Text: text})
		}
	}
	return cases
}
