package etcdlock_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
)

// patience bounds what must happen. Only a test that fails waits this long.
const patience = time.Minute

// A server is a real etcd on loopback.
type server struct {
	t        testing.TB
	endpoint string
	args     []string
	log      string
	cmd      *exec.Cmd
	gone     chan struct{}
}

func startEtcd(t testing.TB) *server { return startCluster(t, 1)[0] }

func startCluster(t testing.TB, size int) []*server {
	t.Helper()
	if _, err := exec.LookPath("etcd"); err != nil {
		t.Skip("etcd is not on PATH: install Debian's etcd-server, or conda-forge's etcd")
	}
	// Another program can take a port between its being found free and etcd's start.
	for attempt := 1; ; attempt++ {
		cluster := planCluster(t, size)
		for _, s := range cluster {
			s.launch()
		}
		err := awaitReady(cluster)
		if err == nil {
			return cluster
		}
		require.Less(t, attempt, 3, "%v", err)
		for _, s := range cluster {
			s.kill()
		}
	}
}

func planCluster(t testing.TB, size int) []*server {
	addresses := freeAddresses(t, 2*size)
	var members []string
	for i := range size {
		members = append(members, fmt.Sprintf("m%d=http://%s", i, addresses[size+i]))
	}
	var cluster []*server
	for i := range size {
		dir, client, peer := t.TempDir(), "http://"+addresses[i], "http://"+addresses[size+i]
		s := &server{t: t, endpoint: addresses[i], log: filepath.Join(dir, "log"), args: []string{
			"--name", fmt.Sprint("m", i), "--data-dir", filepath.Join(dir, "data"),
			"--listen-client-urls", client, "--advertise-client-urls", client,
			"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer,
			"--initial-cluster", strings.Join(members, ","),
		}}
		t.Cleanup(s.kill)
		cluster = append(cluster, s)
	}
	return cluster
}

func freeAddresses(t testing.TB, n int) []string {
	var addresses []string
	for range n {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		defer l.Close()
		addresses = append(addresses, l.Addr().String())
	}
	return addresses
}

func (s *server) launch() {
	log, err := os.Create(s.log)
	require.NoError(s.t, err)
	defer log.Close()
	cmd, gone := exec.Command("etcd", s.args...), make(chan struct{})
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, dieWithParent()
	require.NoError(s.t, cmd.Start())
	s.cmd, s.gone = cmd, gone
	go func() {
		defer close(gone)
		_ = cmd.Wait()
	}()
}

func awaitReady(cluster []*server) error {
	for _, s := range cluster {
		client := connect(s.t, s.endpoint)
		for start := time.Now(); ; time.Sleep(50 * time.Millisecond) {
			ctx, cancel := context.WithTimeout(context.Background(), time.Second)
			_, err := client.Get(ctx, "ready")
			cancel()
			if err == nil {
				break
			}
			if closed(s.gone) || time.Since(start) > patience {
				log, _ := os.ReadFile(s.log)
				return fmt.Errorf("etcd did not start: %w\n%s", err, log)
			}
		}
	}
	return nil
}

func (s *server) kill() {
	if s.cmd != nil {
		_ = s.cmd.Process.Kill()
		<-s.gone
	}
}

func (s *server) restart() {
	s.kill()
	s.launch()
	require.NoError(s.t, awaitReady([]*server{s}))
}

func endpoints(cluster []*server) string {
	var all []string
	for _, s := range cluster {
		all = append(all, s.endpoint)
	}
	return strings.Join(all, ",")
}

// connect takes endpoints that are parted by commas.
func connect(t testing.TB, endpoints string, options ...grpc.DialOption) *clientv3.Client {
	t.Helper()
	redial := backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 1.5, MaxDelay: time.Second}
	client, err := clientv3.New(clientv3.Config{
		Endpoints:   strings.Split(endpoints, ","),
		Logger:      zap.NewNop(),
		DialOptions: append(options, grpc.WithConnectParams(grpc.ConnectParams{Backoff: redial, MinConnectTimeout: patience})),
	})
	require.NoError(t, err)
	t.Cleanup(func() { client.Close() })
	return client
}
