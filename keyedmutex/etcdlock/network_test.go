package etcdlock_test

import (
	"context"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// A cable is a client's way to etcd. Once cut it swallows all that is sent
// either way and closes nothing, as a partition does.
type cable struct {
	only string // the one endpoint that it leads to; empty for all
	cut  atomic.Bool
}

func (c *cable) sever() { c.cut.Store(true) }

func (c *cable) option() grpc.DialOption {
	return grpc.WithContextDialer(func(ctx context.Context, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil || c.only != "" && c.only != address {
			return conn, err
		}
		return &cabled{Conn: conn, cable: c}, nil
	})
}

type cabled struct {
	net.Conn
	cable *cable
}

func (c *cabled) Read(p []byte) (int, error) {
	for {
		if n, err := c.Conn.Read(p); err != nil || !c.cable.cut.Load() {
			return n, err
		}
	}
}

func (c *cabled) Write(p []byte) (int, error) {
	if c.cable.cut.Load() {
		return io.Discard.Write(p)
	}
	return c.Conn.Write(p)
}

// afterAnswer calls fn once etcd has carried out the nth request of a method,
// for each n, and gives the client fn's error in place of the answer.
func afterAnswer(fn func(method string, n int) error) grpc.DialOption {
	var mu sync.Mutex // guards seen
	seen := map[string]int{}
	return grpc.WithChainUnaryInterceptor(func(ctx context.Context, method string, req, reply any, cc *grpc.ClientConn, send grpc.UnaryInvoker, o ...grpc.CallOption) error {
		if err := send(ctx, method, req, reply, cc, o...); err != nil {
			return err
		}
		method = method[strings.LastIndex(method, "/")+1:]
		mu.Lock()
		seen[method]++
		n := seen[method]
		mu.Unlock()
		return fn(method, n)
	})
}

// delayedTxn fails the nth Txn unsent, and delivers it once the late'th has been
// carried out, as a member does that was stalled with it.
func delayedTxn(n, late int64) grpc.DialOption {
	var (
		seen    atomic.Int64
		delayed atomic.Value
	)
	return grpc.WithChainUnaryInterceptor(func(ctx context.Context, method string, req, reply any, cc *grpc.ClientConn, send grpc.UnaryInvoker, o ...grpc.CallOption) error {
		if !strings.HasSuffix(method, "/Txn") {
			return send(ctx, method, req, reply, cc, o...)
		}
		switch seen.Add(1) {
		case n:
			delayed.Store(req)
			return status.Error(codes.Unavailable, "request timed out")
		case late:
			defer func() { _ = send(ctx, method, delayed.Load(), new(etcdserverpb.TxnResponse), cc, o...) }()
		}
		return send(ctx, method, req, reply, cc, o...)
	})
}
