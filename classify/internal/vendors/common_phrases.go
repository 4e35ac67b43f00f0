package vendors

import (
	"github.com/cloudmut/cloudmut/classify/internal/kind"
)

// commonPhrases judge a message whose code and status leave room. They follow no list. Those that pass with time
// are from what the Terraform providers for AWS, Azure and Google retry on, and the rest from bug reports or from memory.
var commonPhrases = []Phrases{
	// Refusals that hide behind any code.
	{Kind: kind.Invalid, On: OnAny, Patterns: []string{
		"request|message|payload|entity|body is too large", "request|message|payload|entity|body too large",
		"violates constraint|podsecurity", "constraint ... violated",
		"disallowed by policy", "org|organization policy",
		"deletion|delete|termination protection", "api ... not enabled",
		"billing ... disabled", "billing must be enabled", "requires billing",
		"deletion_protection", "maximum length|size", "maximum allowed length|size",
		"service|api is|was disabled", "retention policy|period ... prevents", "legal|temporary|event-based hold",
		"can only be provided|specified|set when",
	}},
	{Kind: kind.Invalid, On: OnInvalid, Patterns: []string{"must be at least|most", "must be between|positive"}},
	// What is absent is a route or a local file, and not the resource.
	{Kind: kind.Unknown, On: OnNotFound | OnValidation | OnUnknown, Patterns: []string{
		"page not found", "doctype html", "requested url", "no such file", "executable file not found",
		"no http resource was found", "unsupported path", "no handler for route",
	}},
	// A waiter gave up, which says nothing of the resource, nor of the change that it waited for.
	{Kind: kind.Unknown, On: OnBusy | OnUnknown, Ambiguous: true, Patterns: []string{
		"timed out waiting|after|while", "timed out ... waiting", "timeout|timed-out waiting", "timeout ... while waiting", "gave|giving up waiting",
		"waiting for ... timed out", "timeout reached|expired", "find resource <any> retries", "in the allotted time",
	}},
	// The caller's own context ended, or would have, whatever was wrapped around that.
	{Kind: kind.Unknown, On: OnUnknown, Patterns: []string{"would exceed context deadline"}},
	{Kind: kind.Unknown, On: OnAny, Ambiguous: true, Patterns: []string{"context has been cancelled", "request context canceled"}},
	{Kind: kind.Unknown, On: OnCatchAll, Ambiguous: true, Patterns: []string{
		"timed out waiting for the condition", "timeout while waiting for state",
	}},
	// The answer could not be read. Plain words in place of JSON come from a proxy while the service is down.
	// HTML may as well be a sign-in page or a wrong address.
	{Kind: kind.Transient, On: OnUnknown, Patterns: []string{"invalid character <page> looking for beginning of value"}},
	{Kind: kind.Unknown, On: OnUnknown, Ambiguous: true, Patterns: []string{
		"invalid character ... looking for", "invalid character <any> after|in", "unexpected end of json", "json : cannot unmarshal", "xml syntax error",
		"deserialization failed", "decode|decoding|unmarshal|unmarshaling|unmarshalling|parse|parsing response",
		"decode|decoding|unmarshal|unmarshaling|unmarshalling|parse|parsing the|json|api|http response",
	}},
	// Limits: by the day, on what runs at once, and by the minute.
	{Kind: kind.Quota, On: OnQuota | OnThrottled | OnDenied | OnRate, Patterns: []string{"per day", "daily limit|quota"}},
	{Kind: kind.Busy, On: OnQuota | OnThrottled, Patterns: []string{
		"concurrent operations|modifications|updates|changes|deployments", "simultaneously", "simultaneous operations",
		"already has an active deployment|operation",
	}},
	{Kind: kind.Throttled, On: OnAny, Patterns: []string{
		"rate exceeded|limited|limiting", "rate limit|limits ... exceeded|reached|hit", "rate-limited",
		"exceeded|exceeds|reached|hit ... rate limit|limits", "too many requests|calls", "request rate", "request limit exceeded",
		"is|was|are|were|been|being|got|request|requests throttled", "throttled by|due|for", "due to throttling",
		"throttling limit|error", "slow down", "too frequently|quickly|fast",
		"rate of ... exceeds|exceeded", "rate of ... requests ... too high", "too many ... in a short",
		"too many concurrent requests|connections|calls", "too many <any> requests", "too many <any> <any> requests", "too often", "too many concurrent attempts", "multiple times within",
	}},
	{Kind: kind.Throttled, On: OnQuota | OnThrottled | OnDenied, Patterns: []string{
		"per minute|second|hour", "per-minute|per-second", "rate limit|limits|limiter", "number of requests|calls", "attempt limit exceeded",
	}},
	{Kind: kind.Throttled, On: OnUnknown | OnCatchAll, Patterns: []string{
		"retry quota exceeded", "rate limit|limiter", "quota|limit ... per minute|second", "client-side throttling", "limit ... for time interval",
	}},
	{Kind: kind.Throttled, On: OnThrottled | OnRate, Patterns: []string{
		"number of ... requests|calls|operations|attempts|retries|connections|concurrent", "per minute|second|hour",
	}},
	{Kind: kind.Quota, On: OnThrottled | OnRate, Patterns: []string{"maximum number of ... reached", "insufficient ... quota"}},
	// A lost optimistic write.
	{Kind: kind.Outdated, On: OnAny, Patterns: []string{
		"fingerprint|etag|etags ... mismatch|stale|outdated", "fingerprint|etag ... does|did not match",
		"revision ... does|did not match", "version conflict",
		"cas failed|mismatch", "check-and-set ... did not match", "revision has been compacted",
		"conditional request failed", "underlying data changed", "modified|changed|updated since",
		"optimistic lock|locking|concurrency", "stale etag|fingerprint|revision|index", "edited|modified during the operation",
		"modified|changed|updated by another|someone user|client|else",
	}},
	// The name is taken by something that is on its way out.
	{Kind: kind.Busy, On: OnExists | OnAny, Patterns: []string{
		"is|are being deleted|terminated", "table|index|stream is being created|updated", "is currently|still being deleted", "operation with ... already exists",
		"and is pending delete",
	}},
	{Kind: kind.Exists, On: OnConflict, Patterns: []string{"exist|exists in ... deleted state", "deleted but recoverable"}},
	// An identity that is too new to be seen everywhere.
	{Kind: kind.Propagating, On: OnVague | OnBusy, Patterns: []string{
		"invalid principal|principals",
		"unsupported|nonexistent principal|role", "principal is not valid",
		"not|yet propagated", "not yet propagated", "propagation delay", "replication delay",
		"principal ... not found",
		"eventual consistency", "eventually consistent",
		"has|have not propagated|replicated", "minutes ... to propagate", "not yet replicated|visible",
		"cannot|can't|unable ... find ... principal",
	}},
	// The request is refused until the caller stops something, whatever else the message says.
	{Kind: kind.Invalid, On: OnConflict, Patterns: []string{"must|should be powered|shut off|down"}},
	// A dependant that the request lacks.
	{Kind: kind.Invalid, On: OnInvalid, Patterns: []string{"must|should have ... attached|associated|linked"}},
	// A dependant that is still attached.
	{Kind: kind.Propagating, On: OnVague | OnBusy, Patterns: []string{
		"has|have ... dependent|dependencies|dependents", "still in use|attached|associated|referenced", "in use by",
		"is|are currently in use", "being used by", "is|are used|referenced by", "is attached to",
		"still has|have|contains|using|attached|allocated", "has non-deleted", "has|have ... attached|associated|linked",
		"stages|still pointing to", "because|since it is still", "must be ... deleted|removed|detached|disassociated first",
		"is|are referenced in", "volume|disk is attached", "must be deleted|removed prior", "while associated|attached",
		"delete|remove the ... before deleting", "with active|attached ... cannot|can't be deleted",
		"must|should be deleted|removed|detached|disassociated ... before deletion|deleting|removing|you",
		"should be deleted|removed|detached|disassociated first", "cannot|can't be deleted ... attached|associated",
		"cannot|can't be deleted|removed until",
		"in use ... cannot|can't be deleted", "cannot|can't delete|remove ... while ... attached|use", "because ... are attached",
		"must be detached|disassociated|unassigned before", "cannot|can't delete ... with resources|members",
		"due to existing", "still ... attached|associated|assigned|mapped", "there are still", "has|have ... child|children|replicas|attachments|associations",
		"delete|remove|detach|disassociate ... first before", "being used|referenced", "currently attached|associated|referenced|used",
		"has|have|contains active|existing|registered ... instances|services|tasks|targets|members|connections|endpoints|resources",
		"deleted because|as|since ... has", "depend|depends on it", "accessed by other users", "still members",
		"delete found existing", "exclusively attached", "multi-attach error", "attached ... detach it first",
	}},
	{Kind: kind.Propagating, On: OnBusy, Patterns: []string{"is|are in use"}},
	// A state that does not pass by itself.
	{Kind: kind.Invalid, On: OnBusy | OnConflict | OnPropagating, Patterns: []string{
		"in <halted> state|status", "in a|the|state|status <halted>", "state|status is <halted>", "is|been|currently <halted>",
		"is not empty", "only member", "serving as primary", "must be stopped|deallocated|disabled|detached", "is persistent|permanent",
		"is not running", "is currently not running", "without a primary", "not replicating", "was|been|already deleted|terminated",
		"only ... when ... stopped|deallocated", "is pending deletion", "doesn't|not have ... enabled",
		"state|status : <halted>", "state|status of <halted>", "not currently enabled|supported", "not enabled for", "should be stopped",
	}},
	// A code for a rate limit says more than these do.
	{Kind: kind.Busy, On: OnAny&^OnThrottled | OnStatusAlone, Patterns: []string{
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
		"in state|status <moving>", "its <moving> state|status",
		"state|status of <ing>", "in <ing> state|status", "must finish|complete", "locked by",
		"state is not terminal", "exclusive lock|access", "is|are|currently busy", "currently locked", "too much contention",
		"cross-transaction contention", "unable to queue the operation", "in|under|undergoing maintenance",
		"acquiring the state lock", "lock ... already held", "existing lock", "previous ... not ... finished|completed|complete",
		"update|delete|modify in-progress",
		"being optimized|activated|deactivated|recovered|purged|migrated|rebooted|scaled|backed|tested|applied",
		"an operation ... running|pending", "operation|update|deployment|upgrade is|already running|pending|active", "in the process of", "in process of", "is in transition",
		"conflicting concurrent", "concurrency conflict|issue|violation", "currently|still being <any>", "currently undergoing|onboarding|offboarding",
		"another|previous|earlier ... has not finished|completed", "could not acquire ... lock", "failed|unable to acquire ... lock|lease", "lock is held",
		"can't|cannot lock file", "server|vm|node|database is locked", "operation running", "has a pending",
		"still processing", "already a|an <any> running", "previous ... isn't complete|finished", "operation|update|change in process",
		"ongoing|outstanding|unfinished ... deployment|modification|operation|operations|task|change", "other pending ... operations", "is undergoing",
		"operation already exists", "not in a terminal state", "could not serialize access", "operation_in_progress",
	}},
	{Kind: kind.Exists, On: OnVague | OnBusy | OnPropagating | OnOutdated, Patterns: []string{
		"already exist|exists", "already taken|registered|own|owned", "name|address|domain|alias|port|path ... already in use",
		"name|hostname ... already used", "already been taken", "name ... is not available",
		"with the same name", "deleted but recoverable", "already associated|attached|assigned", "already a member",
		"already linked|peered|subscribed|present|defined|created|enabled|allocated|configured|claimed", "already has|have a|an",
		"already been created|registered|associated|added|used", "existing ... with ... same", "name ... is unavailable|taken", "has been taken", "can't|cannot be reused", "soft deleted|delete state", "soft-deleted state",
		"duplicate name|entry|resource|record", "name is duplicated", "create preexisting", "conflicts with ... record|records", "cannot re-use a name",
		"create already existing", "is already a|an conflicting|existing", "exists for this", "exists and cannot be imported", "there is an existing",
	}},
	{Kind: kind.Exists, On: OnBusy, Patterns: []string{"must be unique", "duplicate <any> name", "already in use"}},
	// With status 500 these may be of one step, after others that were made.
	{Kind: kind.Exists, On: OnStatusAlone, Ambiguous: true, Patterns: []string{"already exist|exists"}},
	{Kind: kind.Unknown, On: OnStatusAlone, Ambiguous: true, Patterns: []string{"does not exist"}},
	{Kind: kind.Quota, On: OnAny, Patterns: []string{
		"quota|quotas ... exceeded|reached|exhausted|insufficient",
		"exceed|exceeds|exceeded|exceeding|reached|insufficient|additional|over ... quota|quotas", "quota limit|increase",
		"out of quota|capacity|stock", "quota restrictions", "not have enough|sufficient ... resources|capacity|quota|storage|memory|balance", "insufficient ... capacity",
		"no ... capacity available", "capacity is not available", "capacity issue|issues|constraints|restrictions", "high demand",
		"space exceeded|exhausted", "no space left", "not enough ... addresses|ips|capacity|quota|resources",
		"not enough ip|free|available", "insufficient ... addresses|ips|cores|vcpu", "no ... addresses available|left", "stockout", "sold out",
		"find free blocks", "capacity reasons", "no available instances|capacity", "insufficient cpu", "available in ... at this moment",
		"range|pool|subnet is full", "no more ... addresses|ips", "zones with sufficient capacity", "insufficient free|disk space",
	}},
	{Kind: kind.Quota, On: OnExhausted, Patterns: []string{"insufficient", "not enough", "out of"}},
	{Kind: kind.Quota, On: OnVague | OnDenied | OnExhausted, Patterns: []string{
		"maximum|max number of", "maximum ... has|have been reached", "reached|exceeded|exceed ... maximum|limit",
		"limit ... reached|exceeded", "maximum policy size", "cannot have|create more than", "limit increase",
		"request ... increase", "only have|create ... per account|region|subscription|project",
		"have only one ... per", "insufficient ... resources|balance|funds|memory",
	}},
	{Kind: kind.Denied, On: OnVague | OnTransient, Patterns: []string{
		"permission|access denied", "access is|was denied", "not authorized|authorised", "is forbidden",
		"does|do not have ... permission|permissions|authorization|access", "insufficient privileges|permission|permissions",
		"must be logged in", "provide credentials", "invalid|bad|expired credentials|authorization", "authentication failed|required|error",
		"token|credentials|session ... expired", "invalid auth|client|access token|secret", "missing client token",
		"no valid credential|providers", "not find default credentials", "unable to locate credentials", "user name is empty",
		"lacks|missing permission|permissions", "explicit deny", "must be ... admin|administrator|owner", "permission <name> denied", "required <name> permission",
		"token ... revoked", "security|access|bearer|api token ... invalid", "api|access key ... is invalid", "unauthenticated use",
	}},
	{Kind: kind.Transient, On: OnVague | OnOutdated | OnThrottled, Patterns: []string{
		"serviceunavailable|internalservererror|badgateway|gatewaytimeout from", "leader not found", "no agent available", "no servers|healthy|backends available|upstream",
		"temporary error|failure|problem|issue", "internal execution error", "experiencing ... issues|problems", "upstream connect error",
		"no cluster leader", "no leader", "leader changed", "leadership lost|transfer", "not the leader", "not leader",
		"raft ... timeout|shutdown",
		"etcdserver ... timed out", "unhealthy cluster",
		"an|unexpected|encountered internal error", "internal server|service error", "internal error occurred|has",
		"temporarily unavailable", "service unavailable", "service is unavailable", "service is currently unavailable",
		"unable to handle the request", "transient error|failure|issue",
		"retryable error", "error on the server", "did not complete within", "server is shutting down",
	}},
}

