package compare

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"

	"github.com/cloudmut/cloudmut/classify"
)

// A Protocol is a Service's answers over HTTP. It is given each request and its body.
type Protocol func(r *http.Request, body []byte) (Reply, error)

// A Reply is a response with a JSON body.
type Reply struct {
	Status int
	Body   string
	Header http.Header
}

// RoundTrip implements http.RoundTripper.
func (p Protocol) RoundTrip(r *http.Request) (*http.Response, error) {
	var body []byte
	if r.Body != nil {
		defer r.Body.Close()
		body, _ = io.ReadAll(r.Body) // what was read is what arrived
	}
	reply, err := p(r, body)
	if err != nil {
		return nil, err
	}
	header := http.Header{"Content-Type": {"application/json"}}
	maps.Copy(header, reply.Header)
	return &http.Response{
		StatusCode: reply.Status, Status: fmt.Sprint(reply.Status, " ", http.StatusText(reply.Status)), Header: header, Request: r,
		Body: io.NopCloser(strings.NewReader(reply.Body)), ContentLength: int64(len(reply.Body)),
	}, nil
}

// JSON returns v, which must be plain data, as text.
func JSON[T any](v T) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// Parse returns the T in data, or as much of it as there is.
func Parse[T any](data []byte) (v T) {
	_ = json.Unmarshal(data, &v) // the caller sees what is missing
	return v
}

// A StatusError is an answer of 400 or more to [Do].
type StatusError struct {
	Status int
	error
}

// Unwrap returns the answer, for classify.
func (e StatusError) Unwrap() error { return e.error }

// Do is a plain client's request, whose answer is a T. An empty body is none.
func Do[T any](ctx context.Context, client *http.Client, method, url, body string) (v T, err error) {
	r, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return v, err
	}
	resp, err := client.Do(r)
	if err != nil {
		return v, err
	}
	defer resp.Body.Close()
	if err := classify.FromResponse(resp); err != nil {
		return v, StatusError{resp.StatusCode, err}
	}
	err = json.NewDecoder(resp.Body).Decode(&v)
	return v, err
}

// HasStatus reports whether err is a StatusError of that status.
func HasStatus(err error, status int) bool {
	var e StatusError
	return errors.As(err, &e) && e.Status == status
}

// Method is the change's.
func (c Change) Method() string {
	if c.Action {
		return http.MethodPost
	}
	return http.MethodPut
}
