package consulkv

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/consul/api"

	"github.com/cloudmut/cloudmut/classify"
)

var (
	errNoIndex  = errors.New("the answer has no X-Consul-Index, so it is not Consul's: check the address and any proxy")
	errFiltered = errors.New("ACLs filtered the answer: the token may not read all of it")
)

// judge names the source in err and gives err the kind that decides whether Watch goes on.
func (s *source[T]) judge(ctx context.Context, err error) error {
	var dns *net.DNSError
	v := classify.Of(err)
	switch {
	case errors.Is(err, errFiltered):
		v.Kind, v.Reason = classify.Denied, "consul: filtered by ACLs"
	case isUnknownToken(err):
		v.Kind, v.Reason = classify.Propagating, "consul: a server that is catching up does not know the token"
	case errors.As(err, &dns):
		v.Kind, v.Reason = classify.Transient, "consul: a name from service discovery is gone while its servers are"
	case ctx.Err() != nil:
		return s.named(err)
	case v.Kind == classify.Unknown:
		v.Kind, v.Reason = classify.Transient, "consul: no usable answer, and a read is safe to repeat"
	}
	return classify.Mark(s.named(err), v)
}

func (s *source[T]) named(err error) error {
	if dc := s.options.Datacenter; dc != "" {
		return fmt.Errorf("consul %s in datacenter %q: %w", s.name, dc, err)
	}
	return fmt.Errorf("consul %s: %w", s.name, err)
}

func isUnknownToken(err error) bool {
	var status api.StatusError
	return errors.As(err, &status) && strings.Contains(status.Body, "ACL not found")
}

// tokenGrace is twice the default time for which Consul caches a token's look-up.
const tokenGrace = time.Minute

// A tokenDoubt tells a deleted token from one that the servers have not caught
// up with. Both are 403 "ACL not found", even on a consistent read, and a
// restarted cluster says so of every token in the log that it has yet to replay.
type tokenDoubt struct {
	mu    sync.Mutex // guards since
	since time.Time  // when the run of such answers began; zero outside one
}

// weigh takes the outcome of each authoritative read, and makes it Denied once
// nothing else has been heard for tokenGrace.
func (d *tokenDoubt) weigh(err error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case !isUnknownToken(err):
		d.since = time.Time{}
	case d.since.IsZero():
		d.since = time.Now()
	case time.Since(d.since) >= tokenGrace:
		v := classify.Of(err)
		v.Kind, v.Reason = classify.Denied, "consul: the token has been unknown for a minute"
		return classify.Mark(err, v)
	}
	return err
}
