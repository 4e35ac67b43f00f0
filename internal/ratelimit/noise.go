package ratelimit

// Shares of the requests that are rejected whatever the rate.
const (
	noiseWhileOpen = 0.07 // assumed. With it, four rejections in a row are too many
	leastNoise     = 0.02
	likelyNoise    = 0.2 // assumed while the first rate rises
	mostNoise      = 0.25
	beyondNoise    = 0.35 // an opening wave that lost more met a limit
)

// noise measures the rejections that slowing down would not prevent. Its sample
// is the requests sent just after a cut, below a rate that the service had accepted.
type noise struct {
	requests, rejections float64 // older ones weigh less
	newest               int64   // the number of the last request in the sample
}

func (n *noise) sent(r request) {
	const keep = 0.99
	*n = noise{requests: keep*n.requests + 1, rejections: keep * n.rejections, newest: r.number}
}

func (n *noise) rejected(r request) {
	if r.number <= n.newest {
		n.rejections++
	}
}

// ignore takes r out of the sample.
func (n *noise) ignore(r request) {
	if r.number <= n.newest {
		n.requests = max(n.requests-1, 0)
	}
}

func (n *noise) share() float64 {
	const prior = 5 // keeps the first few requests from deciding
	return min(max(n.rejections/(n.requests+prior), leastNoise), mostNoise)
}
