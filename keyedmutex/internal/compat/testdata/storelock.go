package main

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"time"

	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/storelock"
)

func open(url string, ttl time.Duration) (keyedmutex.Backend, error) {
	return storelock.New(httpStore(url), storelock.Options{TTL: ttl, CheckStore: true})
}

// An httpStore is the URL of a server that has documents below it, with ETags.
type httpStore string

func (s httpStore) Get(ctx context.Context, name string) (storelock.Document, error) {
	return s.send(ctx, http.MethodGet, name, nil, "")
}

func (s httpStore) Put(ctx context.Context, name string, data []byte, version string) (string, error) {
	doc, err := s.send(ctx, http.MethodPut, name, data, version)
	return doc.Version, err
}

func (s httpStore) send(ctx context.Context, method, name string, data []byte, version string) (doc storelock.Document, err error) {
	request, err := http.NewRequestWithContext(ctx, method, string(s)+"/"+name, bytes.NewReader(data))
	if err != nil {
		return doc, err
	}
	request.Header.Set("If-Match", version)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return doc, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusPreconditionFailed {
		return doc, storelock.ErrConflict
	}
	doc.Version = response.Header.Get("ETag")
	doc.Data, err = io.ReadAll(response.Body)
	return doc, err
}
