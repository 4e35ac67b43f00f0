package consul

import (
	"context"

	"github.com/hashicorp/consul/api"
)

// StaleWatch renders what each stale blocking query returns, as a template daemon
// does. It takes the usual care: an answer with no known leader is passed over.
func StaleWatch(ctx context.Context, kv *api.KV, prefix string, render func([]string) error) error {
	options := api.QueryOptions{AllowStale: true}
	for {
		pairs, meta, err := kv.List(prefix, options.WithContext(ctx))
		if err != nil {
			return err
		}
		unchanged := meta.LastIndex == options.WaitIndex
		options.WaitIndex = meta.LastIndex
		if unchanged || !meta.KnownLeader {
			continue
		}
		var values []string
		for _, pair := range pairs {
			values = append(values, string(pair.Value))
		}
		if err := render(values); err != nil {
			return err
		}
	}
}
