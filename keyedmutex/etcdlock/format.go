package etcdlock

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"time"

	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/backend"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/queue"
)

// This file is version 1 of the stored format. Processes of different releases
// share one cluster, so nothing here may change. See docs/reference/lock-formats.md.
const (
	version       = 1
	defaultPrefix = "/cloudmut/locks/"
)

// queuePrefix hashes key, so that no key's queue lies inside another's.
func queuePrefix(prefix, key string) string {
	return fmt.Sprintf("%s%x/", prefix, sha256.Sum256([]byte(key)))
}

func ticketName(prefix string) string { return prefix + rand.Text() }

// isTicketID matches the name of a ticket, less the Backend's prefix.
var isTicketID = regexp.MustCompile(`^[0-9a-f]{64}/[^/]+$`).MatchString

// A record is the value of a ticket, the etcd key that is one claim's place in a queue.
type record struct {
	Version int  `json:"version"`
	Shared  bool `json:"shared,omitempty"`
	// Cooling is the length of the cool-down that the ticket was released with; 0 until then.
	Cooling time.Duration `json:"cooling_ns,omitempty"`
	Holder  string        `json:"holder,omitempty"`
	Host    string        `json:"host,omitempty"`
	PID     int           `json:"pid,omitempty"`
	Key     string        `json:"key,omitempty"` // for people only

	SkipCooldown bool `json:"skip_cooldown,omitempty"`
	Held         bool `json:"held,omitempty"` // it is granted. One that holds only briefly may not write this

	// Since is when it began to wait or, with Held or Cooling, to do that.
	Since int64 `json:"since_unix_ns,omitempty"`
	// Cooldown is how much of a holder's lease is the cool-down after its death.
	Cooldown time.Duration `json:"cooldown_ns,omitempty"`
	Broken   *brokenLease  `json:"broken,omitempty"`
}

// A brokenLease is the lease that Break took a holder's ticket from.
type brokenLease struct {
	ID      int64 `json:"lease"`
	Seconds int64 `json:"seconds"`
}

// granted returns r for a claim that holds from now on.
func (r record) granted() record {
	r.Held, r.Since = true, time.Now().UnixNano()
	return r
}

func newRecord(c keyedmutex.Claim) record {
	host, _ := os.Hostname() // for people only, so it may be missing
	return record{
		Version: version, Shared: c.Shared, SkipCooldown: c.SkipCooldown,
		Holder: backend.Clip(c.Holder), Host: host, PID: os.Getpid(), Key: backend.Clip(c.Key), Since: time.Now().UnixNano(),
	}
}

// ticket returns r for the rules of the queue.
func (r record) ticket() queue.Ticket {
	t := queue.Ticket{Shared: r.Shared, SkipCooldown: r.SkipCooldown, Holder: r.Holder, Host: r.Host, PID: r.PID, Since: backend.UnixTime(r.Since)}
	if r.Cooling > 0 {
		t.State = queue.Cooling
	} else if r.Held {
		t.State = queue.Held
	}
	return t
}

func (r record) String() string {
	text, _ := json.Marshal(r) // strings and numbers cannot fail
	return string(text)
}

func parseRecord(name, value []byte) (record, error) {
	var r record
	if err := json.Unmarshal(value, &r); err != nil || r.Version != version {
		return record{}, fmt.Errorf("%s has the unknown format %.80q, and this release knows only version %d: upgrade this program",
			name, value, version)
	}
	return r, nil
}
