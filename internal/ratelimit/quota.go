package ratelimit

import "time"

// A service that took many requests and then rejects all has a large quota for each minute, or a short
// outage. A slow start would waste much of what follows, and more probes cost little beside so many successes.
const (
	largeQuota    = 400
	largeQuotaGap = 2 * time.Second // the longest between probes, for a minute
)

// hasLargeQuota is false where rejections are slow, since too many requests would follow a wrong guess.
func (p *pacer) hasLargeQuota() bool { return p.quota >= largeQuota && p.roundTrip < time.Second }

// resume is for the first turn after a probe that was not rejected. After a large quota it tries a third of that each second.
func (p *pacer) resume(now time.Time) {
	long := now.Sub(p.period.began) > shortPause
	// A short pause at a rate that has been measured is only a bucket's debt.
	if p.hasLargeQuota() && (long || p.accepted == 0) {
		p.cut(now, max(p.rate, p.quota/max(3, 10*p.roundTrip.Seconds())))
		p.accepted, p.period.resumed = 0, true
		if long { // the quota is likely to end where the last one did
			p.period.steadyUntil = p.last.number + int64(1.2*p.quota)
		}
	}
	p.probed, p.quota = false, 0
}
