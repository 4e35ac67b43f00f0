package vendors

import (
	"slices"
	"strings"

	"github.com/cloudmut/cloudmut/classify/internal/kind"
	"github.com/cloudmut/cloudmut/classify/internal/words"
)

// The names of states, as stateOf spells them. They follow no list.
var (
	// These pass by themselves.
	movingStates = strings.Fields(`creating updating deleting modifying upgrading pending starting stopping rebooting
		scaling attaching detaching migrating restoring resizing transitioning transitional backingup reconciling initializing
		activating deactivating terminating recovering rebuilding purging optimizing storageoptimization draining accepted
		building configuring restarting deallocating shuttingdown snapshotting preparing repairing reconfiguring resuming
		suspending deploying publishing associating disassociating enabling disabling renaming`)
	// These last until somebody acts.
	haltedStates = strings.Fields(`stopped terminated deallocated deleted disabled suspended rollbackcomplete deletecomplete
		inactive cancelled canceled rejected expired archived paused shutoff retired revoked destroyed
		inaccessibleencryptioncredentials storagefull diskfull scheduledfordelete destroyscheduled
		pendingdeletion pendingacceptance pendingapproval pendingconfirmation pendingreclamation pendingimport
		incompatibleparameters incompatiblenetwork incompatiblerestore incompatibleoptiongroup softdeleted trashed poweredoff
		hibernated deprecated reviewinprogress`)
	// A resource that works stays in one of these. "running" is left out, since a job's running ends.
	restingStates = strings.Fields(`available active succeeded completed complete enabled attached detached inservice`)
	// A resource in one of these is there, and will soon be seen.
	startingStates = strings.Fields(`created creating provisioning activating pending initializing starting accepted updating`)
	goneStates     = strings.Fields(`deleted deletecomplete terminated destroyed inactive expired`)
	notOngoing     = strings.Fields(`provisioning running failing missing existing following working warning string conflicting`)
)

var stateSeparators = strings.NewReplacer("_", "", "-", "")

func stateOf(w words.Word) string { return stateSeparators.Replace(strings.ToLower(w.Raw)) }

// isMovingState recognises the name of a state that passes by itself.
// Unquoted, "provisioning" is Azure's name for the field, and not its value.
func isMovingState(w words.Word) bool {
	state, raw := stateOf(w), strings.ToLower(w.Raw)
	return slices.Contains(movingStates, state) || state == "provisioning" && w.Name ||
		strings.HasPrefix(raw, "pending_") && !isHalted(w) || strings.HasSuffix(raw, "_pending") ||
		raw == "inprogress" || strings.HasSuffix(raw, "_in_progress") && !isHalted(w)
}

// isOngoing guesses, in a place where a state is named, that it is one that passes.
func isOngoing(w words.Word) bool {
	state := stateOf(w)
	return strings.HasSuffix(state, "ing") && !slices.Contains(notOngoing, state)
}

func isHalted(w words.Word) bool {
	state := stateOf(w)
	return slices.Contains(haltedStates, state) || strings.HasSuffix(state, "failed") && !strings.Contains(state, " ")
}

// isLasting is isHalted for a place where a state is surely named. Elsewhere "error" is a common word.
func isLasting(w words.Word) bool { return isHalted(w) || stateOf(w) == "error" }

// inState returns the ways to say which state a resource is in, as against the one that it should be in.
func inState(class string) (patterns []string) {
	for _, in := range []string{"in % state|status", "in a|an|the % state|status", "in state|status %", "in provisioning state %"} {
		patterns = append(patterns, "<is> "+in, "<is> currently|still|already "+in)
	}
	patterns = append(patterns, "current|its state|status is %", "current state|status %", "current <any> state is %", "current <any> state %",
		"has state|status %", "following|transient|invalid state : %")
	for i := range patterns {
		patterns[i] = strings.Replace(patterns[i], "%", class, 1)
	}
	return patterns
}

