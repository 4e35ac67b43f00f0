package etcdlock_test

import (
	"context"
	"log"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/etcdlock"
)

// This needs an etcd on this machine, so it is compiled but not run.
func Example() {
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{"127.0.0.1:2379"}})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	backend, err := etcdlock.New(client, etcdlock.Options{})
	if err != nil {
		log.Fatal(err)
	}
	keyedmutex.SetDefault(&keyedmutex.Mutex{Backend: backend})

	held, err := keyedmutex.Default().Lock(context.Background(), "clusters/analytics")
	if err != nil {
		log.Fatal(err)
	}
	defer held.Unlock()
	changeCluster(held.Context()) // which ends if the lease is lost
}

func changeCluster(ctx context.Context) { log.Print("changing the cluster: ", ctx.Err()) }
