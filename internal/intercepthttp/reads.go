package intercepthttp

import (
	"hash/crc32"
	"hash/maphash"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cloudmut/cloudmut/internal/intercept"
	"github.com/cloudmut/cloudmut/internal/outcome"
)

// This file remembers what the client has read. guard.go uses that before a late write.

// Documents is a Dialect whose resources are small JSON documents, in which a change shows as soon as it is accepted.
type Documents interface {
	// Content writes to w the parts of a resource that a caller could write back.
	Content(w io.Writer, resource []byte) Version
	// TagOf returns the etag in a resource, or in a write of one.
	TagOf(resource []byte) string
	// IsPolledByState reports whether an SDK may learn the end of the change that got this answer by reading the resource.
	IsPolledByState(*Answer) bool
	// FixedPollPause is how long that SDK may pause before such a read, whatever it is told.
	FixedPollPause() time.Duration
}

// A Version is what a resource says of itself.
type Version struct {
	Tags   [2]string // its etag is one of these, if it has any
	Moving bool      // an operation on it is running
	Failed bool      // the last one failed
}

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli) // the fastest checksum there is, and it guards against no attacker
	seed       = maphash.MakeSeed()
)

// A resourceKey is the hash of a resource's host and path. Many services ignore letter case, and a slash at the end.
type resourceKey uint64

func (c *call) resourceKey() resourceKey {
	return resourceKey(maphash.Comparable(seed, [2]string{c.request.URL.Host, strings.ToLower(strings.TrimSuffix(c.plan.Resource, "/"))}))
}

// A resource is what the client lately did with one. Its slices are never changed in place.
type resource struct {
	reads  []*read
	readAt time.Time // of the last, even if it is spent
	// patched is the reads that a PATCH has spent since the last read. A PUT may still come from them.
	patched []*read
	running *change // the last of ours, unless its end is known
	// For so long an SDK may yet read the resource to learn how its change ended.
	unreadSince time.Time
	unreadFor   time.Duration
}

// A change is one of ours that the service has accepted. The end of one may be seen after the next has begun.
type change struct {
	before  []*read // the reads that came before it
	at      time.Time
	isPatch bool
}

// maxReads bounds the different reads that are kept of one resource.
const maxReads = 8

// A read is one answer to a GET.
type read struct {
	form   form
	status int
	tags   [2]uint32
	at     time.Time

	mu     sync.Mutex // guards digest, which grows as the caller reads a stream
	digest digest
}

// A form is what, beside the resource, decides an answer.
type form struct{ path, query, accept, encoding string } // path is "" where all its spellings are one

// A digest stands for the start of a body. A decoder need not read to the end, and a watch has none.
type digest struct {
	sum    uint32
	length int64
	whole  bool
}

func (d *digest) Write(p []byte) (int, error) {
	d.sum, d.length = crc32.Update(d.sum, castagnoli, p), d.length+int64(len(p))
	return len(p), nil
}

func (r *read) seen() digest {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.digest
}

// A digestingBody adds what the caller reads to a read's digest.
type digestingBody struct {
	io.ReadCloser
	read *read
}

func (b digestingBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.read.mu.Lock()
	defer b.read.mu.Unlock()
	if b.read.digest.length <= maxBody { // a larger one cannot be read again, and so never matches
		_, _ = b.read.digest.Write(p[:n]) // it never fails
		b.read.digest.whole = err == io.EOF
	}
	return n, err
}

func isAbsence(status int) bool { return status == http.StatusNotFound || status == http.StatusGone }

func (c *call) isGet() bool { return c.request.Method == http.MethodGet || c.request.Method == "" }

// isDocument reports whether resp, to the caller's own request, is a resource that is read whole.
func (c *call) isDocument(resp *http.Response) bool {
	_, ok := c.Dialect.(Documents)
	return ok && (c.isGet() || !c.Read) && strings.Contains(resp.Header.Get("Content-Type"), "json")
}

// noteAnswer remembers the answer to the caller's own request, which ended as sent.
func (c *call) noteAnswer(a *Answer, sent intercept.Sent) {
	switch {
	case a == nil || c.Enclosing.IsInterceptor():
	case c.isGet() && (a.IsSuccess() || a.StatusCode == http.StatusNotModified || isAbsence(a.StatusCode)):
		c.noteRead(a)
	case a.IsSuccess() && !c.Read && c.request.Method != http.MethodPost:
		c.noteChange(a, sent.Effect, sent.Operation != nil)
	}
}

