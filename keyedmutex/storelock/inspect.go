package storelock

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/backend"
)

var _ keyedmutex.Inspector = (*Backend)(nil)

// Tickets implements [keyedmutex.Inspector]. It reads every key's document, and
// needs a Store that is a [Lister]. Without [Document].Age, it cannot tell that a
// ticket has run out since its document was written.
func (b *Backend) Tickets(ctx context.Context) (tickets []keyedmutex.Ticket, err error) {
	err = b.operate(ctx, func(op *operation) error {
		names, err := op.list()
		if err != nil {
			return err
		}
		read := func(name string) (q liveQueue, err error) {
			err = op.retry(func(s timedStore) error {
				q, err = readQueue(op.ctx, s, name)
				return err
			})
			return q, err
		}
		return eachDocument(ctx, op, names, read, func(q liveQueue) {
			for _, t := range q.tickets {
				tickets = append(tickets, backend.Listed(q.idOf(t), q.key, t.rules()))
			}
		})
	})
	if err != nil {
		return nil, err
	}
	backend.SortByKey(tickets)
	return tickets, nil
}

// A liveQueue is a document, with only the tickets that count.
type liveQueue struct {
	name, version, key string
	tickets            []ticket
}

func readQueue(ctx context.Context, s timedStore, name string) (liveQueue, error) {
	doc, err := s.get(ctx, name)
	if err != nil {
		return liveQueue{}, err
	}
	d, err := decode(name, doc)
	q := liveQueue{name: name, version: doc.Version, key: d.Key}
	sightings(nil).observe(d.Tickets, doc.Age, time.Now())
	for _, t := range d.Tickets {
		if t, live := t.expire(); live {
			q.tickets = append(q.tickets, t)
		}
	}
	return q, err
}

// idOf names the document too, so that Break needs no list. A Break does not change it.
func (q liveQueue) idOf(t ticket) string {
	return strings.TrimPrefix(q.name, namePrefix) + "/" + strings.TrimSuffix(t.ID, brokenSuffix)
}

// Break implements [keyedmutex.Inspector], with the permissions that locks need. A
// holder learns of it at its next renewal, within a fifth of its TTL. A live waiter
// queues again at the back.
func (b *Backend) Break(ctx context.Context, id string) error {
	hash, ticketID, _ := strings.Cut(strings.TrimSpace(id), "/")
	var (
		q      liveQueue
		broken ticket
		sent   bool
	)
	err := b.operate(ctx, func(op *operation) error {
		if !isQueueName(namePrefix + hash) {
			return backend.UnknownID(id)
		}
		err := op.retry(func(s timedStore) (err error) {
			if q, err = readQueue(op.ctx, s, namePrefix+hash); err != nil {
				return err
			}
			var changed bool
			if broken, changed = q.end(ticketID); changed {
				sent = true
				_, err = s.put(op.ctx, q.name, encode(q.key, q.tickets), q.version)
			}
			return err
		})
		if err == nil && broken.ID == "" && !sent { // after a write, it may be that write's doing
			return backend.UnknownID(id)
		}
		return err
	})
	if err == nil && broken.State == stateHeld {
		left := broken.TTL - broken.Idle
		backend.ReportBroken(ctx, q.key, left+min(broken.Cooldown, math.MaxInt64-left))
	}
	return err
}

// end removes the ticket id from q, and returns it. A held one stays, under an ID
// that nobody renews: its owner, of any release, finds its ticket gone, and others
// find a dead holder. Were it removed or made a cool-down, another could get in
// before the owner knew.
func (q *liveQueue) end(id string) (ended ticket, changed bool) {
	i := slices.IndexFunc(q.tickets, func(t ticket) bool { return t.ID == id })
	if i < 0 {
		i = slices.IndexFunc(q.tickets, func(t ticket) bool { return t.ID == id+brokenSuffix })
	}
	if i < 0 {
		return ticket{}, false
	}
	switch ended = q.tickets[i]; {
	case ended.State != stateHeld:
		q.tickets = slices.Delete(q.tickets, i, i+1)
	case strings.HasSuffix(ended.ID, brokenSuffix):
		return ended, false
	default:
		q.tickets[i].ID += brokenSuffix
	}
	return ended, true
}

// Prune implements [keyedmutex.Inspector]. It needs a Store that is a [Lister] and a
// [Deleter]. It first checks, on a document of its own, that the store refuses a
// delete on a stale version. If not, as with MinIO, it fails with [errors.ErrUnsupported].
func (b *Backend) Prune(ctx context.Context) (removed int, err error) {
	err = b.operate(ctx, func(op *operation) error {
		if _, ok := b.store.store.(Deleter); !ok {
			return fmt.Errorf("%w: the Store is not a Deleter", errors.ErrUnsupported)
		}
		names, err := op.list()
		if err != nil {
			return err
		}
		if err := op.retry(func(s timedStore) error { return checkDelete(op.ctx, s) }); err != nil {
			return err
		}
		checked := 0
		return eachDocument(ctx, op, names, op.prune, func(deleted bool) {
			if checked++; deleted {
				removed++
			}
			backend.ReportPruning(ctx, checked, len(names), removed)
		})
	})
	return removed, err
}

// prune deletes a document that has no ticket that counts, unless it changes meanwhile.
func (op *operation) prune(name string) (deleted bool, err error) {
	sent := false
	err = op.retry(func(s timedStore) error {
		q, err := readQueue(op.ctx, s, name)
		if err != nil || q.version == "" || len(q.tickets) > 0 {
			deleted = err == nil && q.version == "" && sent // and its answer was lost
			return err
		}
		err = s.delete(op.ctx, name, q.version)
		if deleted, sent = err == nil, true; errors.Is(err, ErrConflict) {
			return nil // it is in use
		}
		return err
	})
	return deleted, err
}