// overrulingPhrases say more than any code or status: they name the resource's state, or a wait of hours.
var overrulingPhrases = []Phrases{
	{Kind: kind.Quota, On: OverBusy | OverThrottled | OverPropagating, Patterns: []string{
		"wait ... hours|days", "again|retry after|in ... hours|days", "again|retry after|in <hours> seconds", "again|retry tomorrow",
	}},
	{Kind: kind.Quota, On: OverThrottled, Patterns: []string{"per day|month", "daily|monthly ... limit|quota"}},
	{Kind: kind.Busy, On: OverBusy | OnBusy | OnConflict, Patterns: append(inState("<passing>"), "locked by another")},
	{Kind: kind.Invalid, On: OverBusy, Patterns: append(inState("<lasting>"),
		"pending confirmation|deletion|acceptance|approval|reclamation|import",
		"account|user is|was locked", "account|user has been locked", "locked by an|the|your administrator|admin", "is protected", "is delete|deletion protected",
	)},
	{Kind: kind.Outdated, On: OverBusy, Patterns: []string{"current version ... do|does not match"}},
	{Kind: kind.Invalid, On: OverWrongState, Patterns: append(inState("<resting>"), "modified|deleted|updated while ... running")},

	// A dependant may be on its way out when a resource is deleted, but not when it is changed.
	{Kind: kind.Propagating, On: OverPropagating, Patterns: []string{"cannot|can't be updated|modified or deleted", "can not be updated|modified or deleted"}},
	{Kind: kind.Invalid, On: OverPropagating, Patterns: []string{
		"be updated|modified|changed|resized ... use|used|attached", "in use ... be updated|modified|changed|resized",
		"cannot|can't resize|modify|change ... while ... attached|use", "cannot|can't delete|remove the|a default",
	}},
	// A value that fails validation is a mistake, though the message speaks of a role or of what is attached.
	{Kind: kind.Invalid, On: OverPropagating, Patterns: []string{
		"validation error|errors detected", "member must", "must be at least|most", "must be between|positive|less|greater|smaller",
		"is malformed", "malformed json", "to|with a different vpc|network|region", "cannot be set|specified",
	}},

	{Kind: kind.Propagating, On: OverNotFound, Patterns: append(inState("<starting>"),
		"is being created|provisioned", "is still being created|provisioned", "not yet initialized|ready|active",
		"was created recently", "minutes to become available|visible", "minutes ... to propagate",
	)},
	{Kind: kind.Invalid, On: OverNotFound, Patterns: inState("<unusable>")},
	// What is absent is something that the request refers to.
	{Kind: kind.Invalid, On: OverNotFound, Patterns: []string{
		"request is invalid", "must use a valid", "must|should reference|refer",
		"parameter <any> is not valid", "template error|format", "expression refers", "not available in ... region|location|zone",
		"when creating ... not found",
	}},
}

// lastPhrases judge a wrong state of which no phrase has said that it passes.
var lastPhrases = []Phrases{
	{Kind: kind.Invalid, On: OverWrongState, Patterns: []string{"not available in availability"}},
	{Kind: kind.Busy, On: OverWrongState, Patterns: []string{"locked"}},
	{Kind: kind.Busy, On: OverWrongState, WrongState: true, Patterns: []string{
		"state|currently|now|while", "current|this|that|its status", "status of|is|does", "with status", "not available|active|ready",
		"at this time|moment", "pending|active|available", "must be ready",
	}},
	// The message speaks of no state, so the request is what is wrong.
	{Kind: kind.Invalid, On: OverWrongState, Patterns: []string{
		"not supported|allowed|permitted", "cannot|can't", "unable to attach|detach|create|delete|modify|update",
		"must|should|only|requires", "is not a|an", "is a member",
	}},
	{Kind: kind.Exists, On: OverWrongState, Patterns: []string{"is an existing"}},
}
