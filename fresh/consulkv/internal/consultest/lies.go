//go:build unix

package consultest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/consul/api"
)

// SaysEmpty reports whether a plain stale read of prefix succeeds and finds nothing.
func (s *Server) SaysEmpty(ctx context.Context, prefix string) (bool, error) {
	q := Query(ctx)
	q.AllowStale = true
	pairs, meta, err := s.Client.KV().List(prefix, q)
	return err == nil && len(pairs) == 0 && meta.LastIndex > 0, err
}

// Expel takes a follower out of Raft and leaves it running, so that it misses
// every later write. It lasts until the leader next reconciles, within a minute.
func (c *Cluster) Expel(follower *Server) {
	c.t.Helper()
	c.Do("remove a peer", func(ctx context.Context, client *api.Client) error {
		err := client.Operator().RaftRemovePeerByAddress(follower.rpc, Write(ctx))
		if err != nil && strings.Contains(err.Error(), "was not found in the Raft configuration") {
			return nil // an earlier try worked
		}
		return err
	})
	time.Sleep(200 * time.Millisecond) // the leader sends it one last batch
}

// RestartLate kills a follower, and starts it once the leader has backed off
// from it. Until the leader's next try, some seconds later, it does not know how
// much of its log is committed, and serves an empty store.
func (c *Cluster) RestartLate(follower *Server) {
	c.t.Helper()
	failures := func() (n int) {
		for _, s := range c.Servers {
			for line := range strings.Lines(s.log()) {
				if strings.Contains(line, "failed to appendEntries") && strings.Contains(line, follower.rpc) {
					n++
				}
			}
		}
		return n
	}
	// The leader's count of failures starts afresh only once the follower has caught up.
	marker := "consultest/" + rand.Text()
	c.Put(marker, "")
	Eventually(c.t, "the follower to catch up", func(ctx context.Context) error {
		behind, err := follower.SaysEmpty(ctx, marker)
		if behind {
			return errors.New("it is behind")
		}
		return err
	})
	before := failures()
	follower.Kill()
	Eventually(c.t, "the leader to back off", func(context.Context) error {
		if n := failures() - before; n < 11 {
			return fmt.Errorf("%d failures so far", n)
		}
		return nil
	})
	follower.Start()
}
