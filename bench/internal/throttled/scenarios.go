package throttled

import (
	"fmt"
	"time"

	"golang.org/x/time/rate"

	"github.com/cloudmut/cloudmut/bench/internal/fakelimit"
)

// A Scenario is a service with some kind of limit.
type Scenario struct {
	Name    string
	Service func(Load) *fakelimit.Service
	Told    Way // x/time/rate, with the limit as its vendor would publish it
}

func (s Scenario) start(l Load) *fakelimit.Service {
	service := s.Service(l)
	service.Latency = l.Latency
	service.Start(l.Seed)
	return service
}

// with returns s, with its service changed by edit.
func (s Scenario) with(name string, edit func(*fakelimit.Service, Load)) Scenario {
	return Scenario{Name: s.Name + ", " + name, Told: s.Told, Service: func(l Load) *fakelimit.Service {
		service := s.Service(l)
		edit(service, l)
		return service
	}}
}

// Unlimited has no limit.
var Unlimited = Scenario{
	Name: "no limit", Told: Told(rate.Inf, 0),
	Service: func(Load) *fakelimit.Service { return &fakelimit.Service{Limit: fakelimit.None{}} },
}

// Bucket is a token bucket.
func Bucket(size, refill float64) Scenario {
	return Scenario{
		Name: fmt.Sprintf("bucket of %g, %g a second", size, refill), Told: Told(rate.Limit(refill), int(size)),
		Service: func(Load) *fakelimit.Service {
			return &fakelimit.Service{Limit: &fakelimit.Bucket{Size: size, Refill: refill}}
		},
	}
}

// The buckets that the clouds publish.
var (
	EC2Reads   = Bucket(100, 20)
	EC2Changes = Bucket(50, 5)
	ARMReads   = Bucket(250, 25)
	ARMWrites  = Bucket(200, 10)
	Route53    = Bucket(5, 5)
)

// FixedMinute accepts some calls in each minute of the clock. The seed says where in a minute the run starts.
func FixedMinute(calls int) Scenario {
	return Scenario{
		Name: fmt.Sprintf("%d in each fixed minute", calls), Told: Told(rate.Limit(calls)/60, 1),
		Service: func(l Load) *fakelimit.Service {
			offset := time.Duration(l.Seed) * 23 * time.Second % time.Minute
			return &fakelimit.Service{Limit: &fakelimit.FixedWindow{Calls: calls, Period: time.Minute, Offset: offset}}
		},
	}
}

// Sliding accepts some requests in any period, and counts those that it rejects.
func Sliding(calls int, period time.Duration) Scenario {
	return Scenario{
		Name: fmt.Sprintf("%d in %g minutes, rejections counted", calls, period.Minutes()),
		Told: Told(rate.Every(period/time.Duration(calls-1)), 1),
		Service: func(Load) *fakelimit.Service {
			return &fakelimit.Service{Limit: &fakelimit.SlidingWindow{Calls: calls, Period: period}}
		},
	}
}

// RetryAfter is s, with Retry-After on its rejections.
func (s Scenario) RetryAfter() Scenario {
	return s.with("`Retry-After`", func(service *fakelimit.Service, _ Load) { service.RetryAfter = true })
}

// Noisy is s, with a share of its requests rejected at random.
func (s Scenario) Noisy(share float64) Scenario {
	return s.with(fmt.Sprintf("%g%% random 429s", 100*share), func(service *fakelimit.Service, _ Load) { service.Noise = share })
}

// Stray is s, with its hundredth request rejected.
func (s Scenario) Stray() Scenario {
	return s.with("one stray 429", func(service *fakelimit.Service, _ Load) { service.Stray = 100 })
}

// HotResource is s, where a tenth of the calls are also under a bucket of their resource's own.
func (s Scenario) HotResource(size, refill float64) Scenario {
	return s.with(fmt.Sprintf("%g a second for one resource", refill), func(service *fakelimit.Service, _ Load) {
		service.Limit = fakelimit.OneResource{Shared: service.Limit, Own: &fakelimit.Bucket{Size: size, Refill: refill}}
	})
}

// HotAccount is s for account 0, while account 1 has no limit.
func (s Scenario) HotAccount() Scenario {
	return s.with("for one account", func(service *fakelimit.Service, _ Load) {
		service.Limit = fakelimit.EachAccount{service.Limit, fakelimit.None{}}
	})
}

// Blip is s, which rejects every request for d, once half the load has come.
func (s Scenario) Blip(d time.Duration) Scenario {
	return s.with(fmt.Sprintf("only 429s for %v", d), func(service *fakelimit.Service, l Load) {
		service.Blip = fakelimit.Blip{From: l.Calls / 2, For: d}
	})
}

// Charging is the bucket s, which takes a token for a rejection too.
func (s Scenario) Charging() Scenario {
	return s.with("rejections charged", func(service *fakelimit.Service, _ Load) { service.Limit.(*fakelimit.Bucket).Charges = true })
}

// Stranger is the bucket s, of whose refill another client takes half for a while.
func (s Scenario) Stranger() Scenario { return s.changing("a stranger takes half for a while", 0.5, 1) }

// HalvesAndDoubles is the bucket s, whose refill falls to half and then rises to twice what it was at first.
func (s Scenario) HalvesAndDoubles() Scenario { return s.changing("then half, then double", 0.5, 2) }

// changing scales the refill at a quarter, and at three quarters, of the time that the load would have taken.
func (s Scenario) changing(name string, first, second float64) Scenario {
	return s.with(name, func(service *fakelimit.Service, l Load) {
		b := service.Limit.(*fakelimit.Bucket)
		quarter := time.Duration(float64(l.Calls) / b.Refill / 4 * float64(time.Second))
		b.Changes = []fakelimit.Change{{At: quarter, Refill: first * b.Refill}, {At: 3 * quarter, Refill: second * b.Refill}}
	})
}
