package etcdlock

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/status"

	"github.com/cloudmut/cloudmut/keyedmutex/internal/backend"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/queue"
)

const (
	retryPause = 100 * time.Millisecond
	// firstTry is how long a request first waits for one member of several.
	firstTry = 500 * time.Millisecond
)

var (
	errGone   = errors.New("the claim has expired in etcd, or been deleted or broken")
	errClosed = errors.New("the etcd client is closed")
)

// A store is the requests that we make of etcd. Each is safe to repeat, and to arrive late.
type store struct {
	client  *clientv3.Client
	timeout time.Duration
	// hasty gives up after a second if no member can be reached, which a slow one can.
	hasty bool
}

// do repeats request through an outage, for s.timeout. The client would wait
// for a connection for ever, and does not repeat a write whose answer was lost.
func (s store) do(ctx context.Context, request func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	// The client takes its endpoints in turn, a silent one too, so a request must
	// give up on one to reach the next. The limit grows in case all are slow.
	limit := s.timeout
	if len(s.client.Endpoints()) > 1 || s.hasty {
		limit = firstTry
	}
	for start := time.Now(); ; {
		try, cancel := context.WithTimeout(ctx, limit)
		err := request(try)
		if try.Err() != nil {
			limit += limit / 2
		}
		cancel()
		switch {
		case err == nil:
			return nil
		case errors.Is(err, errGone), errors.Is(err, rpctypes.ErrLeaseNotFound):
			return errGone
		case s.client.Ctx().Err() != nil:
			return errClosed
		case ctx.Err() == nil && !temporary(err):
			return fmt.Errorf("%s refused a request: %w", s, err)
		case s.hasty && time.Since(start) >= time.Second && s.refusesConnections(), !backend.Pause(ctx, retryPause):
			// Not wrapped: our own timeout must not pass for the end of the caller's context.
			return &queue.Outage{Err: fmt.Errorf("%s did not answer in %v: %s", s, time.Since(start).Round(time.Millisecond), err.Error())}
		}
	}
}

func (s store) refusesConnections() bool {
	return s.client.ActiveConnection().GetState() == connectivity.TransientFailure
}

func (s store) String() string { return "etcd at " + strings.Join(s.client.Endpoints(), ", ") }

// temporary reports whether err is an outage or an overload, rather than a refusal.
func temporary(err error) bool {
	code := status.Code(err)
	if known := (rpctypes.EtcdError{}); errors.As(err, &known) {
		code = known.Code()
	}
	// The server can see a deadline pass just before we do, and has several ways to say so.
	return code == codes.Unavailable || code == codes.DeadlineExceeded || code == codes.Canceled || code == codes.Unknown ||
		errors.Is(err, rpctypes.ErrTooManyRequests)
}

// seconds rounds d up, to a TTL that etcd takes.
func seconds(d time.Duration) int64 { return min(int64((d-1)/time.Second)+1, clientv3.MaxLeaseTTL) }

// grant returns a new lease, and a time no later than when it began. If an
// answer is lost, the lease that it named holds nothing and runs out.
func (s store) grant(ctx context.Context, seconds int64) (id clientv3.LeaseID, asked time.Time, err error) {
	err = s.do(ctx, func(ctx context.Context) error {
		asked = time.Now()
		granted, err := s.client.Grant(ctx, min(seconds, clientv3.MaxLeaseTTL))
		if err == nil {
			id = granted.ID
		}
		return err
	})
	return id, asked, err
}

// renew restarts a lease, and returns a time no later than when it did. A
// deposed leader still answers renewals, and a ticket can be deleted under a
// lease, so it also reads the ticket, which takes a quorum.
func (s store) renew(ctx context.Context, id clientv3.LeaseID, name string) (asked time.Time, err error) {
	err = s.do(ctx, func(ctx context.Context) error {
		asked = time.Now()
		return s.keepAlive(ctx, id)
	})
	if err != nil {
		return asked, err
	}
	return asked, s.checkTicket(ctx, name, id)
}

// checkTicket fails with errGone unless the ticket is on the lease id.
func (s store) checkTicket(ctx context.Context, name string, id clientv3.LeaseID) error {
	return s.do(ctx, func(ctx context.Context) error {
		found, err := s.client.Get(ctx, name, clientv3.WithKeysOnly())
		if err == nil && (len(found.Kvs) == 0 || found.Kvs[0].Lease != int64(id)) {
			return errGone
		}
		return err
	})
}

func (s store) keepAlive(ctx context.Context, id clientv3.LeaseID) error {
	if s.client.Username == "" {
		_, err := s.client.KeepAliveOnce(ctx, id)
		return err
	}
	// The client logs in for each stream that it opens. On the wire, a unary call is a stream of one message.
	var answer etcdserverpb.LeaseKeepAliveResponse
	err := s.client.ActiveConnection().Invoke(ctx, "/etcdserverpb.Lease/LeaseKeepAlive",
		&etcdserverpb.LeaseKeepAliveRequest{ID: int64(id)}, &answer, grpc.WaitForReady(true))
	if err == nil && answer.TTL <= 0 {
		return errGone
	}
	return clientv3.ContextError(ctx, err)
}

