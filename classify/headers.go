package classify

import (
	"net/http"
	"strconv"
	"time"
)

func (f *facts) readResponse(r *http.Response) {
	if r != nil {
		f.addStatus(r.StatusCode)
		f.readHeader(r.Header)
	}
}

// The keys are in canonical form, which saves http.Header.Get's work.
var (
	requestIDHeaders = []string{"X-Ms-Request-Id", "X-Amzn-Requestid", "X-Amz-Request-Id", "X-Request-Id"}
	millisHeaders    = []string{"Retry-After-Ms", "X-Ms-Retry-After-Ms", "X-Amz-Retry-After"}
)

func (f *facts) readHeader(h http.Header) {
	get := func(key string) string {
		if values := h[key]; len(values) > 0 {
			return values[0]
		}
		return ""
	}
	for _, key := range requestIDHeaders {
		if f.requestID == "" {
			f.requestID = get(key)
		}
	}
	for _, key := range millisHeaders {
		if d := parseDelay(get(key), time.Millisecond); d > 0 {
			f.retryAfter = d
			return
		}
	}
	after := get("Retry-After")
	if after == "" || isDigit(after[0]) {
		f.retryAfter = max(f.retryAfter, parseDelay(after, time.Second))
		return
	}
	if until, err := http.ParseTime(after); err == nil {
		// The server's own clock, where it is given, is free of skew.
		now, err := http.ParseTime(get("Date"))
		if err != nil {
			now = time.Now()
		}
		f.retryAfter = max(0, until.Sub(now))
	}
}

const longestDelay = 365 * 24 * time.Hour

// parseDelay reads a number of units. Nonsense is 0, and so is a delay of years.
func parseDelay(s string, unit time.Duration) time.Duration {
	if s == "" || !isDigit(s[0]) {
		return 0
	}
	n, err := strconv.ParseFloat(s, 64)
	if err != nil || n*float64(unit) > float64(longestDelay) {
		return 0
	}
	return time.Duration(n * float64(unit))
}
