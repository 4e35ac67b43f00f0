// Package fakelimit is a service that does nothing but enforce a rate limit.
package fakelimit

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/cloudmut/cloudmut/classify"
)

// Resources is how many resources the calls are spread over.
const Resources = 10

// A Request is what a Service is asked, and by which account.
type Request struct{ Account, Resource, Operation int }

// A Service answers each request after Latency ± 30%, and applies its Limit half-way through.
type Service struct {
	Limit      Limit
	Latency    time.Duration
	RetryAfter bool    // a rejection says, in whole seconds, when a request would be accepted
	Noise      float64 // the share of requests that are rejected at random
	Stray      int     // the number of one request that is rejected for no reason, counted from 1
	Blip       Blip
	Slow       time.Duration // how much longer a request for resource 0 takes, once it is accepted

	mu      sync.Mutex // guards Limit and the fields below
	random  *rand.Rand
	began   time.Time
	arrived int
	refused bool // some rejection has reached its caller
	stats   Stats
}

// A Blip rejects every request for some time, from the request with some number on.
type Blip struct {
	From int
	For  time.Duration

	until time.Duration
}

// Stats counts a Service's answers.
type Stats struct {
	Served, Rejected int
	// OpeningWave is how many of the rejected requests were sent before any
	// rejection had come back. No client could have avoided those without being told the limit.
	OpeningWave int
}

// Start starts the service's clock, and seeds its latencies and noise.
func (s *Service) Start(seed uint64) {
	s.began, s.random = time.Now(), rand.New(rand.NewPCG(seed, 0))
}

// Stats returns the counts so far.
func (s *Service) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stats
}

// The reasons for a rejection.
var (
	ErrRate         = errors.New("rate exceeded")
	ErrResourceRate = errors.New("the resource's own rate exceeded")
)

// Call sends one request. Its error is classify.Throttled, or that of ctx if that
// ends before the answer comes. The request is carried out all the same.
func (s *Service) Call(ctx context.Context, r Request) error {
	s.mu.Lock()
	opening, oneWay := !s.refused, time.Duration(float64(s.Latency)*(0.35+0.3*s.random.Float64()))
	s.mu.Unlock()

	time.Sleep(oneWay)
	err := s.answer(r, opening)
	if err == nil && r.Resource == 0 {
		oneWay += s.Slow
	}
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) <= oneWay {
		<-ctx.Done()
		return ctx.Err()
	}
	time.Sleep(oneWay)

	s.mu.Lock()
	defer s.mu.Unlock()
	s.refused = s.refused || err != nil
	return err
}

func (s *Service) answer(r Request, opening bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Since(s.began)
	if s.arrived++; s.arrived == s.Blip.From {
		s.Blip.until = now + s.Blip.For
	}
	wait, reason := s.Limit.Wait(now, r), ErrRate
	if l, ok := s.Limit.(OneResource); ok && wait > 0 && l.Shared.Wait(now, r) == 0 {
		reason = ErrResourceRate
	}
	accepted := wait == 0 && s.arrived != s.Stray && now >= s.Blip.until && s.random.Float64() >= s.Noise
	s.Limit.Record(now, r, accepted)
	if accepted {
		s.stats.Served++
		return nil
	}
	s.stats.Rejected++
	if opening {
		s.stats.OpeningWave++
	}
	v := classify.Verdict{Kind: classify.Throttled}
	if s.RetryAfter {
		v.RetryAfter = wait.Truncate(time.Second) + time.Second
	}
	return classify.Mark(reason, v)
}

// LeastTime is how long callers who know the limit exactly take for some calls. It uses up s's Limit.
// They have openingWave requests rejected when they first meet it, which costs time only where rejections are charged.
func (s *Service) LeastTime(callers, calls, openingWave int) time.Duration {
	sent := make([]time.Duration, calls)
	var now time.Duration
	for n := range sent {
		r := Request{Resource: n % Resources}
		if n >= callers {
			now = max(now, sent[n-callers]+s.Latency)
		}
		for ; openingWave > 0 && s.Limit.Wait(now, r) > 0; openingWave-- {
			s.Limit.Record(now, r, false)
		}
		for wait := s.Limit.Wait(now, r); wait > 0; wait = s.Limit.Wait(now, r) {
			now += wait
		}
		s.Limit.Record(now, r, true)
		sent[n] = now
	}
	return now + s.Latency
}
