//go:build unix

package consultest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/hashicorp/consul/api"
	"github.com/stretchr/testify/require"
)

// A Cluster is three servers, ended with the test. Only [Start] makes one.
type Cluster struct {
	Servers []*Server

	t *testing.T
}

// Options configures a cluster. The zero value has no ACLs.
type Options struct {
	ACLs bool // deny by default
}

// Start returns when all three servers vote. It skips the test if there is no consul program.
func Start(t *testing.T, o Options) *Cluster {
	t.Helper()
	if _, err := exec.LookPath("consul"); err != nil {
		t.Skip("needs consul on PATH: micromamba create -p DIR -c conda-forge consul, then add DIR/bin")
	}
	c := &Cluster{t: t}
	var peers []string
	for range 3 {
		s := &Server{t: t, dir: t.TempDir(), Address: freeAddress(t), rpc: freeAddress(t), serf: freeAddress(t)}
		s.Client = NewClient(t, s.Address, NewTransport(t))
		c.Servers = append(c.Servers, s)
		peers = append(peers, s.serf)
	}
	for i, s := range c.Servers {
		s.configure(fmt.Sprint("server", i), peers, o)
		t.Cleanup(func() {
			s.Kill()
			if log := s.log(); t.Failed() {
				t.Logf("the end of server%d's log:\n%s", i, log[max(0, len(log)-2000):])
			}
		})
		s.Start()
	}
	c.Whole()
	return c
}

func (s *Server) configure(name string, peers []string, o Options) {
	type object = map[string]any
	config := object{
		"server": true, "bootstrap_expect": len(peers), "node_name": name, "datacenter": "dc1",
		"data_dir": filepath.Join(s.dir, "data"), "bind_addr": "127.0.0.1", "client_addr": "127.0.0.1",
		"retry_join": peers, "retry_interval": "200ms",
		"disable_update_check": true, "disable_host_node_id": true,
		"performance": object{"raft_multiplier": 1},
		"autopilot":   object{"cleanup_dead_servers": false, "server_stabilization_time": "1s"},
		"ports": object{
			"http": port(s.Address), "server": port(s.rpc), "serf_lan": port(s.serf),
			"serf_wan": -1, "dns": -1, "grpc": -1,
		},
	}
	if o.ACLs {
		config["primary_datacenter"] = "dc1"
		config["acl"] = object{"enabled": true, "default_policy": "deny", "tokens": object{"master": RootToken, "agent": RootToken}}
	}
	text, err := json.Marshal(config)
	require.NoError(s.t, err)
	require.NoError(s.t, os.WriteFile(filepath.Join(s.dir, "config.json"), text, 0o600))
}

// Whole waits until three servers vote and each can reach the leader.
func (c *Cluster) Whole() (leader *Server, followers []*Server) {
	c.t.Helper()
	Eventually(c.t, "three voters and a leader", func(ctx context.Context) error {
		var raft *api.RaftConfiguration
		for _, s := range c.Servers {
			var err error
			if raft, err = s.Client.Operator().RaftGetConfiguration(Query(ctx)); err != nil {
				return err
			}
		}
		leader, followers = nil, nil
		for _, peer := range raft.Servers {
			s := c.Servers[slices.IndexFunc(c.Servers, func(s *Server) bool { return s.rpc == peer.Address })]
			if peer.Leader {
				leader = s
			} else if peer.Voter {
				followers = append(followers, s)
			}
		}
		if leader == nil || len(followers) != 2 {
			return fmt.Errorf("leader: %t, voting followers: %d", leader != nil, len(followers))
		}
		return nil
	})
	return leader, followers
}

// Kill ends every server.
func (c *Cluster) Kill() {
	for _, s := range c.Servers {
		s.Kill()
	}
}

// Restart kills every server and starts them again. It does not wait for them.
func (c *Cluster) Restart() {
	c.Kill()
	for _, s := range c.Servers {
		s.Start()
	}
}