// readOf returns the read that a is.
func (c *call) readOf(a *Answer, f form) (r *read, version Version) {
	r = &read{form: f, status: a.StatusCode, at: time.Now()}
	documents, hasDocuments := c.Dialect.(Documents)
	switch {
	case !a.IsSuccess():
		r.digest.whole = true
	case hasDocuments && a.wasRead:
		version, r.digest.whole = documents.Content(&r.digest, a.Data), true
		r.tags = [2]uint32{tagOf(version.Tags[0]), tagOf(version.Tags[1])}
	default:
		if _, isConnection := a.Body.(io.Writer); !isConnection {
			a.Body = digestingBody{a.Body, r}
		}
	}
	return r, version
}

func (c *call) noteRead(a *Answer) {
	h := c.request.Header
	f := form{"", strings.Clone(c.request.URL.RawQuery), h.Get("Accept"), h.Get("Accept-Encoding")}
	documents, hasDocuments := c.Dialect.(Documents)
	if !hasDocuments {
		f.path = strings.Clone(c.request.URL.EscapedPath())
	}
	r, version := c.readOf(a, f)
	c.resources.Update(c.resourceKey(), func(res resource) resource {
		switch {
		case !hasDocuments:
		case version.Moving && res.isUnread(time.Now()): // the SDK is still polling
			res = res.mayBeReadWithin(PollPause)
		case !version.Moving:
			res.unreadFor = min(res.unreadFor, documents.FixedPollPause()) // until then the read may be another caller's
			res = res.ended(res.running, !version.Failed)
		}
		return res.with(r)
	})
}

func tagOf(etag string) uint32 { return crc32.Checksum([]byte(etag), castagnoli) }

// with returns res with r as its newest read, and without those that are old, or that a later one repeats.
func (res resource) with(r *read) resource {
	all := append(slices.Clip(res.reads), r)
	res.reads, res.patched, res.readAt = make([]*read, 0, len(all)), nil, r.at
	for i, old := range all {
		if time.Since(old.at) <= intercept.RecentRead && len(all)-i <= maxReads && !slices.ContainsFunc(all[i+1:], old.isRepeatedBy) {
			res.reads = append(res.reads, old)
		}
	}
	return res
}

func (r *read) isRepeatedBy(later *read) bool {
	seen := r.seen()
	return r.form == later.form && r.status == later.status && r.tags == later.tags && (seen.whole || seen.length > 0) && seen == later.seen()
}

// ended returns res once c, which may be nil, has ended. After a success
// the reads before it are spent: its caller has written back what it read.
func (res resource) ended(c *change, succeeded bool) resource {
	if res.running == c {
		res.running = nil
	}
	if c == nil || !succeeded {
		return res
	}
	isSpent := func(r *read) bool { return slices.Contains(c.before, r) }
	if c.isPatch {
		res.patched = slices.Concat(res.patched, slices.DeleteFunc(slices.Clone(res.reads), func(r *read) bool { return !isSpent(r) }))
	} else {
		res.patched = slices.DeleteFunc(slices.Clone(res.patched), isSpent)
	}
	res.reads = slices.DeleteFunc(slices.Clone(res.reads), isSpent)
	return res
}

// PollPause is a little more than the longest pause between the polls of an SDK at its defaults.
const PollPause = 35 * time.Second

func (res resource) isUnread(now time.Time) bool { return now.Sub(res.unreadSince) < res.unreadFor }

// mayBeReadWithin returns res, which an SDK may read within d from now.
func (res resource) mayBeReadWithin(d time.Duration) resource {
	res.unreadSince, res.unreadFor = time.Now(), max(d, time.Until(res.unreadSince.Add(res.unreadFor)))
	return res
}

// noteChange remembers that the service has said yes to a change of the resource.
func (c *call) noteChange(a *Answer, effect outcome.Effect, followed bool) {
	documents, hasDocuments := c.Dialect.(Documents)
	polledByState := hasDocuments && !followed && documents.IsPolledByState(a)
	c.resources.Update(c.resourceKey(), func(res resource) resource {
		c.change = &change{slices.Concat(res.patched, res.reads), time.Now(), c.request.Method == http.MethodPatch}
		if res.running = c.change; polledByState {
			res = res.mayBeReadWithin(PollPause)
		}
		if effect != outcome.Accepted {
			return res.ended(c.change, effect == outcome.Made)
		}
		return res
	})
}

// noteEnd remembers how the operation of the caller's change ended.
func (c *call) noteEnd(succeeded bool, unreadFor time.Duration) {
	if c.request.Method == http.MethodPost {
		return
	}
	c.resources.Update(c.resourceKey(), func(res resource) resource { return res.ended(c.change, succeeded).mayBeReadWithin(unreadFor) })
}
