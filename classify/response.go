package classify

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cloudmut/cloudmut/classify/internal/facts"
	"github.com/cloudmut/cloudmut/internal/tag"
)

const maxBody = 32 << 10

// FromResponse is nil for a status below 400, and for a nil resp. Otherwise it is
// an error with the status, headers and body of resp, for clients with no SDK.
//
// It reads at most 32 KB, and replaces resp.Body with one that gives the whole
// body again. The caller still has to close it. The error's text has the method
// and the URL, without its query string, user name and password.
func FromResponse(resp *http.Response) error {
	if resp == nil || resp.StatusCode < http.StatusBadRequest {
		return nil
	}
	e := &responseError{status: resp.StatusCode, header: resp.Header.Clone(), body: peekBody(resp)}
	if req := resp.Request; req != nil && req.URL != nil {
		shown := url.URL{Scheme: req.URL.Scheme, Host: req.URL.Host, Path: req.URL.Path, RawPath: req.URL.RawPath}
		e.request = cmp.Or(req.Method, http.MethodGet) + " " + shown.String() + ": "
		if req.URL.RawQuery != "" { // some servers repeat the URL in their answer
			e.body = strings.ReplaceAll(e.body, "?"+req.URL.RawQuery, "")
		}
	}
	return e
}

// peekBody returns the start of resp's body, and puts it back.
func peekBody(resp *http.Response) string {
	if resp.Body == nil || resp.Body == http.NoBody {
		return ""
	}
	start, err := io.ReadAll(io.LimitReader(resp.Body, maxBody))
	var rest io.Reader = resp.Body
	if err != nil {
		rest = failedReader{err}
	}
	resp.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(start), rest), resp.Body}
	return string(start)
}

// A failedReader repeats a read's error, which a body need not give twice.
type failedReader struct{ err error }

func (r failedReader) Read([]byte) (int, error) { return 0, r.err }

type responseError struct {
	request string // "GET https://host/path: ", if it is known
	status  int
	header  http.Header
	body    string
}

// code returns the code that Azure or AWS put into a header. The answer to a HEAD has no other.
func (e *responseError) code() string {
	code, _, _ := strings.Cut(cmp.Or(e.header.Get("X-Ms-Error-Code"), e.header.Get("X-Amzn-Errortype")), ":")
	return code
}

func (e *responseError) Error() string {
	text := fmt.Sprintf("%sHTTP error: Status=%d", e.request, e.status)
	if code := e.code(); code != "" {
		text += " Code=" + tag.Quote(code)
	}
	if after := e.header.Get("Retry-After"); after != "" {
		text += " Retry-After=" + tag.Quote(after)
	}
	limit := facts.Failure{Status: e.status}
	if limit.AddHeader(e.header); limit.NoneRemaining {
		text += " RateLimit-Remaining=0 RetryAfter=" + limit.RetryAfter.Round(time.Second).String()
	}
	if body := strings.TrimSpace(e.body); body != "" {
		text += ": " + body
	}
	return tag.Sanitize(text)
}

func (e *responseError) addFacts(f *facts.Failure) {
	if e.header.Get("X-Ms-Request-Id") != "" || e.header.Get("X-Ms-Error-Code") != "" {
		f.Vendor = "Azure"
	} else if e.header.Get("X-Amzn-Requestid") != "" {
		f.Vendor = "AWS"
	}
	f.AddCode(e.code())
	f.AddStatus(e.status)
	f.AddHeader(e.header)
	f.AddMessage(e.body)
	f.Update = strings.HasPrefix(e.request, "PUT ") || strings.HasPrefix(e.request, "PATCH ")
}
