package locktest_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/locktest"
)

// An inspected is a memory that is a correct Inspector, unless it is given a mistake.
type inspected struct {
	*memory
	mistake string
}

func (m inspected) Tickets(context.Context) (tickets []keyedmutex.Ticket, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, t := range m.queue {
		listed := keyedmutex.Ticket{ID: fmt.Sprintf("%p", t), Key: t.Key, State: "waiting", Shared: t.Shared, Holder: t.Holder, PID: os.Getpid()}
		if t.released {
			listed.State = "cooling"
		} else if t.held {
			listed.State = "held"
		}
		if m.mistake == "gives a wrong time" {
			listed.Since = time.Now().Add(-time.Hour)
		}
		if !t.released || time.Now().Before(t.until) {
			tickets = append(tickets, listed)
		}
	}
	if m.mistake == "lists the last first" {
		slices.Reverse(tickets)
	}
	return tickets, nil
}

func (m inspected) Break(_ context.Context, id string) error {
	err := errors.New("no such ticket")
	m.change(func() {
		m.remove(func(t *ticket) bool {
			if fmt.Sprintf("%p", t) != id {
				return false
			}
			if err = nil; t.held && !t.released && m.mistake != "does not tell the holder" {
				close(t.lost)
			}
			return t.held
		})
	})
	if m.mistake == "takes any ID" {
		return nil
	}
	return err
}

func (inspected) Prune(context.Context) (int, error) { return 0, nil }

func TestBrokenInspectorsFail(t *testing.T) {
	for mistake, tc := range map[string]struct{ check, want string }{
		"lists the last first":     {"TicketsShowTheQueue", `Tickets lists ["waits`},
		"gives a wrong time":       {"TicketsShowTheQueue", "was made by process"},
		"takes any ID":             {"BreakEndsACooldownAndAWait", "returned no error"},
		"does not tell the holder": {"BrokenHolderIsToldBeforeTheNextGetsIn", "was still open"},
	} {
		config := func(mistake string) locktest.Config {
			return inMemory(bugs{}, func(b keyedmutex.Backend) keyedmutex.Backend { return inspected{b.(*memory), mistake} })
		}
		t.Run(mistake, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { assert.Empty(t, failure(t, tc.check, config("")), "without the mistake") })
			synctest.Test(t, func(t *testing.T) { assert.Contains(t, failure(t, tc.check, config(mistake)), tc.want) })
		})
	}
}
