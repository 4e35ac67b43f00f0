package migrating

import (
	"net/http"
	"time"

	"github.com/cloudmut/cloudmut/resthttp"
	"github.com/cloudmut/cloudmut/retryable"
	"github.com/cloudmut/cloudmut/throttle"
)

// NewHTTPClient was retryablehttp.NewClient().StandardClient(), with a RetryWaitMax of ten seconds.
func NewHTTPClient(base http.RoundTripper) *http.Client {
	return &http.Client{Transport: &resthttp.Transport{
		Base:      base,
		Retry:     retryable.Policy{MaxDelay: 10 * time.Second},
		Throttles: new(throttle.Set),
	}}
}
