//go:build unix

package consultest

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"

	"github.com/hashicorp/consul/api"
)

// Do repeats an idempotent request, at one server after another, until it works.
func (c *Cluster) Do(what string, request func(context.Context, *api.Client) error) {
	c.t.Helper()
	turn := 0
	Eventually(c.t, what, func(ctx context.Context) error {
		turn++
		return request(ctx, c.Servers[turn%len(c.Servers)].Client)
	})
}

// Put writes one key.
func (c *Cluster) Put(key, value string) {
	c.t.Helper()
	c.Do("put "+key, func(ctx context.Context, client *api.Client) error {
		_, err := client.KV().Put(&api.KVPair{Key: key, Value: []byte(value)}, Write(ctx))
		return err
	})
}

// DeleteTree deletes every key that starts with prefix.
func (c *Cluster) DeleteTree(prefix string) {
	c.t.Helper()
	c.Do("delete "+prefix, func(ctx context.Context, client *api.Client) error {
		_, err := client.KV().DeleteTree(prefix, Write(ctx))
		return err
	})
}

// Snapshot saves the whole state.
func (c *Cluster) Snapshot() (snapshot []byte) {
	c.t.Helper()
	c.Do("save a snapshot", func(ctx context.Context, client *api.Client) error {
		body, _, err := client.Snapshot().Save(Query(ctx))
		if err != nil {
			return err
		}
		defer body.Close()
		snapshot, err = io.ReadAll(body)
		return err
	})
	return snapshot
}

// Restore goes back to a snapshot.
func (c *Cluster) Restore(snapshot []byte) {
	c.t.Helper()
	c.Do("restore a snapshot", func(ctx context.Context, client *api.Client) error {
		return client.Snapshot().Restore(Write(ctx), bytes.NewReader(snapshot))
	})
}

// NewToken makes a token with a policy of its own, whose rules setRules replaces.
func (c *Cluster) NewToken(rules string) (secret string, setRules func(string)) {
	c.t.Helper()
	var policy *api.ACLPolicy
	c.Do("make a token", func(ctx context.Context, client *api.Client) (err error) {
		policy, _, err = client.ACL().PolicyCreate(&api.ACLPolicy{Name: rand.Text(), Rules: rules}, Write(ctx))
		if err != nil {
			return err
		}
		token, _, err := client.ACL().TokenCreate(&api.ACLToken{Policies: []*api.ACLLink{{ID: policy.ID}}}, Write(ctx))
		if err == nil {
			secret = token.SecretID
		}
		return err
	})
	return secret, func(rules string) {
		c.Do("change a policy", func(ctx context.Context, client *api.Client) error {
			_, _, err := client.ACL().PolicyUpdate(&api.ACLPolicy{ID: policy.ID, Name: policy.Name, Rules: rules}, Write(ctx))
			return err
		})
	}
}

// LengthenLog writes enough that a restarted server takes a noticeable time to replay it.
func (c *Cluster) LengthenLog() {
	c.t.Helper()
	for batch := range 100 {
		var ops api.TxnOps
		for i := range 64 {
			ops = append(ops, &api.TxnOp{KV: &api.KVTxnOp{Verb: api.KVSet, Key: fmt.Sprint("filler/", batch, "/", i)}})
		}
		c.Do("write filler", func(ctx context.Context, client *api.Client) error {
			_, _, _, err := client.Txn().Txn(ops, Query(ctx))
			return err
		})
	}
}