// commonHints count only where little else is known.
var commonHints = []Phrases{
	// A state that does not pass outweighs any advice to wait.
	{Kind: kind.Invalid, On: OnInvalid, Patterns: []string{"in <halted> state|status", "in a|the|state|status <halted>", "state|status is <halted>"}},
	{Kind: kind.Invalid, On: OnUnknown, Patterns: []string{"current state|status <lasting>"}},
	{Kind: kind.Invalid, On: OnVague, Patterns: []string{"be specified|enabled|set|used|provided ... simultaneously", "from|to in progress"}},
	{Kind: kind.Busy, On: OnVague | OnOutdated, Patterns: []string{
		"not ready", "not yet ready|available|active|provisioned|complete|completed|finished", "not ready|available|active yet",
		"is|are <moving>", "in progress", "simultaneously", "wait ... to complete|finish", "<moving> state",
		"wait until|for ... completes|finishes|completed|finished|complete", "has|have not finished|completed|settled",
		"retry after ... complete|completes|completed|finishes",
	}},
	{Kind: kind.Busy, On: OnVague | OnOutdated, WrongState: true, Patterns: []string{
		"not in ... available|active|ready|succeeded|stable|valid state|status", "not currently in ... available",
		"state|status is not succeeded|ready|available|active|online", "must be ready|available",
	}},
	{Kind: kind.Busy, On: OnConflict, WrongState: true, Patterns: []string{"must be active"}},
	{Kind: kind.Outdated, On: OnConflict, Patterns: []string{"etag|fingerprint", "newer|current|latest version", "not match the latest|current", "been modified", "out of date"}},
	{Kind: kind.Outdated, On: OnUnknown, Patterns: []string{"precondition failed"}},
	{Kind: kind.Exists, On: OnVague, Patterns: []string{"already in use"}},
	{Kind: kind.Exists, On: OnConflict, Patterns: []string{"already has|have|present|defined", "must be unique", "duplicate"}},
	{Kind: kind.Propagating, On: OnConflict, Patterns: []string{"in use", "has active"}},
	{Kind: kind.Propagating, On: OnInvalid, Patterns: []string{"is|are in use"}},
	{Kind: kind.Busy, On: OnInvalid, Patterns: []string{
		"again|retry|request later", "at a later time", "again|retry in ... minute|minutes|moment|moments|seconds", "again|retry after some|a time|while|few",
		"wait ... minute|minutes|seconds ... retry|again",
	}},
	{Kind: kind.Busy, On: OnConflict, Patterns: []string{
		"again|retry ... later|shortly", "retry ... after", "please retry|wait", "at a time", "concurrent|concurrently",
		"at a later time", "again|retry in ... minute|minutes|moment|moments|seconds", "conflict while trying", "operation was aborted", "could not fulfill the request",
		"wait a few|moment|while", "not yet ... deployed|ready",
	}},
	{Kind: kind.Busy, On: OnConflict, WrongState: true, Patterns: []string{"at this time"}},
	{Kind: kind.NotFound, On: OnValidation, Patterns: []string{
		"not found", "does not exist", "doesn't exist", "could not find", "cannot|can't find", "could not be found", "couldn't|cannot|can't be found",
		"unable to find", "no ... found", "recordnotfound", "no such", "has already been deleted",
	}},
	{Kind: kind.NotFound, On: OnUnknown, Patterns: []string{
		"requested lease not found", "couldn't find resource",
	}},
	{Kind: kind.Transient, On: OnUnknown, Patterns: []string{
		"internal error|failure", "bad gateway", "gateway timeout|time-out", "timed out", "try again later",
		"backend error", "something went wrong ... try again", "dial timeout",
	}},
	{Kind: kind.Denied, On: OnUnknown, Patterns: []string{
		": unauthorized|forbidden $", "^ unauthorized|forbidden $", "you are not allowed|permitted to",
		"action|request|access forbidden", "unauthorized access|request", "invalid token|password|credential", "invalid api key|token", "login|authorization failed",
		"not logged in", "not authenticated",
	}},
	{Kind: kind.Invalid, On: OnUnknown | OnConflict | OnCatchAll, Patterns: []string{
		"invalid value|argument|parameter|request|input|name|format|type|field|configuration|config|key|id|arguments|parameters",
		"is|are invalid|required|immutable|malformed", "was malformed", "specified an invalid", "must be|not|have|contain|match|specify|provide",
		"not supported|allowed|valid|permitted|applicable", "required ... is missing", "not a valid", "missing required", "validation error|errors|failed",
		"cannot be changed|modified|empty", "may not be empty|set", "either invalid or missing", "no matches for", "unknown field", "bad request", "unsupported value",
		"apply failed with ... conflict|conflicts", "is not empty", "is ... deprecated|retired", "no longer supported", "overlaps with",
		"failed to satisfy constraint", "does not support", "mutually exclusive", "not compatible|eligible", "is incompatible", "is too long|short|small",
		"unknown|unrecognized parameter|argument|attribute", "parameter verification failed",
		"can not be", "not in the range", "out of range", "should be between|one|less|greater", "not among the accepted", "is not enabled", "cannot have", "does not match the pattern|regex",
	}},
	{Kind: kind.Invalid, On: OnCatchAll | OnConflict, Patterns: []string{"invalid|must|unsupported|malformed", "cannot|can't be", "failed to parse|decode",
		"in critical state", "should not", "missing|duplicate", "does not permit|allow|support|match", "can only|not", "inconsistent protocols", "not allowed|permitted",
		"requires|exceeds", "cannot delete|register|use|set|specify|modify|update",
	}},
	// A mistake that was sent as a fault. It may be of one step, after others that were made.
	{Kind: kind.Invalid, On: OnTransient, Ambiguous: true, Patterns: []string{
		"is|are not supported", "is|are invalid|immutable", "invalid parameter|argument|value", "invalid request provided", "wrong fs type",
	}},
	{Kind: kind.Invalid, On: OnOutdated, Patterns: []string{"requires that", "is not supported"}},
}
