package facts

import (
	"cmp"
	"net/http"
	"strconv"
	"time"
)

// AddHeader adds the request ID and the delay that h has. idKeys are a vendor's own headers for the ID.
// A rate limit's reset counts only if f has the status of a refusal already.
func (f *Failure) AddHeader(h http.Header, idKeys ...string) {
	for _, key := range append(idKeys, "X-Ms-Request-Id", "X-Amzn-Requestid", "X-Amz-Request-Id", "X-Request-Id") {
		f.AddRequestID(h.Get(key))
	}
	f.AddDelay(cmp.Or(
		ParseDelay(h.Get("Retry-After-Ms"), time.Millisecond),
		ParseDelay(h.Get("X-Ms-Retry-After-Ms"), time.Millisecond),
		ParseDelay(h.Get("X-Amz-Retry-After"), time.Millisecond),
		ParseDelay(h.Get("Retry-After"), time.Second),
		untilDate(h),
		f.readReset(h),
	))
}

// untilDate reads a Retry-After that is a date.
func untilDate(h http.Header) time.Duration {
	date, err := http.ParseTime(h.Get("Retry-After"))
	if err != nil {
		return 0
	}
	return until(date, h)
}

// readReset returns the time until a rate limit that is used up is reset. Services
// send these headers with every answer, and a 403 may have any other cause.
func (f *Failure) readReset(h http.Header) time.Duration {
	if f.Status != http.StatusForbidden && f.Status != http.StatusTooManyRequests {
		return 0
	}
	for _, prefix := range []string{"X-Ratelimit-", "X-Rate-Limit-", "Ratelimit-"} {
		reset, remaining := h.Get(prefix+"Reset"), h.Get(prefix+"Remaining")
		if reset == "" || remaining != "0" && (remaining != "" || f.Status == http.StatusForbidden) {
			continue
		}
		f.NoneRemaining = true
		if unix, _ := strconv.ParseFloat(reset, 64); unix > longestDelay.Seconds() {
			return until(time.Unix(int64(unix), 0), h)
		}
		return ParseDelay(reset, time.Second)
	}
	return 0
}

// until is the time left before t, by the server's own clock where h gives it.
func until(t time.Time, h http.Header) time.Duration {
	if now, err := http.ParseTime(h.Get("Date")); err == nil {
		return t.Sub(now)
	}
	return time.Until(t)
}

const longestDelay = 365 * 24 * time.Hour

// AddDelay keeps the longest delay. One of more than a year is nonsense, and is ignored.
func (f *Failure) AddDelay(d time.Duration) {
	if d <= longestDelay {
		f.RetryAfter = max(f.RetryAfter, d)
	}
}

// ParseDelay reads a number of units, or a duration such as "1.5s". Anything else is 0.
func ParseDelay(s string, unit time.Duration) time.Duration {
	if n, err := strconv.ParseFloat(s, 64); err == nil && n > 0 && n*float64(unit) <= float64(longestDelay) {
		return time.Duration(n * float64(unit))
	}
	d, _ := time.ParseDuration(s)
	return max(0, d)
}
