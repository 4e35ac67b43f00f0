package azure_test

import (
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A cluster runs one operation at a time, as Kusto does: another is accepted,
// and fails when it is polled.
type cluster struct {
	mu         sync.Mutex // guards everything below
	busyUntil  time.Time
	operations []time.Time // when each ends; zero for one that failed
	conflicts  int
}

const operationTime = 3400 * time.Millisecond

func (c *cluster) RoundTrip(r *http.Request) (*http.Response, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	if r.Method == http.MethodPut {
		var end time.Time
		if now.Before(c.busyUntil) {
			c.conflicts++
		} else {
			end = now.Add(operationTime)
			c.busyUntil = end
		}
		c.operations = append(c.operations, end)
		url := host + "/operations/" + strconv.Itoa(len(c.operations)-1)
		return resource(201, "Creating").with("Azure-AsyncOperation", url).to(r)
	}
	n, err := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/operations/"))
	switch {
	case err != nil:
		return made.to(r)
	case c.operations[n].IsZero():
		return maintenance.to(r)
	case now.Before(c.operations[n]):
		return running.to(r)
	}
	return succeeded.to(r)
}
