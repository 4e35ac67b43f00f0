package intercepthttp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
	"github.com/cloudmut/cloudmut/internal/intercept"
	"github.com/cloudmut/cloudmut/internal/outcome"
)

// A caller who reads a resource and writes it back is protected by the service's refusal: it reads
// again. If we send that write later, we take the protection away. So before a late write the
// resource is read again, and the write is sent only if every read that it may come from still holds.
// We cannot tell whose read is whose.

// A guard is that check, for one request.
type guard struct {
	applies bool    // it is a PUT or PATCH with no precondition
	wasRead bool    // lately
	reads   []*read // those that counted when the write began
	late    bool    // it repeats a write that was late

	failed bool // the last check did
	stale  bool // and it will not pass later
}

// beginWrite takes the reads that count.
func (c *call) beginWrite() {
	r := c.request
	if c.Read || c.Enclosing.IsInterceptor() || r.Method != http.MethodPut && r.Method != http.MethodPatch || hasPrecondition(r.Header) {
		return
	}
	res, _ := c.resources.Get(c.resourceKey())
	wasRead := time.Since(res.readAt) <= intercept.RecentRead
	if wasRead && c.bodyHasPrecondition() {
		return
	}
	if r.Method != http.MethodPut {
		res.patched = nil
	}
	reads := slices.DeleteFunc(slices.Concat(res.patched, res.reads), func(r *read) bool { return time.Since(r.at) > intercept.RecentRead })
	c.guard = guard{applies: true, wasRead: wasRead, reads: reads}
}

func (c *call) bodyHasPrecondition() bool {
	var body bytes.Buffer
	return c.plan.Precondition != nil && c.body.copyTo(&body) && c.plan.Precondition.Match(body.Bytes())
}

// mayMissChange reports whether it guards a write for which a read may not show what the service is busy with.
func (g *guard) mayMissChange(d Dialect) bool {
	_, shows := d.(Documents)
	return g.wasRead && !shows
}

const staleMessage = "cloudmut did not send this write: another operation is in progress on the resource, or has changed it since it was read. Read it again."

var (
	errStale   = classify.Mark(errors.New("the resource has changed since it was read"), classify.Verdict{Kind: classify.Busy})
	errInDoubt = classify.Mark(errors.New("an operation on the resource has not ended"), classify.Verdict{Kind: classify.Busy})
)

// NeedsCheck implements intercept.Request.
func (c *call) NeedsCheck(a intercept.Attempt) bool {
	return !c.Read && c.request.Method != http.MethodPost && (a.Late || c.guard.late)
}

// Check implements intercept.Request.
func (c *call) Check(ctx context.Context) outcome.Result {
	err := c.awaitReader(ctx)
	if c.guard.late = true; err == nil && c.guard.applies {
		err = c.compare(outcome.Intercepted(ctx))
	}
	if c.guard.failed = err != nil; err == nil {
		return outcome.Result{}
	}
	result := outcome.Result{Effect: outcome.NotSent, Err: err, Judged: c.Policy.Caller.Rules.Of(err)}
	c.guard.stale = !errors.Is(err, errInDoubt) && result.Judged.Kind != classify.Throttled
	if c.guard.stale {
		result.Judged = classify.Of(errStale)
	}
	return result
}

// awaitReader waits until the SDKs of earlier changes have read the resource. Otherwise they would take this one's result for their own.
func (c *call) awaitReader(ctx context.Context) error {
	for began := clock.Now(ctx); ; {
		if res, _ := c.resources.Get(c.resourceKey()); !res.isUnread(clock.Now(ctx)) {
			return nil
		}
		if clock.Since(ctx, began) > PollPause || clock.Sleep(ctx, 250*time.Millisecond) != nil {
			return errInDoubt
		}
	}
}

// compare returns nil if the write may be sent.
func (c *call) compare(ctx context.Context) error {
	reads := c.guard.reads
	documents, hasDocuments := c.Dialect.(Documents)
	if !hasDocuments {
		if res, _ := c.resources.Get(c.resourceKey()); len(reads) > 0 && res.running != nil && time.Since(res.running.at) <= intercept.RecentRead {
			return errStale // a change of ours that is under way may not show yet
		}
	} else if etag := c.etagOfWrite(documents); etag != "" {
		// The etag shows which read the write comes from.
		reads = slices.DeleteFunc(slices.Clone(reads), func(r *read) bool { return !slices.Contains(r.tags[:], tagOf(etag)) })
		if len(reads) == 0 {
			return c.compareTags(ctx, documents, etag)
		}
	}
	answers := map[form]*Answer{}
	for _, r := range reads {
		if answers[r.form] == nil {
			a, err := c.readAgain(ctx, r.form)
			if err != nil {
				return err
			}
			answers[r.form] = a
		}
		if err := c.stillHolds(r, answers[r.form]); err != nil && !c.differsEachTime(ctx, r, answers[r.form]) {
			return err
		}
	}
	return nil
}

