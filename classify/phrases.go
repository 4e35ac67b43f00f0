package classify

import (
	"strings"
	"sync"
)

// A phraseGroup says what some wordings of a message mean: a kind, a fault below
// HTTP, or that it was the credentials that could not be had.
type phraseGroup struct {
	kind        Kind
	on          ground // where it counts
	fault       *fault
	credentials bool
	patterns    []string
}

var phraseIndex = sync.OnceValue(func() *index[phraseGroup] {
	var x index[phraseGroup]
	for _, table := range [][]phraseGroup{phrases, transportPhrases} {
		for i := range table {
			x.add(&table[i], table[i].patterns...)
		}
	}
	return &x
})

const (
	onVague   = onNothing | onInvalid | onConflict
	onRefusal = onVague | onBusy | onPropagating | onOutdated | onDenied | onQuota | onThrottled
	onAny     = onRefusal | onTransient
)

// phrases judge a message whose code and status leave room. The first that
// matches, and counts on that ground, wins: the surest stand first, and NotFound
// after all that could speak against it.
var phrases = []phraseGroup{
	{kind: Invalid, on: onAny, patterns: []string{
		"message larger than max", "request|message|payload|entity|body is too large", "request|message|payload|entity|body too large",
		"<name> is invalid :", "denied the request", "violates constraint|podsecurity", "constraint ... violated", "disallowed by policy",
		"management lock", "deletion|delete|termination protection", "has not been used in project", "api ... not enabled",
		"billing ... disabled", "billing must be enabled", "requires billing", "no updates are to be performed",
	}},
	{kind: Unknown, on: onNotFound | onValidation | onNothing, patterns: []string{
		"page not found", "doctype html", "requested url", "no such file", "executable file not found", "no http resource was found",
		"unsupported path", "no handler for route",
	}},
	{kind: Quota, on: onQuota | onThrottled | onDenied, patterns: []string{"per day", "daily limit|quota"}},
	{kind: Throttled, on: onAny, patterns: []string{
		"rate exceeded|limited|limiting", "rate limit|limits ... exceeded|reached|hit", "exceeded|exceeds|reached|hit ... rate limit|limits", "rate-limited",
		"too many requests|calls", "request rate", "request limit exceeded", "is|was|are|were|been|being|request|requests throttled",
		"throttled by|due", "due to throttling", "throttling limit|error", "slow down", "too frequently|quickly|fast",
		"quota|limit|requests|queries|operations|calls ... per minute|second|hour", "per-minute|per-second", "limit <rate>", "per 100 seconds",
		"rate of ... exceeds|exceeded", "too many ... in a short", "too many table|dataset update",
	}},
	{kind: Throttled, on: onNothing, patterns: []string{"retry quota exceeded", "rate limit token", "rate limiter", "rate limit"}},
	{kind: Outdated, on: onRefusal | onTransient, patterns: []string{
		"object has been modified", "fingerprint ... match|mismatch", "fingerprint does|did not match", "invalid fingerprint", "fingerprint either invalid",
		"etag|etags ... mismatch|stale|outdated", "etag|revision|version ... does|did not match the|current|latest", "etag ... does|did not match",
		"concurrent policy changes", "too old resource version", "resource version ... too old", "index is stale", "cas failed|mismatch",
		"check-and-set parameter did not match", "required revision has been compacted", "conditional request failed", "underlying data changed",
		"has been modified|changed|updated since", "was modified|changed|updated since", "optimistic lock|locking|concurrency",
		"operation cannot be fulfilled on",
	}},
	{kind: Busy, on: onExists | onAny, patterns: []string{"object is being deleted", "is|are being|still deleted|terminated", "is currently|still being deleted"}},
	{kind: Propagating, on: onVague | onBusy, patterns: []string{
		"cannot|can't be assumed", "could not be assumed", "unable|failed|permission|permissions|authorized|able to assume", "cannot|can't assume",
		"could not assume", "error ... assuming", "assume role permissions", "invalid iam instance profile", "invalid iaminstanceprofile|instanceprofile",
		"no associated iam roles", "invalid principal|principals", "profile does not exist", "not existing role",
		"role ... does|did not have ... permission|permissions|access", "role ... doesn't have", "role ... is not authorized",
		"role arn ... is invalid", "role ... is invalid or", "not a valid role", "trust policy|relationship", "not|yet propagated", "not yet propagated",
		"replication delay", "not found in aad|azure|entra|directory", "does not exist in the directory", "identity pool|namespace does not exist",
		"service account ... does not exist", "principal ... not found", "could not deliver test message", "verify that the iam role",
		"sufficient privileges", "unable to validate the following destination", "does not have an associated load balancer",
		"check the role provided", "key is invalid for creategrant", "access denied for bucket", "access test failed",
		"has|have ... dependent|dependencies|dependents", "still in use|attached|associated|referenced", "is|are|currently in use by",
		"is|are currently in use", "being used by", "is|are used by", "is|are referenced by", "since it has targets", "mapped public address",
		"still has|have|contains", "has non-deleted", "has active", "still using", "before nested resources",
	}},
	{kind: Propagating, on: onNotFound | onTransient | onDenied, patterns: []string{"unable to retrieve p4sa", "serviceaccount <name> not found"}},
	{kind: Invalid, on: onBusy | onConflict | onPropagating, patterns: []string{
		"in <halted> state|status", "in a|the|state|status <halted>", "state|status is <halted>", "is|been|currently <halted>", "is not empty",
		"only member", "serving as primary", "must be stopped|deallocated|disabled|detached",
	}},
	{kind: Busy, on: onAny, patterns: []string{
		"is|are|already|currently|still in progress|in-progress", "is|are|already|currently|still in-progress|ongoing|underway",
		"operation|operations|update|updates|change|changes|request|deployment|modification|upgrade|task|job ... in progress",
		"in-progress|ongoing|conflicting|incompatible ... operation|operations|update|request|upgrade", "in progress ... operation|operations|update",
		"another ... operation|update|request|deployment|process|transaction ... running|pending|active|processed|performed|modifying",
		"by|with|to another operation|process|request|transaction", "another operation", "pending operation|operations|changes|modifications|update|request",
		"concurrent|simultaneous ... modification|modifications|update|updates|operation|operations|edits|changes|writes|access|mutation",
		"modified|updated|changed concurrently", "created|updated|deleted|modified|indexes|tables|operations ... simultaneously",
		"being created|updated|modified|deleted|provisioned|upgraded|processed|enabled|disabled|detached|attached|restored|moved|resized|configured",
		"currently|still <moving>", "in <moving> state|status", "in a|an|the <moving> state|status", "state|status is|of <moving>", "in state|status <moving>",
		"provisioning state <moving>", "its <moving> state|status", "while in provisioning state", "exclusive lock|access", "is|are|currently busy", "currently locked",
		"too much contention", "cross-transaction contention", "unable to queue the operation", "in|under|undergoing maintenance",
		"acquiring the state lock", "lock ... already held", "existing lock", "previous ... not ... finished|completed|complete",
	}},
	{kind: Exists, on: onVague | onBusy | onPropagating | onOutdated, patterns: []string{
		"already exist|exists", "already taken|registered|owned", "name|address|domain|alias ... already in use", "name ... already used",
		"already been taken", "already scheduled for deletion", "name ... is not available", "already own it", "with the same name",
		"deleted but recoverable", "already associated|attached|assigned", "already a member", "already has a|an",
	}},
	{kind: Quota, on: onAny, patterns: []string{
		"quota|quotas ... exceeded|reached|exhausted|insufficient", "exceed|exceeds|exceeded|exceeding|reached|insufficient|additional|over ... quota|quotas",
		"quota limit|increase", "out of quota|capacity|stock", "not have enough resources|capacity|quota", "insufficient ... capacity", "not have sufficient ... capacity|quota",
		"no ... capacity available", "capacity is not available", "high demand", "space exceeded|exhausted", "no space left", "not enough ... addresses|ips|capacity|quota",
	}},
	{kind: Quota, on: onVague | onDenied, patterns: []string{
		"maximum|max number of", "maximum ... has|have been reached", "reached|exceeded|exceed ... maximum|limit", "limit ... reached|exceeded",
		"maximum policy size", "cannot have|create more than",
	}},
	{kind: Denied, on: onVague | onTransient, patterns: []string{
		"permission|access denied", "access is|was denied", "not authorized|authorised", "is forbidden", "acl not found", "does|do not have permission|permissions|authorization|access",
		"insufficient privileges|permission|permissions", "must be logged in", "provide credentials", "invalid|bad|expired credentials", "authentication failed|required",
		"token|credentials|session ... expired", "invalid auth|client|access token", "missing client token", "no valid credential|providers",
		"not find default credentials", "unable to locate credentials", "user name is empty", "lacks permission",
	}},
	{kind: Transient, on: onVague | onOutdated | onThrottled, patterns: []string{
		"no cluster leader", "no leader", "leader changed", "leadership lost|transfer", "not the leader", "not leader", "no known ... servers", "no path to datacenter",
		"not ready for consistent reads", "raft ... timeout|shutdown", "timed out enqueuing", "etcdserver ... timed out", "unhealthy cluster", "vault is sealed",
		"local node not active", "error|fault on our side", "an|unexpected internal error", "internal server|service error", "internal error occurred|has",
		"encountered internal error", "temporarily unavailable", "service unavailable", "service is unavailable", "service is currently unavailable",
		"unable to handle the request", "unable to return a response in the time", "could not be completed at this time", "transient error|failure|issue",
		"retryable error", "error on the server", "did not complete within", "no endpoints available", "server is shutting down",
	}},
	{kind: Busy, on: onVague, patterns: []string{
		"not ready", "not yet ready|available|active|provisioned|complete|completed", "not ready|available|active yet", "is|are <moving>", "in progress",
		"not in ... available|active|ready|succeeded|stable state|status", "not currently in ... available", "simultaneously", "wait ... to complete|finish",
		"wait until|for ... completes|finishes|completed|finished|complete",
	}},
	{kind: Busy, on: onConflict, patterns: []string{"again|retry ... later|shortly", "retry ... after", "please retry|wait", "at this time", "at a time"}},
	{kind: Propagating, on: onConflict, patterns: []string{"in use"}},
	{kind: NotFound, on: onValidation, patterns: []string{
		"not found", "does not exist", "doesn't exist", "could not find", "cannot|can't find", "could not be found", "unable to find", "no ... found",
	}},
	{kind: NotFound, on: onNothing, patterns: []string{
		"<plural> <name> not found", "could not find the requested resource", "requested lease not found",
	}},
	{kind: Transient, on: onNothing, patterns: []string{
		"internal error", "bad gateway", "gateway timeout|time-out", "request|operation timed out", "try again later", "backend error",
	}},
	{kind: Denied, on: onNothing, patterns: []string{": unauthorized|forbidden $", "^ unauthorized|forbidden $"}},
	{kind: Invalid, on: onNothing | onConflict, patterns: []string{
		"invalid value|argument|parameter|request|input|name|format|type|field|configuration|config|key|id", "is|are invalid|required|immutable|malformed", "must be|not|have|contain|match|specify",
		"not supported|allowed|valid|permitted", "not a valid", "missing required", "validation error|errors|failed", "cannot be changed|modified|empty",
		"no matches for kind", "unknown field", "bad request", "unsupported value", "failed to parse|decode request|acl",
	}},
}

var (
	movingStates = strings.Fields(`creating updating deleting modifying provisioning upgrading pending starting stopping rebooting
		scaling attaching detaching migrating restoring resizing transitioning transitional backing-up reconciling initializing
		activating accepted inprogress pending_generation`)
	haltedStates = strings.Fields(`stopped terminated failed deallocated deleted disabled suspended rollback_complete rollback_failed
		update_rollback_failed delete_failed create_failed`)
)

func isMovingState(t token) bool {
	return oneOf(t.word, movingStates...) || strings.HasSuffix(t.word, "_in_progress")
}

// isResourceType recognises Kubernetes' "services" and "deployments.apps".
func isResourceType(t token) bool {
	resource, _, _ := strings.Cut(t.word, ".")
	return !t.name && strings.HasSuffix(resource, "s") && !oneOf(resource, "credentials", "alias", "status", "address", "class", "process", "was", "is")
}

// isRateName recognises the name of one of Google's limits, such as ReadsPerMinutePerUser.
func isRateName(t token) bool {
	return strings.Contains(t.word, "perminute") || strings.Contains(t.word, "persecond") || strings.Contains(t.word, "-100s")
}
