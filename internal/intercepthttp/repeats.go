package intercepthttp

import (
	"fmt"
	"hash/maphash"
	"net/http"
	"slices"
	"time"

	"github.com/cloudmut/cloudmut/internal/intercept"
	"github.com/cloudmut/cloudmut/internal/outcome"
)

// An SDK above the Transport repeats a request by calling it again. This file recognises such a repeat.

// A requestKey is the hash of a request's method and URL.
type requestKey uint64

func (c *call) requestKey() requestKey {
	u := c.request.URL
	return requestKey(maphash.Comparable(seed, [4]string{c.request.Method, u.Host, u.Path, u.RawQuery}))
}

// unsettled is the requests to one URL that lately ended in a way that an SDK repeats. It is never changed in place.
type unsettled []earlier

const (
	maxUnsettled = 32
	// go-autorest repeats any 409 at once, a few times. A later repeat is the caller's own decision.
	atOnce     = time.Second
	maxRepeats = 4
)

// An earlier is one of those.
type earlier struct {
	checksum  uint32 // of its body
	guard     guard
	enclosing outcome.Enclosing
	unknown   error // why it may have been made, if it may
	// cutOffAt is when it timed out, after we had used up a part of its time.
	cutOffAt time.Time
	// These are for a 409.
	conflictAt time.Time
	repeats    int
	gaveUp     bool
}

// recallEarlier applies what is known of an earlier request that this one repeats. It fails if this one must not be sent at all.
func (c *call) recallEarlier() error {
	if c.Read || c.Enclosing.IsInterceptor() {
		return nil
	}
	list, _ := c.unsettled.Get(c.requestKey())
	if len(list) == 0 {
		return nil
	}
	checksum := c.body.checksum()
	i := slices.IndexFunc(list, func(e earlier) bool { return e.checksum == checksum })
	if i < 0 {
		return nil
	}
	e := list[i]
	c.recalled = true
	if e.enclosing.Exists() && e.enclosing != c.Enclosing { // it is a new attempt of a Run, which has checked
		return nil
	}
	if !e.conflictAt.IsZero() && e.unknown == nil && (time.Since(e.conflictAt) > atOnce || e.repeats >= maxRepeats) {
		return nil
	}
	c.earlier = e
	if c.guard.applies && len(e.guard.reads) > 0 { // it still comes from those reads
		c.guard.wasRead, c.guard.reads, c.guard.late = true, e.guard.reads, e.guard.late
	}
	if e.unknown == nil {
		return nil
	}
	if (c.Enclosing.SendsOnce() && e.enclosing == c.Enclosing || time.Since(e.cutOffAt) < time.Minute) && !c.isIdempotent() {
		return fmt.Errorf("%s: the request may have been made, so it was not sent again: %w", c.Dialect.Package(), e.unknown)
	}
	// Its own first sending may be what is in the way, so it must not wait for that to end.
	c.Call.Keys, c.TakeTurns = nil, false
	return nil
}

func (c *call) isIdempotent() bool {
	return c.request.Method == http.MethodPut || c.request.Method == http.MethodDelete
}

// remember keeps what a repeat of the request will need, or forgets it once the request is settled.
func (c *call) remember(end intercept.End) {
	if c.Read || c.Enclosing.IsInterceptor() || end.Err == nil && !c.recalled {
		return
	}
	answer := c.last.answer
	e := earlier{guard: c.guard, enclosing: c.Enclosing}
	e.guard.late = c.guard.late || c.sends == 0
	if !answer.IsSuccess() {
		e.unknown = c.earlier.unknown
	}
	if end.Effect == outcome.Unknown && !c.plan.HasToken && (!c.isIdempotent() || c.Enclosing.SendsOnce()) {
		if e.unknown = end.ToError(); c.Policy.KeepHalf && c.sends > 1 && c.request.Context().Err() != nil {
			e.cutOffAt = time.Now()
		}
	}
	// An SDK repeats an error, a 409, a 429 and a 5xx. After any other answer it is the caller's turn.
	repeated := answer == nil || answer.StatusCode == http.StatusTooManyRequests || answer.StatusCode >= 500
	if answer == nil && c.guard.failed || answer != nil && answer.StatusCode == http.StatusConflict {
		repeated, e.conflictAt, e.repeats, e.gaveUp = true, time.Now(), c.earlier.repeats+1, end.GaveUp || c.earlier.gaveUp
	}
	keep := e.unknown != nil || e.gaveUp || repeated && len(c.guard.reads) > 0
	if !keep && !c.recalled {
		return
	}
	e.checksum = c.body.checksum()
	c.unsettled.Update(c.requestKey(), func(list unsettled) unsettled {
		list = slices.DeleteFunc(slices.Clone(list), func(old earlier) bool { return old.checksum == e.checksum })
		if keep {
			list = append(list[max(len(list)-maxUnsettled+1, 0):], e)
		}
		return list
	})
}
