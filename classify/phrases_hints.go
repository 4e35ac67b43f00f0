package classify

// hintPhrases count only where little else is known, and after servicePhrases.
// NotFound comes after all that could speak against it.
var hintPhrases = []phraseGroup{
	// A state that does not pass outweighs any advice to wait.
	{kind: Invalid, on: onInvalid, patterns: []string{"in <halted> state|status", "in a|the|state|status <halted>", "state|status is <halted>"}},
	{kind: Busy, on: onVague | onOutdated, patterns: []string{
		"not ready", "not yet ready|available|active|provisioned|complete|completed", "not ready|available|active yet",
		"is|are <moving>", "in progress", "not in ... available|active|ready|succeeded|stable|valid state|status",
		"not currently in ... available", "simultaneously", "wait ... to complete|finish", "<moving> state",
		"wait until|for ... completes|finishes|completed|finished|complete", "not in an appropriate state", "state|status is not succeeded|ready|available|active|online", "must be ready|available",
		"has|have not finished|completed|settled",
		"retry after ... complete|completes|completed|finishes",
	}},
	{kind: Outdated, on: onConflict, patterns: []string{"etag|fingerprint", "newer|current|latest version", "not match the latest|current", "been modified", "out of date"}},
	{kind: Outdated, on: onNothing, patterns: []string{"precondition failed"}},
	{kind: Exists, on: onVague, patterns: []string{"already in use"}},
	{kind: Exists, on: onConflict, patterns: []string{"already has|have|present|defined", "must be unique", "duplicate"}},
	{kind: Propagating, on: onConflict, patterns: []string{"in use", "has active"}},
	{kind: Propagating, on: onInvalid, patterns: []string{"is|are in use"}},
	{kind: Busy, on: onInvalid, patterns: []string{
		"again|retry|request later", "at a later time", "again|retry in ... minute|minutes|moment|moments|seconds", "again|retry after some|a time|while|few",
	}},
	{kind: Busy, on: onConflict, patterns: []string{
		"again|retry ... later|shortly", "retry ... after", "please retry|wait", "at this time", "at a time", "concurrent|concurrently",
		"at a later time", "again|retry in ... minute|minutes|moment|moments|seconds", "conflict while trying", "operation was aborted", "could not fulfill the request",
	}},
	{kind: NotFound, on: onValidation, patterns: []string{
		"not found", "does not exist", "doesn't exist", "could not find", "cannot|can't find", "could not be found",
		"unable to find", "no ... found", "recordnotfound", "no such", "has already been deleted",
	}},
	{kind: NotFound, on: onNothing, patterns: []string{
		"<plural> <name> not found", "could not find the requested resource", "requested lease not found", "couldn't find resource",
		"storage : object|bucket doesn't exist",
	}},
	{kind: NotFound, on: onCatchAll, patterns: []string{"unknown service|check <name>", "unknown service|check id", "does not have associated ttl",
		"config entry not found", "query|intention not found",
	}},
	{kind: Transient, on: onNothing, patterns: []string{
		"internal error|failure", "bad gateway", "gateway timeout|time-out", "timed out", "try again later",
		"backend error",
	}},
	{kind: Denied, on: onNothing, patterns: []string{": unauthorized|forbidden $", "^ unauthorized|forbidden $"}},
	{kind: Invalid, on: onNothing | onConflict | onCatchAll, patterns: []string{
		"invalid value|argument|parameter|request|input|name|format|type|field|configuration|config|key|id",
		"is|are invalid|required|immutable|malformed", "must be|not|have|contain|match|specify|provide",
		"not supported|allowed|valid|permitted", "not a valid", "missing required", "validation error|errors|failed",
		"cannot be changed|modified|empty", "no matches for", "unknown field", "bad request", "unsupported value",
		"apply failed with ... conflict|conflicts", "is not empty", "is ... deprecated|retired", "no longer supported", "overlaps with",
	}},
	{kind: Invalid, on: onCatchAll | onConflict, patterns: []string{"invalid|must|unsupported|malformed", "cannot be", "failed to parse|decode",
		"in critical state", "should not", "missing|duplicate", "does not permit|allow|support|match", "can only|not", "inconsistent protocols", "not allowed|permitted",
		"requires|exceeds", "cannot delete|register|use|set|specify|modify|update",
	}},
	{kind: Invalid, on: onOutdated, patterns: []string{"requires that", "is not supported"}},
}
