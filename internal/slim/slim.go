// Package slim has a map whose memory follows what it holds now. Go's own
// keeps the size of its busiest moment.
package slim

import "maps"

// A Map is a map that shrinks. The zero value is empty. It is not safe for concurrent use.
type Map[K comparable, V any] struct {
	m    map[K]V
	peak int // the most that m has held
}

// Get returns the value of key, or the zero value.
func (s *Map[K, V]) Get(key K) V { return s.m[key] }

// Set stores value under key.
func (s *Map[K, V]) Set(key K, value V) {
	if s.m == nil {
		s.m = make(map[K]V)
	}
	s.m[key] = value
	s.peak = max(s.peak, len(s.m))
}

// Delete removes key. The deletions that shrank the map pay for copying what is left.
func (s *Map[K, V]) Delete(key K) {
	delete(s.m, key)
	if s.peak > 256 && len(s.m) < s.peak/8 {
		smaller := make(map[K]V, len(s.m))
		maps.Copy(smaller, s.m)
		s.m, s.peak = smaller, len(smaller)
	}
}
