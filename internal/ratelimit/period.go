package ratelimit

import (
	"math"
	"slices"
	"time"
)

// recentRequests is how far back rejections count toward a cut.
const recentRequests = 200

// A period is the requests since the last cut.
type period struct {
	after     request // the last one before it
	began     time.Time
	firstRate float64
	idle      time.Duration // in long gaps between requests, which say little of the limit

	resumed     bool  // it began with a guess at the rate, and ends as an open period does
	steadyUntil int64 // the rate does not rise before the request with this number

	rejected int64
	probes   int64   // those of the rejections that came before any request had passed
	ignored  int64   // rejections that are treated as if they had not been sent
	recent   []int64 // the numbers of the latest rejections, less ignored, in order
}

func (p *period) has(r request) bool { return r.number > p.after.number }

// length is the time from the period's start to t, less the idle time.
func (p *period) length(t time.Time) time.Duration { return max(t.Sub(p.after.sent)-p.idle, 0) }

func (p *period) add(rejected request) {
	p.rejected++
	p.recent = append(p.recent, rejected.number-p.ignored)
	slices.Sort(p.recent)
	tooOld := p.newest() - recentRequests
	p.recent = slices.DeleteFunc(p.recent, func(number int64) bool { return number <= tooOld })
}

func (p *period) newest() int64 { return p.recent[len(p.recent)-1] }

// passed is how many requests, up to the newest rejection, were not rejected.
func (p *period) passed() int64 { return p.newest() - p.after.number - p.rejected }

// tooMany reports whether the latest requests, over any span, have too many rejections for that share of noise.
func (p *period) tooMany(noise float64) bool {
	for i := range p.recent {
		if p.tooManyFrom(i, noise) {
			return true
		}
	}
	return false
}

// rose is tooMany for a rise in rejections: the noise is the share that was rejected before the span, and no less than least.
func (p *period) rose(least float64) bool {
	const (
		prior   = 10 // so many requests with likelyNoise are taken to have come first
		longest = 60 // over a longer span, a small error in that share would pass for a rise
	)
	for i, first := range p.recent {
		requests, rejections := first-1-p.after.number-p.probes, p.rejected-p.probes-int64(len(p.recent)-i)
		before := (float64(rejections) + prior*likelyNoise) / (float64(requests) + prior)
		if p.newest()-first < longest && p.tooManyFrom(i, max(before, least)) {
			return true
		}
	}
	return p.tooMany(mostNoise)
}

// tooManyFrom reports whether the rejections from recent[i] on are too many to be chance: by two, and three standard deviations.
func (p *period) tooManyFrom(i int, noise float64) bool {
	expected := noise * float64(p.newest()-p.recent[i]+1)
	return float64(len(p.recent)-i) >= expected+2+3*math.Sqrt(expected)
}