// differsEachTime reports whether no two answers are the same, as when each has a request's ID. They then show
// nothing. That excuses a write that has only waited, if this client has not changed the resource since r.
func (c *call) differsEachTime(ctx context.Context, r *read, now *Answer) bool {
	_, hasDocuments := c.Dialect.(Documents)
	res, _ := c.resources.Get(c.resourceKey())
	if hasDocuments || c.sends > 0 || c.recalled || r.status != now.StatusCode || !slices.Contains(res.reads, r) {
		return false
	}
	again, err := c.readAgain(ctx, r.form)
	return err == nil && again.IsSuccess() && !bytes.Equal(again.raw, now.raw)
}

func (c *call) etagOfWrite(documents Documents) string {
	var body bytes.Buffer
	c.body.copyTo(&body)
	return documents.TagOf(body.Bytes())
}

func (c *call) compareTags(ctx context.Context, documents Documents, etag string) error {
	a, err := c.readAgain(ctx, form{query: c.request.URL.RawQuery})
	switch {
	case err != nil:
		return err
	case !a.IsSuccess():
		return nil // there is nothing to write over. The etag is some other resource's, of which this is a copy
	case documents.TagOf(a.Data) != etag:
		return errStale
	case documents.Content(io.Discard, a.Data).Moving:
		return errInDoubt
	}
	return nil
}

// readAgain returns the resource, or its absence.
func (c *call) readAgain(ctx context.Context, f form) (*Answer, error) {
	u, header := *c.request.URL, http.Header{}
	if u.RawQuery = f.query; f.path != "" {
		u.RawPath = f.path
		u.Path, _ = url.PathUnescape(f.path) // it was escaped here
	}
	for name, value := range map[string]string{"Accept": f.accept, "Accept-Encoding": f.encoding} {
		if value != "" {
			header.Set(name, value)
		}
	}
	a, err := c.get(ctx, &u, header)
	switch {
	case err != nil:
		return nil, err
	case a.IsSuccess() || isAbsence(a.StatusCode):
		return a, nil
	case a.StatusCode < http.StatusBadRequest:
		return nil, fmt.Errorf("reading the resource again gave status %d", a.StatusCode)
	}
	return nil, a.judged(a.Err())
}

// stillHolds returns nil if now shows what r did.
func (c *call) stillHolds(r *read, now *Answer) error {
	seen := r.seen()
	var (
		current digest
		version Version
	)
	if documents, ok := c.Dialect.(Documents); ok && now.IsSuccess() {
		version = documents.Content(&current, now.Data)
	} else if now.IsSuccess() && (!seen.whole || int64(len(now.raw)) == seen.length) {
		_, _ = current.Write(now.raw[:min(int64(len(now.raw)), seen.length)]) // it never fails
	}
	switch {
	case isAbsence(r.status) && isAbsence(now.StatusCode):
		return nil
	case r.status != now.StatusCode || current.sum != seen.sum || current.length != seen.length || seen.length > maxBody:
		return errStale
	case version.Moving:
		return errInDoubt
	}
	return nil
}

// noteFailure is for a write whose operation has just failed. A create leaves a Failed
// resource behind, which is no news to a caller who read that there was none.
func (c *call) noteFailure(ctx context.Context) {
	c.last.failed, c.guard.reads = true, slices.Clone(c.guard.reads)
	for i, r := range c.guard.reads {
		if !isAbsence(r.status) {
			continue
		}
		if a, err := c.readAgain(outcome.Intercepted(ctx), r.form); err == nil {
			if left, version := c.readOf(a, r.form); version.Failed {
				c.guard.reads[i] = left
			}
		}
	}
}

// conflict is the answer to a change that was held back, and has no refusal of the service's to show. The caller's own loop then reads again.
func (c *call) conflict(message string) *http.Response {
	body := c.Dialect.Conflict(message)
	return &http.Response{
		Status: "409 Conflict", StatusCode: http.StatusConflict, Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: http.Header{"Content-Type": {"application/json"}}, Request: c.request,
		Body: io.NopCloser(strings.NewReader(body)), ContentLength: int64(len(body)),
	}
}
