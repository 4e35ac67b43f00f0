package regions

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"
)

// Slowest is the latency of the farthest region.
const Slowest = 900 * time.Millisecond

// A World is 30 fake regions that hold one resource.
type World struct {
	names   []string
	regions map[string]*region
	version atomic.Int64 // the resource's; a write reaches every region at once
}

type region struct {
	latency time.Duration
	fetches atomic.Int64
}

// newWorld has latencies that rise as a square, from 30 ms: most regions are near, and a few are far.
func newWorld() *World {
	const count, nearest = 30, 30 * time.Millisecond
	w := &World{regions: map[string]*region{}}
	for i := range count {
		name := fmt.Sprint("region-", i)
		w.names = append(w.names, name)
		w.regions[name] = &region{latency: nearest + (Slowest-nearest)*time.Duration(i*i)/((count-1)*(count-1))}
	}
	return w
}

// fetch returns the version that a region had when it was asked.
func (w *World) fetch(_ context.Context, name string) (int64, error) {
	r, version := w.regions[name], w.version.Load()
	r.fetches.Add(1)
	time.Sleep(r.latency)
	return version, nil
}
