package intercepthttp

import (
	"bytes"
	"hash/maphash"
	"io"
	"net/http"
	"slices"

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

// maxUnsettled bounds them.
const maxUnsettled = 32

// An earlier is one of those.
type earlier struct {
	checksum  uint32 // of its body
	guard     guard
	unknown   bool // it may have been made, and is not safe to repeat
	enclosing outcome.Enclosing
	answer    *Answer
	err       error
}

// recallEarlier applies what is known of an earlier request that this one repeats.
// It returns true if this one must not be sent at all, and gets the same answer.
func (c *call) recallEarlier() (earlier, bool) {
	if c.Read || c.Enclosing.IsInterceptor() {
		return earlier{}, false
	}
	list, _ := c.unsettled.Get(c.requestKey())
	if len(list) == 0 {
		return earlier{}, false
	}
	checksum := c.body.checksum()
	i := slices.IndexFunc(list, func(e earlier) bool { return e.checksum == checksum })
	if i < 0 {
		return earlier{}, false
	}
	e := list[i]
	c.recalled = true
	if c.guard.applies && len(e.guard.reads) > 0 { // it still comes from those reads
		c.guard.reads, c.guard.late = e.guard.reads, e.guard.late
	}
	if e.unknown && (e.enclosing == c.Enclosing || !e.enclosing.Exists()) { // and not a new attempt of a Run, which has checked
		// Its own first sending may be what is in the way, so it must not wait for that to end.
		c.isRepeat, c.Call.Keys, c.TakeTurns = true, nil, false
		return e, c.Enclosing.SendsOnce() && e.enclosing == c.Enclosing
	}
	return e, false
}

func (e earlier) replay(r *http.Request) (*http.Response, error) {
	if e.answer == nil {
		return nil, e.err
	}
	resp := *e.answer.Response
	resp.Header, resp.Body, resp.Request = resp.Header.Clone(), io.NopCloser(bytes.NewReader(e.answer.raw)), r
	return &resp, nil
}

// remember keeps what a repeat of the request will need, or forgets it once the request is settled.
func (c *call) remember(end intercept.End) {
	if c.Read || c.Enclosing.IsInterceptor() || end.Err == nil && !c.recalled {
		return
	}
	method, answer := c.request.Method, c.last.answer
	safe := method == http.MethodPut || method == http.MethodDelete || c.plan.HasToken
	e := earlier{guard: c.guard, unknown: !safe && (end.Effect == outcome.Unknown || c.isRepeat && !answer.IsSuccess()), enclosing: c.Enclosing}
	if e.unknown && c.Enclosing.SendsOnce() {
		e.err = end.ToError()
		if answer != nil {
			e.answer = &Answer{Response: &http.Response{Status: answer.Status, StatusCode: answer.StatusCode, Header: answer.Header.Clone()}, raw: answer.raw}
		}
	}
	// An SDK repeats an error, a 429 and a 5xx. After any other answer it is the caller's turn.
	repeated := answer == nil && !c.guard.failed || answer != nil && (answer.StatusCode == http.StatusTooManyRequests || answer.StatusCode >= 500)
	keep := e.unknown || repeated && len(c.guard.reads) > 0
	if !keep && !c.recalled {
		return
	}
	e.checksum, e.guard.late = c.body.checksum(), c.guard.late || answer == nil && c.last.err == nil
	c.unsettled.Update(c.requestKey(), func(list unsettled) unsettled {
		list = slices.DeleteFunc(slices.Clone(list), func(old earlier) bool { return old.checksum == e.checksum })
		if keep {
			list = append(list[max(len(list)-maxUnsettled+1, 0):], e)
		}
		return list
	})
}
