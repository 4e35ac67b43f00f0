package vendors

import (
	"github.com/cloudmut/cloudmut/classify/internal/kind"
)

// commonFamilies judge a code that no table lists by the words in it. The first
// that matches wins, so the exceptions to a family stand before it.
var commonFamilies = []Family{
	{decides(kind.Invalid), []string{
		"not in progress|use", "not implemented", "^ no pending", "^ no ... in progress", "not empty", "non empty", "by policy", "policy violation|violated",
		"too large|long|big|small|short|low|high", "size|length exceeded", "size|length limit exceeded",
		"cannot be used|referenced by", "^ kms|linked|referenced ... not found", "in use ... cannot ... update|updated|change|changed", "cannot change|update|modify ... referenced|use", "kms ... state $", "circular", "not|non retryable|retriable", "pagination|next token",
	}},
	{decides(kind.Denied), []string{"credential|credentials|license|tenant not found $", "^ no credentials"}},
	{decides(kind.Throttled), []string{
		"throttled|throttling|throttle", "rate limit|limited|exceeded|limiting", "too many requests|calls $", "slow down",
		"too many ... requests $", "too many requests|calls error $", "request|requests|call|calls|api rate", "throughput exceeded", "requests|calls limit exceeded",
	}},
	{decides(kind.Propagating), []string{"principal not found", "still exists $", "propagation|propagated", "in use ... cannot be deleted|removed", "in use ... exists $", "dependency violation"}},
	{decides(kind.NotFound), []string{
		"not found $", "not found error $", "^ no such", "does|do not exist|exists $", "not exist|exists $", "non existent", "nonexistent",
	}},
	{decides(kind.Busy), []string{
		"<any> in progress", "another operation", "busy", "in|under maintenance", "conflicting ... operation|operations|update",
		"being created|updated|deleted|modified|provisioned|detached|attached|moved|restored|upgraded|processed|migrated",
		"concurrent ... operation|operations|update|updates|updating|modification|request|requests|write|writes|access",
		"pending operation|operations", "operation pending|ongoing", "ongoing", "transitioning", "not ready", "<any> stopping $",
		"is updating|deleting|creating|provisioning", "<any> updating|deleting $", "not provisioned",
		"updating|deleting|creating|provisioning|transitional|pending state $", "not in ... terminal|ready|stable state",
		"concurrently|simultaneously", "already running $", "temporarily unmodifiable|locked", "maintenance mode", "lock held",
		"operation|update|deployment|upgrade|job|task running|active $", "while ... updating|deleting|creating|upgrading|provisioning|migrating",
	}},
	{decides(kind.Outdated), []string{"etag|fingerprint|revision mismatch|conflict", "optimistic", "preempted|superseded", "stale", "outdated $", "out of sync", "if match failed"}},
	{suggests(kind.Exists), []string{
		"already exist|exists|existing|started|shared|taken|owned|registered|associated|attached|assigned|created|enabled|present|used|linked|connected|member|subscribed|configured|defined|allocated",
		"same name", "not unique", "name taken|collision", "soft deleted",
		"name|alias|address|uri|already in use", "exists $", "duplicate|duplicated $",
		"name not available", "name conflict|unavailable",
	}},
	{suggests(kind.Invalid), []string{"^ invalid|unsupported ... duplicate", "duplicate parameter|parameters|tag|keys|attribute|value|values"}},
	{suggests(kind.Exists), []string{"^ duplicate", "waf duplicate"}},
	{suggests(kind.Propagating), []string{"in use", "inuse", "still referenced|attached|contains", "has dependents|dependencies|assignments|children|dependent|attached|associated",
		"used|referenced by", "cannot delete|remove ... with|referenced|attached", "with ... cannot be deleted"}},
	{decides(kind.Denied), []string{
		"access|permission|request|authorization denied", "unauthorized|unauthenticated|forbidden", "not authorized", "no authorization|permission",
		"authorization|authentication|auth failed|failure|error", "insufficient ... permission|permissions|privileges|access",
		"expired|invalid ... authentication|credential|credentials", "access token", "token expired", "permission|permissions missing|required",
	}},
	{suggests(kind.Quota), []string{
		"quota|quotas", "limit|limits|count|capacity|storage exceeded|reached", "^ too many", "insufficient ... capacity",
		"out of capacity", "^ max|maximum|number ... exceeded|reached", "exceeded|exceeds ... limit", "exhausted|stockout", "allocation failed", "over quota|limit",
		"insufficient|no ... addresses|ips|cores", "not enough", "is full $", "capacity ... unavailable|error", "capacity not available", "out of ... addresses|ips|stock",
	}},
	{wrongState, []string{"^ invalid|incorrect ... state $", "state invalid $", "not in ... state $", "not in succeeded", "state conflict $"}},
	{suggests(kind.Invalid), []string{
		"invalid|malformed|unsupported|illegal|incompatible|validation|missing|required|mismatch|mismatching|disallowed|immutable|incorrect",
		"not supported|allowed|valid|permitted|enabled|registered|specified|compatible|verified", "bad request|parameter|argument", "cannot",
		"overlap|overlaps|overlapping", "overconstrained", "out of range|bounds", "must", "does|do not support|match",
		"deprecated|retired|prohibited|restricted|reserved", "not ... eligible|applicable|configured|accepted|updatable|upgradable", "needs|requires", "can not|only", "doesnt|outside",
		"has|have no", "not attachable|modifiable|deletable|editable|resizable",
	}},
	{suggests(kind.Transient), []string{
		"internal ... error|failure|server|service", "internal $", "service|server|temporarily unavailable", "timeout $", "timed out",
		"transient|retriable|retryable", "server error|failure $", "service failure",
	}},
	{conflict(kind.Unknown), []string{"conflict|conflicting|locked"}},
}
