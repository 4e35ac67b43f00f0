package sdktest_test

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"google.golang.org/api/alloydb/v1"
	"google.golang.org/api/compute/v1"
	"google.golang.org/api/container/v1"
	"google.golang.org/api/option"
	"google.golang.org/api/sqladmin/v1"

	"github.com/cloudmut/cloudmut/gcphttp"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/keyedmutex"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	host     = "google.invalid"
	location = "projects/p/locations/l"
	network  = "/compute/v1/projects/p/global/networks/hub"
	router   = "/compute/v1/projects/p/regions/r/routers/edge"
)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// over returns the Transport of one process.
func over(base http.RoundTripper) *gcphttp.Transport {
	return &gcphttp.Transport{Base: base, Locks: new(keyedmutex.Mutex)}
}

// keyFor is a Transport's Keys, which gives all requests with that method one key.
func keyFor(method string) func(*http.Request) ([]string, bool) {
	return func(r *http.Request) ([]string, bool) { return []string{"parent"}, r.Method == method }
}

// connect returns a service at a custom endpoint. Given its own http.Client, that looks for no credentials.
func connect[S any](t *testing.T, newService func(context.Context, ...option.ClientOption) (S, error), basePath string, client *http.Client) S {
	service, err := newService(t.Context(), option.WithEndpoint("https://"+host+basePath), option.WithHTTPClient(client), option.WithTelemetryDisabled())
	require.NoError(t, err)
	return service
}

func newCompute(t *testing.T, client *http.Client) *compute.Service {
	return connect(t, compute.NewService, "/compute/v1/", client)
}

// await polls each second, as a call site does that knows nothing of the Transport.
func await[Op any](ctx context.Context, op Op, err error, done func(Op) bool, poll func(Op) (Op, error)) error {
	for first := true; err == nil && !done(op); first = false {
		if !first {
			if err := kit.Sleep(ctx, time.Second); err != nil {
				return err
			}
		}
		op, err = poll(op)
	}
	return err
}

// An api makes children of one parent. Its create returns when the operation has ended.
type api struct {
	name    string
	connect func(*testing.T, *http.Client) (create func(name string) error)
}

var (
	databases = api{"databases", func(t *testing.T, client *http.Client) func(string) error {
		s := connect(t, sqladmin.NewService, "/", client)
		return func(name string) error {
			op, err := s.Databases.Insert("p", "main", &sqladmin.Database{Name: name}).Do()
			return await(t.Context(), op, err, func(op *sqladmin.Operation) bool { return op.Status == "DONE" },
				func(op *sqladmin.Operation) (*sqladmin.Operation, error) { return s.Operations.Get("p", op.Name).Do() })
		}
	}}
	nodePools = api{"node pools", func(t *testing.T, client *http.Client) func(string) error {
		s := connect(t, container.NewService, "/", client).Projects.Locations
		return func(name string) error {
			op, err := s.Clusters.NodePools.Create(location+"/clusters/c", &container.CreateNodePoolRequest{NodePool: &container.NodePool{Name: name}}).Do()
			return await(t.Context(), op, err, func(op *container.Operation) bool { return op.Status == "DONE" },
				func(op *container.Operation) (*container.Operation, error) {
					return s.Operations.Get(location + "/operations/" + op.Name).Do()
				})
		}
	}}
	peerings = api{"peerings", func(t *testing.T, client *http.Client) func(string) error {
		s := newCompute(t, client)
		return func(name string) error {
			op, err := addPeering(s, name).Do()
			return await(t.Context(), op, err, isDone,
				func(op *compute.Operation) (*compute.Operation, error) {
					return s.GlobalOperations.Get("p", op.Name).Do()
				})
		}
	}}
	// AlloyDB's operations are google.longrunning's.
	instances = api{"AlloyDB instances", func(t *testing.T, client *http.Client) func(string) error {
		s := connect(t, alloydb.NewService, "/", client).Projects.Locations
		return func(name string) error {
			op, err := s.Clusters.Instances.Create(location+"/clusters/c", new(alloydb.Instance)).InstanceId(name).Do()
			return await(t.Context(), op, err, func(op *alloydb.Operation) bool { return op.Done },
				func(op *alloydb.Operation) (*alloydb.Operation, error) { return s.Operations.Get(op.Name).Do() })
		}
	}}
	apis = []api{databases, nodePools, peerings, instances}
)

func isDone(op *compute.Operation) bool { return op.Status == "DONE" }

func addPeering(s *compute.Service, name string) *compute.NetworksAddPeeringCall {
	return s.Networks.AddPeering("p", "hub", &compute.NetworksAddPeeringRequest{NetworkPeering: &compute.NetworkPeering{Name: name}})
}

// createAll makes n children at once, through each of the clients in turn. It returns the errors, and how long it took.
func (a api) createAll(t *testing.T, n int, clients ...*http.Client) (failures []error, took time.Duration) {
	var (
		wg sync.WaitGroup
		mu sync.Mutex // guards failures
	)
	creates := make([]func(string) error, len(clients))
	for i, client := range clients {
		creates[i] = a.connect(t, client)
	}
	began := time.Now()
	for i := range n {
		wg.Go(func() {
			if err := creates[i%len(creates)](fmt.Sprint("child", i)); err != nil {
				mu.Lock()
				defer mu.Unlock()
				failures = append(failures, err)
			}
		})
	}
	wg.Wait()
	return failures, time.Since(began)
}
