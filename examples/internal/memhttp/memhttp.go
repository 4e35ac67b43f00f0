// Package memhttp connects an HTTP client to a handler with no socket between
// them, so that real SDK clients can run inside a testing/synctest bubble and
// can reach nothing but the handler.
package memhttp

import (
	"io"
	"net/http"
	"net/http/httptest"
)

// Func is an [http.RoundTripper] written as a function.
type Func func(*http.Request) (*http.Response, error)

// RoundTrip calls f.
func (f Func) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// Transport gives every request to h, whatever its host, on the caller's goroutine.
// As with a real server, h drops the connection by panicking with [http.ErrAbortHandler].
func Transport(h http.Handler) http.RoundTripper {
	return Func(func(r *http.Request) (*http.Response, error) {
		served := r.Clone(r.Context())
		if served.Body == nil {
			served.Body = http.NoBody
		}
		defer served.Body.Close()
		if served.Host == "" {
			served.Host = r.URL.Host
		}
		if err := r.Context().Err(); err != nil {
			return nil, err
		}
		w := httptest.NewRecorder()
		if err := serve(h, w, served); err != nil {
			return nil, err
		}
		if err := r.Context().Err(); err != nil {
			return nil, err
		}
		resp := w.Result()
		resp.Request = r
		return resp, nil
	})
}

func serve(h http.Handler, w http.ResponseWriter, r *http.Request) (err error) {
	defer func() {
		switch p := recover(); p {
		case nil:
		case http.ErrAbortHandler:
			err = io.EOF // what net/http's client reports
		default:
			panic(p)
		}
	}()
	h.ServeHTTP(w, r)
	return nil
}
