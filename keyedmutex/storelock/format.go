package storelock

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"time"
)

// This file is version 1 of the stored format. Processes of different releases
// share one store, so nothing here may change. See docs/reference/lock-formats.md.
const (
	formatVersion = 1
	// checkName is the document that Options.CheckStore writes to.
	checkName = "cloudmut-check"
	// deleteCheckName is the document that Prune writes and deletes.
	deleteCheckName = "cloudmut-check-delete"
	namePrefix      = "cloudmut-"
	// brokenSuffix is what Break adds to the ID of a held ticket.
	brokenSuffix = "-broken"
	// maxDocument is the size beyond which no ticket is added. The rest of
	// Kubernetes' 256 KiB is for the tickets that are there to grow in.
	maxDocument = 192 << 10
)

func documentName(key string) string {
	hash := sha256.Sum256([]byte(key))
	return fmt.Sprintf("%s%x", namePrefix, hash[:24])
}

var isQueueName = regexp.MustCompile(`^` + namePrefix + `[0-9a-f]{48}$`).MatchString

type document struct {
	Version int      `json:"version"`
	Nonce   string   `json:"nonce"`         // new for each write, so that no version ever comes back
	Key     string   `json:"key,omitempty"` // for people only
	Tickets []ticket `json:"tickets,omitempty"`
}

type state string

const (
	stateWaiting state = "waiting"
	stateHeld    state = "held"
	stateCooling state = "cooling"
)

// A ticket is one claim's place in a key's queue.
type ticket struct {
	ID     string `json:"id"`
	State  state  `json:"state"`
	Shared bool   `json:"shared,omitempty"`
	// Renewal is another number each time that the owner writes the ticket.
	Renewal uint64 `json:"renewal"`
	// TTL is 0 once the owner has released the key.
	TTL      time.Duration `json:"ttl_ns,omitempty"`
	Cooldown time.Duration `json:"cooldown_ns,omitempty"`
	// Idle is how long Renewal had been the same, at least, when the document was written.
	Idle time.Duration `json:"idle_ns,omitempty"`

	// For people only.
	Holder string `json:"holder,omitempty"`
	Host   string `json:"host,omitempty"`
	PID    int    `json:"pid,omitempty"`
	// Since is when it entered State. A writer that does not know the field drops it.
	Since int64 `json:"since_unix_ns,omitempty"`
}

func (t ticket) invalid() bool {
	known := t.State == stateWaiting || t.State == stateHeld || t.State == stateCooling
	return !known || t.ID == "" || min(t.TTL, t.Cooldown, t.Idle) < 0 || t.TTL == 0 && t.State != stateCooling
}

func (t ticket) size() int {
	data, _ := json.Marshal(t) // strings and numbers cannot fail
	return len(data) + len(",")
}

func encode(key string, tickets []ticket) []byte {
	data, _ := json.Marshal(document{Version: formatVersion, Nonce: rand.Text(), Key: key, Tickets: tickets}) // as above
	return data
}

var errUnreadable = fmt.Errorf("%w: a document cannot be read", ErrUnusable)

// decode returns the queue in doc, which is empty if doc does not exist.
func decode(name string, doc Document) (document, error) {
	if doc.Version == "" {
		return document{}, nil
	}
	var d document
	err := json.Unmarshal(doc.Data, &d) // fills Version even if another field has changed its type
	switch {
	case d.Version > formatVersion:
		return document{}, fmt.Errorf("%w: %s has format version %d, and this release knows only version %d: upgrade this program",
			errUnreadable, name, d.Version, formatVersion)
	case err != nil || d.Version != formatVersion || slices.ContainsFunc(d.Tickets, ticket.invalid):
		return document{}, fmt.Errorf("%w: %s is damaged or is another program's, and starts %.80q: delete it when nobody holds the key",
			errUnreadable, name, doc.Data)
	}
	return d, nil
}

// A checkDocument records the version that it replaced, which is empty at first.
type checkDocument struct {
	Version int    `json:"version"`
	Nonce   string `json:"nonce"`
	Stale   string `json:"stale,omitempty"`
}

func encodeCheck(stale string) []byte {
	data, _ := json.Marshal(checkDocument{Version: formatVersion, Nonce: rand.Text(), Stale: stale}) // strings and numbers cannot fail
	return data
}

func decodeCheck(doc Document) (stale string) {
	var d checkDocument
	_ = json.Unmarshal(doc.Data, &d) // it holds no locks, so one that cannot be read is written again
	return d.Stale
}