// revoke ends a lease, and with it the ticket that is on it.
func (s store) revoke(ctx context.Context, id clientv3.LeaseID) error {
	err := s.do(ctx, func(ctx context.Context) error {
		_, err := s.client.Revoke(ctx, id)
		return err
	})
	if errors.Is(err, errGone) {
		return nil
	}
	return err
}

func (s store) remove(ctx context.Context, name string) error {
	return s.do(ctx, func(ctx context.Context) error {
		_, err := s.client.Delete(ctx, name)
		return err
	})
}

// ifUnchanged carries out op if each of kvs is still as it was read. Otherwise it does nothing.
func (s store) ifUnchanged(ctx context.Context, op clientv3.Op, kvs ...*mvccpb.KeyValue) error {
	var conditions []clientv3.Cmp
	for _, kv := range kvs {
		conditions = append(conditions, clientv3.Compare(clientv3.ModRevision(string(kv.Key)), "=", kv.ModRevision))
	}
	return s.do(ctx, func(ctx context.Context) error {
		_, err := s.client.Txn(ctx).If(conditions...).Then(op).Commit()
		return err
	})
}

// timeToLive has a TTL of -1 for a lease that has ended.
func (s store) timeToLive(ctx context.Context, id clientv3.LeaseID) (lease *clientv3.LeaseTimeToLiveResponse, err error) {
	err = s.do(ctx, func(ctx context.Context) (err error) {
		lease, err = s.client.TimeToLive(ctx, id)
		return err
	})
	return lease, err
}

// listOp reads up to limit of a queue's tickets, from one end, and none that was
// made after the revision place. A limit or a place of 0 is none.
func listOp(prefix string, order clientv3.SortOrder, place, limit int64) clientv3.Op {
	return clientv3.OpGet(prefix, clientv3.WithPrefix(), clientv3.WithSort(clientv3.SortByCreateRevision, order),
		clientv3.WithMaxCreateRev(place), clientv3.WithLimit(limit))
}

func (s store) list(ctx context.Context, op clientv3.Op) (page *clientv3.GetResponse, err error) {
	err = s.do(ctx, func(ctx context.Context) error {
		answer, err := s.client.Do(ctx, op)
		page = answer.Get()
		return err
	})
	return page, err
}

// join puts a ticket at the end of a queue, and returns its create revision and
// the last page. In an empty queue it is marked as held. A repeat finds the ticket
// there, keeps its place, and has no page.
func (s store) join(ctx context.Context, prefix, name string, r record, id clientv3.LeaseID) (place int64, page *clientv3.GetResponse, err error) {
	put := func(r record) []clientv3.Op {
		return []clientv3.Op{clientv3.OpPut(name, r.String(), clientv3.WithLease(id))}
	}
	empty := []clientv3.Cmp{clientv3.Compare(clientv3.CreateRevision(prefix), "=", 0).WithPrefix()}
	err = s.do(ctx, func(ctx context.Context) error {
		answer, err := s.client.Txn(ctx).
			If(clientv3.Compare(clientv3.CreateRevision(name), "=", 0)).
			Then(clientv3.OpTxn(empty, put(r.granted()), put(r)), listOp(prefix, clientv3.SortDescend, 0, pageSize)).
			Else(clientv3.OpGet(name)).
			Commit()
		if err != nil {
			return err
		}
		found := answer.Responses[len(answer.Responses)-1].GetResponseRange()
		if len(found.GetKvs()) == 0 {
			return errGone
		}
		if place = found.Kvs[0].CreateRevision; answer.Succeeded {
			page = (*clientv3.GetResponse)(found)
		}
		return nil
	})
	return place, page, err
}

// move rewrites a ticket from one lease onto another, in its old place. It never
// makes one anew, and a copy that arrives late cannot undo a later move.
func (s store) move(ctx context.Context, name string, r record, from, to clientv3.LeaseID) error {
	return s.do(ctx, func(ctx context.Context) error {
		answer, err := s.client.Txn(ctx).
			If(clientv3.Compare(clientv3.LeaseValue(name), "=", from)).
			Then(clientv3.OpPut(name, r.String(), clientv3.WithLease(to))).
			Else(clientv3.OpGet(name)).
			Commit()
		if err != nil || answer.Succeeded {
			return err
		}
		if found := answer.Responses[0].GetResponseRange().GetKvs(); len(found) == 0 || found[0].Lease != int64(to) {
			return errGone
		}
		return nil // an earlier try moved it
	})
}

// awaitChange returns when a ticket may have changed since revision, or ctx ends.
func (s store) awaitChange(ctx context.Context, name string, revision int64) {
	// Watch from now and then read, since etcd serves a watch from the past only every 100 ms.
	changes := s.client.Watch(clientv3.WithRequireLeader(ctx), name)
	found, err := s.client.Get(ctx, name, clientv3.WithKeysOnly())
	if err == nil && (len(found.Kvs) == 0 || found.Kvs[0].ModRevision != revision) {
		return
	}
	if err != nil || len((<-changes).Events) == 0 {
		backend.Pause(ctx, retryPause) // a watch that fails at once must not make the caller spin
	}
}
