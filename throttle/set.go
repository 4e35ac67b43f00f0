package throttle

import (
	"sync"
	"weak"

	"github.com/cloudmut/cloudmut/classify"
)

// A Set has a Throttle for each key, such as a region and an action. It forgets those that limit nothing
// and that nobody holds, so the keys may be many. The zero value is ready to use.
type Set struct {
	Rules classify.Rules // for each of its Throttles

	mu        sync.Mutex // guards the fields below
	throttles map[string]member
	sweepAt   int // the size of throttles at which those that limit nothing are let go
}

type member struct {
	weak.Pointer[Throttle]
	kept *Throttle // nil once it may be forgotten
}

// For returns the Throttle for key, which is the same each time. A nil *Set gives nil.
// Progress events and errors quote the key, so it should hold no secret.
func (s *Set) For(key string) *Throttle {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	m := s.throttles[key]
	if m.kept != nil {
		return m.kept
	}
	if m.kept = m.Value(); m.kept == nil {
		s.sweep()
		m.kept = &Throttle{Rules: s.Rules}
		m.kept.queues.Main.Name, m.Pointer = key, weak.Make(m.kept)
	}
	s.throttles[key] = m
	return m.kept
}

func (s *Set) sweep() {
	if len(s.throttles) < s.sweepAt {
		return
	}
	live := map[string]member{} // a new map, since one never shrinks
	for key, m := range s.throttles {
		if t := m.Value(); t != nil {
			if m.kept = nil; t.queues.IsLimiting() {
				m.kept = t
			}
			live[key] = m
		}
	}
	s.throttles, s.sweepAt = live, len(live)+len(live)/4+1024
}
