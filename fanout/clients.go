package fanout

import (
	"context"
	"sync"
	"time"

	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/flight"
	"github.com/cloudmut/cloudmut/internal/tag"
)

// Clients makes each region's client once, and keeps it. A failure is not
// remembered. Set New before first use, and do not copy a Clients after it.
type Clients[C any] struct {
	// New is required. Its context ends when it returns, or when every caller
	// has left, so the client must not keep it.
	New func(ctx context.Context, region string) (C, error)

	flights flight.Group[string, C]
	mu      sync.Mutex // guards made
	made    map[string]C
}

// Get returns the client for region. Callers who ask while it is being made share the result.
func (c *Clients[C]) Get(ctx context.Context, region string) (C, error) {
	client, ok := c.lookup(region)
	switch {
	case ok:
		return client, nil
	case c.New == nil:
		return client, tag.Misuse("fanout: Clients.New is nil")
	case region == "":
		return client, tag.Misuse("fanout: region is empty")
	}
	return c.flights.Join(ctx, region, func(ctx context.Context, _ func(error), _ time.Time) (C, error) {
		if client, ok := c.lookup(region); ok { // made since this caller looked
			return client, nil
		}
		ctx, cancel := clock.WithTimeout(ctx, 0)
		defer cancel()
		client, err := c.New(ctx, region)
		if err == nil {
			c.keep(region, client)
		}
		return client, err
	})
}

func (c *Clients[C]) lookup(region string) (C, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	client, ok := c.made[region]
	return client, ok
}

func (c *Clients[C]) keep(region string, client C) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.made == nil {
		c.made = map[string]C{}
	}
	c.made[region] = client
}
