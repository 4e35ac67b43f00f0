package etcdlock

import (
	"fmt"
	"slices"

	"go.etcd.io/etcd/api/v3/mvccpb"

	"github.com/cloudmut/cloudmut/keyedmutex"
)

// A ticket is a claim as it was read from etcd.
type ticket struct {
	record
	name     string
	revision int64 // of its last change
}

// ticketsAhead returns what comes before own in a queue, or all of it if own is empty.
func ticketsAhead(queue []*mvccpb.KeyValue, own string) ([]ticket, error) {
	if own != "" {
		i := slices.IndexFunc(queue, func(kv *mvccpb.KeyValue) bool { return string(kv.Key) == own })
		if i < 0 {
			return nil, errGone
		}
		queue = queue[:i]
	}
	tickets := make([]ticket, len(queue))
	for i, kv := range queue {
		r, err := parseRecord(kv.Key, kv.Value)
		if err != nil {
			return nil, err
		}
		tickets[i] = ticket{record: r, name: string(kv.Key), revision: kv.ModRevision}
	}
	return tickets, nil
}

// obstacle returns the first of the tickets ahead that a claim must wait for, or nil.
func obstacle(ahead []ticket, shared bool) *ticket {
	for i, t := range ahead {
		if !shared || !t.Shared {
			return &ahead[i]
		}
	}
	return nil
}

// holder returns whom to name for a queue that is not empty: one who holds the
// key, or else the cool-down at its front.
func holder(queue []ticket) *ticket {
	for i, t := range queue {
		if obstacle(queue[:i], t.Shared) != nil {
			break
		}
		if t.Cooling <= 0 {
			return &queue[i]
		}
	}
	return &queue[0]
}

func (t *ticket) state() string {
	switch {
	case t.Cooling > 0:
		return "cooling down"
	case t.Holder == "":
		return fmt.Sprintf("held by process %d on %q", t.PID, t.Host)
	}
	return fmt.Sprintf("held by %q in process %d on %q", t.Holder, t.PID, t.Host)
}

func (t *ticket) explain(e *keyedmutex.Error) {
	if t.Cooling > 0 {
		e.Err = fmt.Errorf("%w (in a cool-down of %v)", e.Err, t.Cooling)
		return
	}
	e.Holder = t.Holder
	e.Err = fmt.Errorf("%w (process %d on %q is in the way)", e.Err, t.PID, t.Host)
}
