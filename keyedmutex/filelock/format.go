package filelock

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/backend"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/queue"
)

// This file is version 1 of the stored format. Processes of different releases
// share one directory, so nothing here may change. See docs/reference/lock-formats.md.
const (
	format     = "cloudmut filelock 1\n"
	formatName = "format"
	guardName  = "guard"

	dirMode  = 0o700
	fileMode = 0o600
)

var keyDirPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

// isTicketName matches 19 digits, a hyphen and 16 hex digits. A regexp would be most of the cost of a long queue.
func isTicketName(name string) bool {
	place, nonce, _ := strings.Cut(name, "-")
	return len(place) == 19 && len(nonce) == 16 && strings.Trim(place, "0123456789") == "" && strings.Trim(nonce, "0123456789abcdef") == ""
}

func keyDirName(key string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(key))) }

// ticketName sorts by place. Places start again when a queue empties, and the
// random part keeps a waiter from taking a new ticket for the one it knew.
func ticketName(place uint64) string {
	var nonce [8]byte
	rand.Read(nonce[:])
	return fmt.Sprintf("%019d-%x", place, nonce)
}

type state string

const (
	waiting  state = "waiting"
	held     state = "held"
	cooling  state = "cooling"
	released state = "released"
)

// A record is a line of a ticket, or all its lines laid over each other.
type record struct {
	State        state         `json:"state"`
	Shared       bool          `json:"shared,omitempty"`
	Cooldown     time.Duration `json:"cooldown_ns,omitempty"`
	Since        int64         `json:"since_unix_ns,omitempty"` // when it entered State
	Holder       string        `json:"holder,omitempty"`
	PID          int           `json:"pid,omitempty"`
	Key          string        `json:"key,omitempty"` // for people only
	SkipCooldown bool          `json:"skip_cooldown,omitempty"`
	Host         string        `json:"host,omitempty"` // for people only
	// Dated says that every state has its Since, and that a holder with a Cooldown
	// sets the file's modification time each checkInterval.
	Dated bool `json:"dated,omitempty"`

	granted bool // some line has the state held
}

func firstRecord(c keyedmutex.Claim, s state) record {
	host, _ := os.Hostname() // it may be missing
	return record{
		Since: time.Now().UnixNano(), Host: host, Dated: true,
		State: s, Shared: c.Shared, Cooldown: max(c.Cooldown, 0), SkipCooldown: c.SkipCooldown,
		Holder: backend.Clip(c.Holder), PID: os.Getpid(), Key: backend.Clip(c.Key),
	}
}

// lastRecord ends a hold, now, with the cool-down d.
func lastRecord(d time.Duration) record {
	if d <= 0 {
		return record{State: released}
	}
	return record{State: cooling, Cooldown: d, Since: time.Now().UnixNano()}
}

func (r record) since() time.Time { return time.Unix(0, r.Since) }

// ticket returns r for the rules of the queue.
func (r record) ticket(s queue.State) queue.Ticket {
	t := queue.Ticket{State: s, Shared: r.Shared, SkipCooldown: r.SkipCooldown, Holder: r.Holder, PID: r.PID}
	if r.Dated && r.State == [...]state{queue.Waiting: waiting, queue.Held: held, queue.Cooling: cooling}[s] {
		t.Since = r.since()
	}
	if s == queue.Cooling {
		t.Left = queue.CooldownLeft(r.Cooldown, r.since(), time.Now())
	}
	return t
}

// line starts with its line feed. That separates it from a line that was cut
// short, and leaves nothing to read in a ticket's first byte, which Windows
// bars to everyone but the handle that locked it.
func (r record) line() []byte {
	text, _ := json.Marshal(r) // strings and numbers cannot fail
	return append([]byte{'\n'}, text...)
}

// parseRecords skips lines that a full disk or a power cut left unfinished.
// With no line at all, the result is an exclusive claim that was never granted.
func parseRecords(text []byte) record {
	r := record{State: waiting}
	for line := range bytes.Lines(text) {
		if next := r; json.Unmarshal(line, &next) == nil {
			r = next
			r.granted = r.granted || r.State == held
		}
	}
	return r
}
