package intercepthttp

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/outcome"
	"github.com/cloudmut/cloudmut/internal/tag"
)

// An Answer is a response. Once it has been read, its Body still gives the whole of it.
type Answer struct {
	*http.Response
	Data    []byte // the body, up to a byte past maxBody, if it has been read. Not compressed
	ReadErr error  // that cut Data short
	raw     []byte // Data as it came
	wasRead bool
}

func newAnswer(resp *http.Response, r *http.Request) *Answer {
	if resp.Body == nil {
		resp.Body = http.NoBody
	}
	if resp.Header == nil {
		resp.Header = http.Header{}
	}
	if resp.Request == nil {
		resp.Request = r
	}
	return &Answer{Response: resp}
}

// read fills in Data, and frees the connection unless the body is too large.
func (a *Answer) read() {
	a.wasRead = true
	stream := a.Body
	if inMemory, ok := stream.(interface{ Bytes() []byte }); ok { // azcore has read it
		a.Data = inMemory.Bytes()
	} else if a.Data, a.ReadErr = readUpTo(stream, a.ContentLength); a.ReadErr == nil && len(a.Data) > maxBody {
		a.Body = readCloser{io.MultiReader(bytes.NewReader(a.Data), stream), stream}
	} else {
		_ = stream.Close() // all that it had was read
		a.Body = io.NopCloser(bytes.NewReader(a.Data))
		if a.ReadErr != nil {
			a.Body = io.NopCloser(io.MultiReader(a.Body, FailedBody{a.ReadErr}))
		}
	}
	a.raw = a.Data
	if a.Header.Get("Content-Encoding") == "gzip" { // the caller asked for that
		if plain, err := gzip.NewReader(bytes.NewReader(a.Data)); err == nil {
			a.Data, _ = readUpTo(plain, 0) // what cannot be decompressed says nothing
		}
	}
}

// SetBody replaces the body.
func (a *Answer) SetBody(data []byte) {
	a.Data, a.Body, a.ContentLength = data, io.NopCloser(bytes.NewReader(data)), int64(len(data))
	if a.Header.Get("Content-Length") != "" {
		a.Header.Set("Content-Length", strconv.Itoa(len(data)))
	}
}

// release frees the connection of an answer that was too large to be read whole. What was read stays readable.
func (a *Answer) release() {
	if a != nil {
		_ = a.Body.Close() // nobody needs the rest
	}
}

// IsSuccess reports whether the status is 2xx.
func (a *Answer) IsSuccess() bool { return a != nil && a.StatusCode/100 == 2 }

func (a *Answer) isClientError() bool { return a != nil && a.StatusCode/100 == 4 }

// Err is the service's error. It is nil for a status below 400.
func (a *Answer) Err() error {
	if a.StatusCode < http.StatusBadRequest {
		return nil
	}
	copied := *a.Response
	copied.Body = io.NopCloser(bytes.NewReader(a.Data))
	return Redact(classify.FromResponse(&copied))
}

// partSucceeded matches the result of one item of a bulk request.
var partSucceeded = regexp.MustCompile(`(?i)"(status|status_?code|code)"\s*:\s*"?20[0-4]\b[^0-9.]|"(success|ok)"\s*:\s*true`)

// judged returns err, which is that of a, with the verdict that its status demands. A 5xx is never a refusal,
// whatever its words: a gateway can give one after the change was made. A 429 is a refusal.
func (a *Answer) judged(err error) error {
	v := classify.Of(err)
	switch status := a.StatusCode; {
	case status >= 500 && status != http.StatusNotImplemented && status != http.StatusHTTPVersionNotSupported:
		v.Kind, v.Ambiguous = classify.Transient, true
	case outcome.IsRefusal(v.Kind) && partSucceeded.Match(a.Data):
		v.Kind, v.Ambiguous, v.Reason = classify.Unknown, true, "the answer says that a part of the request succeeded"
	case status == http.StatusTooManyRequests && v.Kind == classify.Transient:
		v.Kind, v.Ambiguous = classify.Throttled, false
	default:
		return err
	}
	return classify.Mark(err, v)
}

func (a *Answer) retryAfter() time.Duration { return tag.RetryAfter(a.Header) }
