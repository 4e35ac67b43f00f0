// Package fakeconsul is Consul's key-value store as a client sees it through an
// election, as an [http.Handler].
//
// During an election a stale or default read is answered by a server that has
// not caught up. It says that there are no keys, with every sign of health: a
// known leader, recent contact and an index above the true one. A consistent
// read, like a write, waits for the leader and fails after [LeaderTimeout].
package fakeconsul

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// LeaderTimeout is how long a request waits for a leader.
const LeaderTimeout = 7 * time.Second

// Stats is what a [Server] has counted.
type Stats struct {
	Reads        int
	FalseEmpties int // reads told that keys which exist do not
	NoLeader     int // requests that failed for want of one
}

// A Server is safe for concurrent use, and has no goroutines.
type Server struct {
	mu          sync.Mutex // guards everything below
	index       uint64
	pairs       map[string]pair
	tombstones  map[string]uint64 // by deleted key or prefix
	electionEnd time.Time
	changed     chan struct{} // closed and replaced by each write and election
	stats       Stats
}

type pair struct {
	Key                      string
	Value                    []byte
	CreateIndex, ModifyIndex uint64
}

// New returns a server with a leader and no keys.
func New() *Server {
	return &Server{index: 1, pairs: map[string]pair{}, tombstones: map[string]uint64{}, changed: make(chan struct{})}
}

// Elect begins an election that lasts d.
func (s *Server) Elect(d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.electionEnd = time.Now().Add(d)
	s.notify()
}

// Stats returns a copy of the counters.
func (s *Server) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stats
}

func (s *Server) electing() bool { return time.Now().Before(s.electionEnd) }

func (s *Server) notify() {
	close(s.changed)
	s.changed = make(chan struct{})
}

// await reports whether ready came true within d. It gives up the mutex while it waits.
func (s *Server) await(ctx context.Context, d time.Duration, ready func() bool) bool {
	for deadline := time.Now().Add(d); !ready(); {
		pause := time.Until(deadline)
		if pause <= 0 || ctx.Err() != nil {
			return false
		}
		if s.electing() {
			pause = min(pause, time.Until(s.electionEnd))
		}
		changed := s.changed
		s.mu.Unlock()
		select {
		case <-changed:
		case <-time.After(pause):
		case <-ctx.Done():
		}
		s.mu.Lock()
	}
	return true
}

// list returns the true pairs under prefix, and their index. The tombstone of a
// deleted parent is not under prefix, so that index can fall.
func (s *Server) list(prefix string) ([]pair, uint64) {
	var pairs []pair
	index := uint64(1)
	for _, key := range slices.Sorted(maps.Keys(s.pairs)) {
		if strings.HasPrefix(key, prefix) {
			pairs = append(pairs, s.pairs[key])
			index = max(index, s.pairs[key].ModifyIndex)
		}
	}
	for key, deleted := range s.tombstones {
		if strings.HasPrefix(key, prefix) {
			index = max(index, deleted)
		}
	}
	return pairs, index
}

func (s *Server) put(key string, value []byte) {
	s.index++
	p, exists := s.pairs[key]
	if !exists {
		p = pair{Key: key, CreateIndex: s.index}
	}
	p.Value, p.ModifyIndex = value, s.index
	s.pairs[key] = p
	s.notify()
}

func (s *Server) remove(key string, tree bool) {
	s.index++
	maps.DeleteFunc(s.pairs, func(k string, _ pair) bool { return k == key || tree && strings.HasPrefix(k, key) })
	s.tombstones[key] = s.index
	s.notify()
}
