package etcdlock

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/backend"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/queue"
)

var _ keyedmutex.Inspector = (*Backend)(nil)

// listPage is how many tickets Tickets reads at a time.
const listPage = 1000

// A listed is a ticket, in the state that its place and its lease give it.
type listed struct {
	queue.Ticket
	kv      *mvccpb.KeyValue
	record  record
	blocker *mvccpb.KeyValue // of one that waits
}

// Tickets implements [keyedmutex.Inspector]. A ticket that does not record its
// cool-down is listed as held until that is over too.
func (b *Backend) Tickets(ctx context.Context) ([]keyedmutex.Ticket, error) {
	var all []listed
	err := b.operate(ctx, func() error {
		queues, err := b.readQueues(ctx, b.prefix)
		if slices.ContainsFunc(queues, aboutToMark) && backend.Pause(ctx, 2*markDelay) {
			queues, err = b.readQueues(ctx, b.prefix)
		}
		for i := 0; i < len(queues) && err == nil; i++ {
			q, unreadable := parseQueue(queues[i])
			if unreadable != nil {
				backend.ReportUnreadable(ctx, pkg, unreadable)
			}
			for j := 0; j < len(q) && err == nil; j++ {
				err = b.store.noteDeath(ctx, &q[j])
			}
			all = append(all, q...)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	var tickets []keyedmutex.Ticket
	for _, t := range all {
		tickets = append(tickets, backend.Listed(string(t.kv.Key[len(b.prefix):]), t.record.Key, t.Ticket))
	}
	backend.SortByKey(tickets)
	return tickets, nil
}

// aboutToMark reports whether a holder in kvs has yet to record since when it holds.
func aboutToMark(kvs []*mvccpb.KeyValue) bool {
	q, _ := parseQueue(kvs)
	return slices.ContainsFunc(q, func(t listed) bool {
		return t.State == queue.Held && !t.record.Held && t.record.Since != 0 && t.record.Broken == nil
	})
}

// Prune implements [keyedmutex.Inspector]. An idle key leaves nothing in etcd, so it only checks that etcd answers.
func (b *Backend) Prune(ctx context.Context) (removed int, err error) {
	return 0, b.operate(ctx, func() error {
		_, err := b.store.list(ctx, clientv3.OpGet(b.prefix, clientv3.WithPrefix(), clientv3.WithCountOnly()))
		return err
	})
}

// operate runs fn, and puts its error in the caller's terms.
func (b *Backend) operate(ctx context.Context, fn func() error) error {
	if b == nil || b.store.client == nil {
		return errNotMade
	}
	if err := fn(); err != nil {
		return backend.NewWait(pkg, keyedmutex.Claim{}).Fail(ctx, err)
	}
	return nil
}

// readQueues returns the queues below prefix as they were at one moment, each oldest first.
func (b *Backend) readQueues(ctx context.Context, prefix string) (queues [][]*mvccpb.KeyValue, err error) {
	var (
		revision int64
		last     string // the hash of the last queue
	)
	for from, more := prefix, true; more; {
		page, err := b.store.list(ctx, clientv3.OpGet(from,
			clientv3.WithRange(clientv3.GetPrefixRangeEnd(prefix)), clientv3.WithLimit(listPage), clientv3.WithRev(revision)))
		if err != nil {
			return nil, err
		}
		revision, more = cmp.Or(revision, page.Header.Revision), page.More
		for _, kv := range page.Kvs {
			from = string(kv.Key) + "\x00"
			id := string(kv.Key[len(b.prefix):])
			if !isTicketID(id) { // another program's, or of a Backend with a longer Prefix
				continue
			}
			if hash, _, _ := strings.Cut(id, "/"); hash != last {
				queues, last = append(queues, nil), hash
			}
			queues[len(queues)-1] = append(queues[len(queues)-1], kv)
		}
	}
	for _, q := range queues {
		slices.SortFunc(q, func(a, b *mvccpb.KeyValue) int { return cmp.Compare(a.CreateRevision, b.CreateRevision) })
	}
	return queues, nil
}

// parseQueue takes each ticket that has nothing in its way for held: its owner need not have said so.
func parseQueue(kvs []*mvccpb.KeyValue) ([]listed, error) {
	q, rules := make([]listed, len(kvs)), make([]queue.Ticket, len(kvs))
	for i, kv := range kvs {
		r, err := parseRecord(kv.Key, kv.Value)
		if err != nil {
			return nil, err
		}
		rules[i] = r.ticket()
		if q[i] = (listed{Ticket: rules[i], kv: kv, record: r}); rules[i].State != queue.Waiting {
			continue
		}
		if j := queue.Blocker(rules[:i], rules[i]); j >= 0 {
			q[i].blocker = kvs[j]
		} else {
			q[i].State, q[i].Since = queue.Held, time.Time{}
		}
	}
	return q, nil
}

// noteDeath makes t cooling if it is held, and its lease has only its cool-down left.
func (s store) noteDeath(ctx context.Context, t *listed) error {
	if t.State != queue.Held || t.record.Cooldown <= 0 || t.kv.Lease == 0 {
		return nil
	}
	lease, err := s.timeToLive(ctx, clientv3.LeaseID(t.kv.Lease))
	if err == nil && lease.TTL >= 0 && lease.TTL < seconds(t.record.Cooldown) {
		t.State, t.Since = queue.Cooling, time.Time{}
	}
	return err
}

// Break implements [keyedmutex.Inspector], with the permissions that locks need. A
// holder learns of it at its next renewal, within an eighth of its TTL. The claim
// of a live waiter fails. If a Break of a holder fails, repeat it: the key may stay
// closed until then.
func (b *Backend) Break(ctx context.Context, id string) error {
	id = strings.TrimSpace(id)
	return b.operate(ctx, func() error {
		if !isTicketID(id) {
			return backend.UnknownID(id)
		}
		for found := false; ; found = true {
			t, err := b.find(ctx, id)
			switch {
			case err != nil:
				return err
			case t == nil && !found:
				return backend.UnknownID(id)
			case t == nil:
				return nil
			case t.record.Broken != nil && t.State == queue.Held && t.kv.Lease != 0:
				lease, err := b.store.timeToLive(ctx, clientv3.LeaseID(t.kv.Lease))
				if err == nil {
					backend.ReportBroken(ctx, t.record.Key, time.Duration(min(max(lease.TTL+1, 0), clientv3.MaxLeaseTTL))*time.Second)
				}
				return err
			}
			if err := b.store.breakStep(ctx, t); err != nil {
				return fmt.Errorf("the break is unfinished, so repeat it: %w", err)
			}
		}
	})
}

// find returns nil if there is no such ticket.
func (b *Backend) find(ctx context.Context, id string) (*listed, error) {
	hash, _, _ := strings.Cut(id, "/")
	queues, err := b.readQueues(ctx, b.prefix+hash+"/")
	if err != nil {
		return nil, err
	}
	q, err := parseQueue(slices.Concat(queues...))
	i := slices.IndexFunc(q, func(t listed) bool { return string(t.kv.Key) == b.prefix+id })
	if i < 0 {
		return nil, err
	}
	return &q[i], b.store.noteDeath(ctx, &q[i])
}

// breakStep takes the next step in ending t, unless t has changed.
//
// A holder's ticket first leaves its lease for none. Then that lease is revoked, which
// tells the holder, and only then does the ticket get one that runs out. So a Break
// that is interrupted leaves the key closed, and never open beside the holder.
func (s store) breakStep(ctx context.Context, t *listed) error {
	name, r := string(t.kv.Key), t.record
	switch {
	case t.State == queue.Waiting:
		// A waiter is granted without a write, so it is a waiter only while what is in its way stays.
		return s.ifUnchanged(ctx, clientv3.OpDelete(name), t.kv, t.blocker)
	case t.State == queue.Cooling, r.Broken == nil && t.kv.Lease == 0: // the last is no process's
		return s.ifUnchanged(ctx, clientv3.OpDelete(name), t.kv)
	case r.Broken == nil:
		lease, err := s.timeToLive(ctx, clientv3.LeaseID(t.kv.Lease))
		if err != nil || lease.TTL < 0 { // it has just ended
			return err
		}
		r.Broken = &brokenLease{ID: t.kv.Lease, Seconds: lease.GrantedTTL}
		return s.ifUnchanged(ctx, clientv3.OpPut(name, r.String()), t.kv)
	}
	if err := s.revoke(ctx, clientv3.LeaseID(r.Broken.ID)); err != nil {
		return err
	}
	id, _, err := s.grant(ctx, r.Broken.Seconds)
	if err != nil {
		return err
	}
	return s.ifUnchanged(ctx, clientv3.OpPut(name, r.String(), clientv3.WithLease(id)), t.kv)
}
