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
	for _, table := range [][]phraseGroup{servicePhrases, hintPhrases, transportPhrases} {
		for i := range table {
			x.add(&table[i], table[i].patterns...)
		}
	}
	return &x
})

const (
	onVague   = onNothing | onInvalid | onConflict | onCatchAll
	onRefusal = onVague | onBusy | onPropagating | onOutdated | onDenied | onQuota | onThrottled
	onAny     = onRefusal | onTransient
)

var (
	movingStates = strings.Fields(`creating updating deleting modifying upgrading pending starting stopping rebooting
		scaling attaching detaching migrating restoring resizing transitioning transitional backing-up reconciling initializing
		activating deactivating terminating recovering rebuilding purging optimizing storage-optimization draining accepted inprogress pending_generation`)
	haltedStates = strings.Fields(`stopped terminated failed deallocated deleted disabled suspended rollback_complete rollback_failed
		update_rollback_failed delete_failed create_failed inactive cancelled canceled rejected expired archived paused inaccessible-encryption-credentials storage-full`)
)

func isMovingState(t token) bool {
	if t.word == "provisioning" {
		return t.name // bare, it is Azure's name for the state, and not its value
	}
	return oneOf(t.word, movingStates...) || strings.HasSuffix(t.word, "_in_progress")
}

// isOngoing guesses, in a place where a state is named, that it is one that passes.
func isOngoing(t token) bool {
	return strings.HasSuffix(t.word, "ing") && !oneOf(t.word, "provisioning", "running", "failing", "missing", "existing", "following", "working", "warning", "string")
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
