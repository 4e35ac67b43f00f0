package classify

// servicePhrases judge a message whose code and status leave room. The first that
// matches, and counts on that ground, wins. Those that pass with time follow what
// the Terraform providers for AWS, Azure and Google retry on.
var servicePhrases = []phraseGroup{
	// Refusals that hide behind any code.
	{kind: Invalid, on: onAny, patterns: []string{
		"larger than max", "request|message|payload|entity|body is too large", "request|message|payload|entity|body too large",
		"<name> is invalid :", "denied the request", "violates constraint|podsecurity", "constraint ... violated",
		"disallowed by policy", "org|organization policy", "public access prevention", "management lock",
		"deletion|delete|termination protection", "has not been used in project", "api ... not enabled",
		"billing ... disabled", "billing must be enabled", "requires billing", "no updates are to be performed",
		"usage per container|pod", "deletion_protection", "maximum length|size", "maximum allowed length|size",
		"failed quota", "only dynamically provisioned", "unable to validate against any",
		"client error on launch", "acl support disabled", "acls are disabled", "cannot serve traffic", "container failed to start",
		"service|api is|was disabled", "not registered to use", "retention policy|period ... prevents", "legal hold", "metadata.annotations : too long",
	}},
	// What is absent is a route or a local file, and not the resource.
	{kind: Unknown, on: onNotFound | onValidation | onNothing, patterns: []string{
		"page not found", "doctype html", "requested url", "no such file", "executable file not found",
		"no http resource was found", "unsupported path", "no handler for route",
	}},
	// A waiter gave up, which says nothing of the resource.
	{kind: Unknown, on: onBusy | onNothing, patterns: []string{
		"failed waiting for successful resource state", "exceeded wait attempts", "exceeded max wait time", "timed out waiting|after|while",
	}},
	// Limits: by the day, on what runs at once, and by the minute.
	{kind: Quota, on: onQuota | onThrottled | onDenied | onRate, patterns: []string{"per day", "daily limit|quota"}},
	{kind: Busy, on: onQuota | onThrottled, patterns: []string{
		"concurrent operations|modifications|updates|changes|deployments", "mutating objects", "simultaneously", "simultaneous operations",
	}},
	{kind: Throttled, on: onAny, patterns: []string{
		"rate exceeded|limited|limiting", "rate limit|limits ... exceeded|reached|hit", "rate-limited",
		"exceeded|exceeds|reached|hit ... rate limit|limits", "too many requests|calls", "request rate", "request limit exceeded",
		"is|was|are|were|been|being|got|request|requests throttled", "throttled by|due|for", "due to throttling",
		"throttling limit|error", "slow down", "too frequently|quickly|fast", "limit <rate>", "per 100 seconds",
		"rate of ... exceeds|exceeded", "too many ... in a short", "too many table|dataset update",
		"too many concurrent requests|connections|calls", "too many ... requests", "too often", "too many concurrent attempts", "multiple times within", "disruption budget", "throttlingexception|requestlimitexceeded",
	}},
	{kind: Throttled, on: onQuota | onThrottled | onDenied, patterns: []string{
		"per minute|second|hour", "per-minute|per-second", "rate limit|limits|limiter", "number of requests|calls",
	}},
	{kind: Throttled, on: onNothing | onCatchAll, patterns: []string{
		"retry quota exceeded", "rate limit|limiter", "quota|limit ... per minute|second", "client-side throttling",
	}},
	{kind: Throttled, on: onThrottled | onRate, patterns: []string{
		"number of ... requests|calls|operations|attempts|retries|connections|concurrent", "per minute|second|hour",
	}},
	{kind: Quota, on: onThrottled | onRate, patterns: []string{"maximum number of ... reached"}},
	// A lost optimistic write.
	{kind: Outdated, on: onAny, patterns: []string{
		"object has been modified", "operation cannot be fulfilled on", "too old resource version", "resource version ... too old",
		"fingerprint|etag|etags ... mismatch|stale|outdated", "fingerprint|etag ... does|did not match", "invalid fingerprint",
		"fingerprint either invalid", "revision ... does|did not match", "version conflict", "concurrent policy changes",
		"index is stale", "cas failed|mismatch", "check-and-set ... did not match", "revision has been compacted",
		"conditional request failed", "underlying data changed", "modified|changed|updated since",
		"optimistic lock|locking|concurrency", "modify index ... does|did not match", "stale etag|fingerprint|revision|index",
		"resourceversion ... mismatch|stale", "uid in precondition", "modified|changed|updated by another|someone user|client|else",
		"lock token ... stale|expired", "change token ... already",
	}},
	// The name is taken by something that is on its way out.
	{kind: Busy, on: onExists | onAny, patterns: []string{
		"is|are being deleted|terminated", "table|index|stream is being created|updated", "is currently|still being deleted", "operation with ... already exists",
	}},
	{kind: Exists, on: onConflict, patterns: []string{"exist|exists in ... deleted state", "deleted but recoverable"}},
	// An identity that is too new to be seen everywhere.
	{kind: Propagating, on: onVague | onBusy, patterns: []string{
		"cannot|can't be assumed", "could not be assumed", "unable|failed to assume", "not|no ... to assume",
		"cannot|can't assume", "could not assume", "error ... assuming", "assume role permissions", "not assumable", "not authorized to perform sts assumerole", "ensure|sure|verify|check ... role can|has|exists",
		"role arn must be set",
		"invalid iam instance profile", "invalid iaminstanceprofile|instanceprofile", "no associated iam roles",
		"invalid principal|principals", "profile does not exist", "not existing role", "not a valid role",
		"role ... does|did not have ... permission|permissions|access", "role ... doesn't have", "role ... is not authorized",
		"role arn ... is invalid", "role arn ... does not exist", "role ... is invalid or", "include the required permissions", "trust policy|relationship",
		"not|yet propagated", "propagation delay", "replication delay", "not found in aad|azure|entra|directory",
		"does not exist in the directory", "identity pool|namespace does not exist", "service account ... does not exist",
		"principal ... not found", "does not reference a valid application", "could not deliver test message",
		"verify that the iam role", "sufficient privileges", "unable to validate the following destination",
		"does not have an associated load balancer", "check the role provided", "key is invalid for creategrant",
		"access test failed", "enable a service-linked role", "could not execute the lambda function",
		"allow|allows|allowed|permit|permission|permissions ... to assume", "allowed to use the passed role", "role must authorize|delegate|allow|trust",
		"role's policy|trustpolicy", "principalnotfound", "role ... proper|necessary|required|sufficient permissions", "role ... has permissions", "role is configured correctly",
		"cannot|can't|couldn't|unable ... access|fetch ... role", "validate ... permission|permissions", "error in role params", "does not provide invoke permissions",
		"could not successfully write", "insufficient lake formation", "must be authorised|authorized to describe", "s3 write failed",
		"<role> does not have permission|permissions", "<role> is not authorized", "could not write to bucket",
		"bucket cannot be downloaded", "invalid repository policy provided", "authorize instance profile", "role ... could not be found",
		"role ... does not exist", "role ... cannot be found", "trusted entity", "instance profile ... not found", "eventual consistency", "eventually consistent",
		"has|have not propagated|replicated", "not yet replicated|visible", "verification token could not be found", "managed identity ... not found",
		"cannot|can't|unable ... find ... principal", "identity ... not found in", "invalid service account", "service agent ... does not exist",
	}},
	{kind: Propagating, on: onNotFound | onTransient | onDenied, patterns: []string{
		"unable to retrieve p4sa", "serviceaccount <name> not found", "while using the eventarc service agent",
		"principal ... is authorized to assume", "authorize instance profile", "dataset not initialized", "error looking up service account",
	}},
	// A dependant that is still attached.
	{kind: Propagating, on: onVague | onBusy, patterns: []string{
		"has|have ... dependent|dependencies|dependents", "still in use|attached|associated|referenced", "in use by",
		"is|are currently in use", "being used by", "is|are used|referenced by", "is attached to", "since it has targets",
		"mapped public address", "still has|have|contains|using|attached|allocated", "has non-deleted", "has|have ... attached|associated|linked",
		"pointing to", "because|since it is still", "already owned by vm", "must be ... deleted|removed|detached|disassociated first", "is a replicated function", "before nested resources",
		"is|are referenced|used in", "must|should be deleted|removed|detached|disassociated ... before deletion|deleting|removing|you",
		"should be deleted|removed|detached|disassociated first", "cannot|can't be deleted ... attached|associated",
		"cannot|can't be deleted|removed until",
		"due to existing", "still ... attached|associated|assigned|mapped", "there are still", "has|have ... child|children|replicas|attachments|associations",
		"delete|remove|detach|disassociate ... first before", "being used|referenced", "currently attached|associated|referenced|used",
		"has|have|contains active|existing|registered ... instances|services|tasks|targets|members|connections|endpoints|resources",
		"deleted because|as|since ... has", "depend|depends on it", "accessed by other users", "still members",
		"while deployments are active", "snapshotpolicy is used", "there are pending vpns",
	}},
	{kind: Propagating, on: onBusy, patterns: []string{"is|are in use"}},
	// A state that does not pass by itself.
	{kind: Invalid, on: onBusy | onConflict | onPropagating, patterns: []string{
		"in <halted> state|status", "in a|the|state|status <halted>", "state|status is <halted>", "is|been|currently <halted>",
		"is not empty", "only member", "serving as primary", "must be stopped|deallocated|disabled|detached", "is persistent|permanent",
		"is not running", "is currently not running", "part of a global cluster", "without a primary", "not replicating", "was|been|already deleted|terminated",
		"only ... when ... stopped|deallocated", "is pending deletion", "doesn't|not have ... enabled",
		"state|status : <halted>", "state|status of <halted>",
	}},
	{kind: Busy, on: onAny, patterns: []string{
		"is|are|already|currently|still in progress", "is|are|already|currently|still in-progress|ongoing|underway",
		"operation|operations|update|updates|change|changes|request|deployment|modification|upgrade|task|job ... in progress",
		"in-progress|ongoing|conflicting|incompatible ... operation|operations|update|request|upgrade",
		"in progress ... operation|operations|update", "another|other operation|operations",
		"another ... operation|update|request|deployment|process|transaction ... running|pending|active|processed|performed|modifying",
		"by|with|to another process|request|transaction", "pending operation|operations|changes|modifications|update|request",
		"concurrent|simultaneous ... modification|modifications|update|updates|operation|operations|edits|changes|write|writes|access|mutation",
		"modified|updated|changed concurrently", "created|updated|deleted|modified|indexes|tables|operations ... simultaneously",
		"state : <moving>", "pending instance", "being upgrading|created|updated|modified|deleted|provisioned|upgraded|processed|enabled|disabled|detached|attached|restored|moved|resized|configured",
		"currently|still <moving>", "currently|still provisioning", "in <moving> state|status", "in a|an|the <moving> state|status", "state|status is|of <moving>",
		"in state|status <moving>", "provisioning state <moving>", "its <moving> state|status", "while in provisioning state",
		"state|status of <ing>", "in <ing> state|status", "must finish|complete", "locked by",
		"state is not terminal", "exclusive lock|access", "is|are|currently busy", "currently locked", "too much contention",
		"cross-transaction contention", "unable to queue the operation", "in|under|undergoing maintenance",
		"acquiring the state lock", "lock ... already held", "existing lock", "previous ... not ... finished|completed|complete",
		"cannot proceed with operation because", "update|delete|modify in-progress", "provisioning in transition",
		"being optimized|activated|deactivated|recovered|purged|migrated|rebooted|scaled|backed|tested|applied",
		"an operation ... running|pending", "operation|update|deployment|upgrade is|already running|pending|active", "in the process of", "in process of", "is in transition",
		"waiting to start : containercreating|podinitializing", "conflicting concurrent", "concurrency conflict|issue|violation", "currently|still being <any>", "currently undergoing|onboarding|offboarding",
		"another|previous|earlier ... has not finished|completed", "could not acquire ... lock", "failed|unable to acquire ... lock|lease", "lock is held",
	}},
	{kind: Exists, on: onVague | onBusy | onPropagating | onOutdated, patterns: []string{
		"already exist|exists", "already taken|registered|own|owned", "name|address|domain|alias|port|path ... already in use",
		"name ... already used", "already been taken", "already scheduled for deletion", "name ... is not available",
		"with the same name", "deleted but recoverable", "already associated|attached|assigned", "already a member",
		"was not idempotent", "already linked|peered|subscribed|present|defined|created|enabled|allocated|configured|claimed", "already has|have a|an",
		"already been created|registered|associated|added|used", "existing ... with ... same", "name ... is unavailable|taken", "has been taken", "can't|cannot be reused", "soft deleted|delete state", "soft-deleted state",
		"duplicate name|entry|resource|record", "cannot re-use a name",
	}},
	{kind: Quota, on: onAny, patterns: []string{
		"quota|quotas ... exceeded|reached|exhausted|insufficient",
		"exceed|exceeds|exceeded|exceeding|reached|insufficient|additional|over ... quota|quotas", "quota limit|increase",
		"out of quota|capacity|stock", "not have enough|sufficient ... resources|capacity|quota", "insufficient ... capacity",
		"no ... capacity available", "capacity is not available", "capacity issue|issues|constraints|restrictions", "high demand",
		"space exceeded|exhausted", "no space left", "not enough ... addresses|ips|capacity|quota|resources",
		"not enough ip|free|available", "insufficient ... addresses|ips|cores|vcpu", "no ... addresses available|left", "stockout", "sold out",
		"find free blocks", "available in ... at this moment",
	}},
	{kind: Quota, on: onVague | onDenied | onExhausted, patterns: []string{
		"maximum|max number of", "maximum ... has|have been reached", "reached|exceeded|exceed ... maximum|limit",
		"limit ... reached|exceeded", "maximum policy size", "cannot have|create more than", "limit increase",
		"request ... increase", "only have|create ... per account|region|subscription|project",
	}},
	{kind: Denied, on: onVague | onTransient, patterns: []string{
		"permission|access denied", "access is|was denied", "not authorized|authorised", "is forbidden", "acl not found",
		"does|do not have ... permission|permissions|authorization|access", "insufficient privileges|permission|permissions",
		"must be logged in", "provide credentials", "invalid|bad|expired credentials", "authentication failed|required|error",
		"token|credentials|session ... expired", "invalid auth|client|access token|secret", "missing client token",
		"no valid credential|providers", "not find default credentials", "unable to locate credentials", "user name is empty",
		"lacks|missing permission|permissions", "explicit deny", "must be ... admin|administrator|owner", "permission <name> denied", "required <name> permission",
		"token ... revoked", "anonymous token lacks",
	}},
	// Kubernetes' admission plug-ins refuse with Forbidden until they have started.
	{kind: Transient, on: onDenied, patterns: []string{"not yet ready to handle request", "caches not synchronized", "status unknown for quota"}},
	{kind: Transient, on: onVague | onOutdated | onThrottled, patterns: []string{
		"serviceunavailable|internalservererror|badgateway|gatewaytimeout from", "leader not found", "no agent available", "no servers|healthy|backends available|upstream",
		"temporary error|failure|problem|issue", "internal execution error", "experiencing ... issues|problems", "upstream connect error", "apiserver is shutting down",
		"no cluster leader", "no leader", "leader changed", "leadership lost|transfer", "not the leader", "not leader",
		"no known ... servers", "no path to datacenter|region", "not ready for consistent reads", "raft ... timeout|shutdown",
		"timed out enqueuing", "etcdserver ... timed out", "unhealthy cluster", "vault is sealed", "local node not active",
		"an|unexpected|encountered internal error", "internal server|service error", "internal error occurred|has",
		"temporarily unavailable", "service unavailable", "service is unavailable", "service is currently unavailable",
		"unable to handle the request", "unable to return a response in the time", "transient error|failure|issue",
		"retryable error", "error on the server", "did not complete within", "no endpoints available", "server is shutting down",
		"failed calling webhook", "operation against ... could not be completed at this time",
	}},
}
