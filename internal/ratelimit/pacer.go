package ratelimit

import (
	"math"
	"time"
)

// The pacer's constants were tuned on the scenarios in bench/internal/throttled.
const (
	firstRate = 4.0 // turns a second, when a limit is first met
	leastRate = 0.1
	cutShare  = 0.9 // of the rate that the service accepted

	// Each turn raises the rate by a share of itself: fastGrowth until the limit has
	// been measured, and then slowGrowth, which doubles every doubleEvery requests.
	fastGrowth  = 0.25
	slowGrowth  = 0.0025
	doubleEvery = 80

	shortPause   = 4 * time.Second
	longestPause = time.Minute
	reopenAfter  = time.Minute
	timerSlack   = 10 * time.Millisecond // how late a timer may be without turns being lost
)

// A request is one attempt that was sent. They are numbered from 1, in the order of sending.
type request struct {
	number int64
	sent   time.Time
}

// A pacer decides when the next request may go. The zero value is open.
//
// Its rate rises with each turn until rejections come too close together, and is
// then cut. A limiter has no tokens to spare at either end of the period between two
// cuts, so what it accepted in that period, over the time, is its rate. If everything
// after a cut is rejected too, single probes go out at longer and longer gaps.
// Once one passes, it goes on at the same rate, or faster after a large quota.
//
// It learns from rejections alone. A success may take minutes to report, and
// would come too late.
type pacer struct {
	rate      float64   // turns a second; 0 while open
	accepted  float64   // requests a second in the last period; 0 until there has been one
	next      time.Time // of the next turn
	probeNext bool      // that turn is a probe
	probed    bool      // the last turn was

	last      request       // the newest
	lastBusy  time.Time     // when a call last waited or was rejected
	roundTrip time.Duration // of the last rejection
	period    period
	opening   period // the last in which it was open, with the rejections that came back after its end
	noise     noise
	quota     float64 // requests that passed in about the last minute, not counting the time paused
}

// takeWithoutWaiting takes a turn if one is free at now.
func (p *pacer) takeWithoutWaiting(now time.Time) bool {
	if p.rate > 0 && now.Sub(p.lastBusy) >= reopenAfter {
		*p = pacer{last: p.last, period: period{after: p.last}}
	}
	if p.rate == 0 {
		return true
	}
	if now.Before(p.next) {
		return false
	}
	p.take(now)
	return true
}

// takeAfterWaiting takes the turn that is due.
func (p *pacer) takeAfterWaiting(now time.Time) {
	p.lastBusy = now
	p.take(later(p.next, now.Add(-timerSlack)))
}

func (p *pacer) take(at time.Time) {
	if p.probeNext { // unless it is rejected in this time, the others follow
		p.next, p.probeNext, p.probed = at.Add(max(p.interval(), 2*p.roundTrip)), false, true
		return
	}
	if p.probed {
		p.resume(at)
	}
	p.next = at.Add(p.interval())
	p.rate += p.growth(at)
}

func (p *pacer) interval() time.Duration { return time.Duration(float64(time.Second) / p.rate) }

// growth is what one turn adds to the rate. It is bounded by the round trip,
// because what is sent in the round trip after the limit is passed is rejected.
func (p *pacer) growth(now time.Time) float64 {
	if p.last.number < p.period.steadyUntil {
		return 0
	}
	perRoundTrip := 1 / p.roundTrip.Seconds()
	fast := min(fastGrowth*p.rate, 0.25*perRoundTrip, 1.5)
	if p.accepted == 0 {
		return fast
	}
	// At a low rate time counts in place of requests, or recovering would take hours.
	age := max(float64(p.last.number-p.period.after.number), 2*p.period.length(now).Seconds())
	// A round trip of over a second is an SDK's own retries. It must not keep a rate that was cut too far down for minutes.
	return min(fast, slowGrowth*math.Exp2(age/doubleEvery)*p.rate, 0.025*max(perRoundTrip, 1))
}

// countRequest returns the number of a request that is sent now.
func (p *pacer) countRequest(now time.Time) int64 {
	if p.rate > 0 {
		p.period.idle += max(0, now.Sub(p.last.sent)-max(2*time.Second, 2*p.interval()))
	}
	if !p.probed {
		p.quota *= math.Exp(-now.Sub(p.last.sent).Minutes())
	}
	p.last, p.quota = request{p.last.number + 1, now}, p.quota+1
	if p.rate < p.accepted {
		p.noise.sent(p.last)
	}
	return p.last.number
}

// ignore leaves out a rejection that says nothing of the shared limit.
func (p *pacer) ignore(r request) {
	p.quota--
	if p.period.has(r) {
		p.period.ignored++
		p.noise.ignore(r)
	}
}

// rejected learns from a rejection. One that was sent before the last cut has been allowed for.
func (p *pacer) rejected(now time.Time, r request, retryAfter time.Duration) {
	p.quota--
	if !p.period.has(r) {
		if p.accepted == 0 && p.opening.has(r) {
			p.opening.add(r)
		}
		return
	}
	p.lastBusy, p.roundTrip = now, min(now.Sub(r.sent), shortPause)
	p.period.add(r)
	if p.rate == 0 || p.period.resumed {
		if p.period.tooMany(noiseWhileOpen) {
			p.opening = p.period
			p.cut(now, firstRate)
			p.probeNext = p.hasLargeQuota()
		}
		return
	}
	if p.period.passed() <= 0 {
		p.noise.ignore(r)
		p.pause(now, retryAfter)
		return
	}
	p.noise.rejected(r)
	if p.isOverLimit(now) {
		p.cut(now, p.measure(r))
	}
}

// isOverLimit tells a limit from noise. Until the first measure there is no sample of the noise, so a limit is known by a rise
// in rejections. While the rate holds calls back, it grows so fast that the rise is steep, and so it can wait to be sure.
func (p *pacer) isOverLimit(now time.Time) bool {
	switch {
	case p.accepted > 0:
		return p.period.tooMany(p.noise.share())
	case now.Before(p.next) && !p.opening.tooMany(beyondNoise):
		return p.period.rose(likelyNoise)
	}
	return p.period.rose(leastNoise)
}

// measure ends the period at the rejection r, and returns the rate for the next.
func (p *pacer) measure(r request) float64 {
	// The measure is too low if the limiter's bucket overflowed, as is likely in the first
	// period. So one cut goes only so far. If that is not enough, another soon follows.
	floor := max(p.period.firstRate/3, p.rate/8, leastRate)
	if p.accepted == 0 {
		floor = p.rate / 4
	}
	p.accepted = min(float64(p.period.passed())/p.period.length(r.sent).Seconds(), p.rate)
	return max(cutShare*p.accepted, floor)
}

func (p *pacer) cut(now time.Time, rate float64) {
	p.rate, p.period = rate, period{after: p.last, began: now, firstRate: rate}
	p.next = now.Add(p.interval())
}

// pause holds every call until a probe. The gap doubles up to shortPause, and is then a quarter of the time paused.
func (p *pacer) pause(now time.Time, retryAfter time.Duration) {
	paused := now.Sub(p.period.began)
	gap := min(paused, max(shortPause, paused/4))
	if p.hasLargeQuota() && paused < time.Minute {
		gap = min(gap, largeQuotaGap)
	}
	p.next, p.probeNext = later(p.next, now.Add(min(max(gap, retryAfter), longestPause))), true
	p.period.recent, p.period.probes = nil, p.period.rejected
	if p.accepted == 0 { // the first pause may only be the price of the opening burst
		p.period.idle = p.last.sent.Sub(p.period.after.sent)
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
