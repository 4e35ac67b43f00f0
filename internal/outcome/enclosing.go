package outcome

import (
	"context"
	"io"
	"reflect"
	"slices"
	"sync"

	"github.com/cloudmut/cloudmut/internal/ctxkey"
)

// A role says what the library does around a callback that makes a change.
type role uint8

const (
	noChange    role = iota // it does not judge the callback as a change
	retries                 // Run and DoVerified
	submits                 // azure.Submit, whose caller retries, and must not wait
	batches                 // a batch is not sent again after a refusal
	interceptor             // not a callback, but a request that another interceptor has in hand
)

// intercepted keeps nothing, so all requests share it.
var intercepted = &record{caller: Caller{role: interceptor, Idempotent: true}}

// Intercepted returns the context with which an interceptor sends a request on.
// Another interceptor further down then leaves that request alone.
func Intercepted(ctx context.Context) context.Context {
	return context.WithValue(ctx, ctxkey.Record{}, intercepted)
}

// Enclosing is the callback that a request is made in, as an interceptor sees it: a Run's or a
// batch's Apply, DoVerified's op, or azure.Submit's begin. The zero value is none.
type Enclosing struct{ r *record }

// EnclosingOf returns the innermost such callback that ctx comes from, and that has not returned.
func EnclosingOf(ctx context.Context) Enclosing {
	for r := recordOf(ctx); r != nil; r = r.outer {
		if r == intercepted || r.caller.role != noChange && !r.hasReturned() {
			return Enclosing{r}
		}
	}
	return Enclosing{}
}

func (r *record) hasReturned() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.returned
}

func (e Enclosing) is(role role) bool { return e.r != nil && e.r.caller.role == role }

// Exists reports whether there is such a callback.
func (e Enclosing) Exists() bool { return e.r != nil && !e.IsInterceptor() }

// IsInterceptor reports whether the request comes from [Intercepted].
func (e Enclosing) IsInterceptor() bool { return e.is(interceptor) }

// MustNotWait reports whether the request is to take no key, and its operation is not to be followed.
func (e Enclosing) MustNotWait() bool { return e.is(submits) || e.is(interceptor) }

// Reports reports whether the call around the request gives the events for its end.
func (e Enclosing) Reports() bool { return e.r != nil && !e.is(batches) }

// SendsOnce reports whether a change that may have been made must not be repeated blindly.
func (e Enclosing) SendsOnce() bool { return e.r != nil && !e.r.caller.Idempotent }

// WillRetry reports whether a refusal is best left to the call around the callback. It
// cannot send a request again once another may have been made. begun says that
// the request in question is itself one of those that have begun.
func (e Enclosing) WillRetry(begun bool) bool {
	if !e.Exists() || e.is(batches) {
		return e.IsInterceptor()
	}
	r := e.r
	r.mu.Lock()
	defer r.mu.Unlock()
	others := r.running + r.sending
	if begun {
		others--
	}
	return others == 0 && r.effect < Unknown && furthest(r.requests) < Unknown
}

// Begin tells the callback of a request that changes something. Until end is called, its effect is Unknown.
// Callbacks further out learn of it from the outcome of this one's own call.
func (e Enclosing) Begin() (end func(Result)) {
	if !e.Exists() {
		return func(Result) {}
	}
	r := e.r
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sending++
	return func(result Result) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.sending, r.requests = r.sending-1, append(r.requests, result)
	}
}

// Use notes that a request sends body, which cannot be rewound. It returns false if an
// earlier attempt of the call around the callback has sent it, and so used it up.
func (e Enclosing) Use(body io.Reader) bool {
	if !e.Exists() || e.r.caller.Bodies == nil || !reflect.ValueOf(body).Comparable() {
		return true
	}
	b := e.r.caller.Bodies
	b.mu.Lock()
	defer b.mu.Unlock()
	if i := slices.IndexFunc(b.used, func(u usedBody) bool { return u.body == body }); i >= 0 {
		return b.used[i].by == e.r
	}
	b.used = append(b.used, usedBody{body, e.r})
	return true
}

// Bodies has the streams that the attempts of one call have sent. The zero value is empty.
type Bodies struct {
	mu   sync.Mutex // guards used
	used []usedBody
}

type usedBody struct {
	body io.Reader
	by   *record
}
