package s3lock_test

import (
	"crypto/md5"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// A fakeS3 is GetObject, PutObject, DeleteObject and one page of ListObjectsV2 in memory, with the answers that Amazon documents.
type fakeS3 struct {
	ignores    string                                        // a conditional header that it does not look at
	intercepts func(http.ResponseWriter, *http.Request) bool // reports whether it has answered

	mu      sync.Mutex        // guards objects
	objects map[string][]byte // by path
}

func (f *fakeS3) client() *s3.Client {
	return newClient("http://s3.invalid", &http.Client{Transport: f})
}

func (f *fakeS3) RoundTrip(r *http.Request) (*http.Response, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	w := httptest.NewRecorder()
	if f.intercepts == nil || !f.intercepts(w, r) {
		f.serve(w, r)
	}
	return w.Result(), nil
}

func (f *fakeS3) serve(w http.ResponseWriter, r *http.Request) {
	r.Header.Del(f.ignores)
	data, exists := f.objects[r.URL.Path]
	switch match := r.Header.Get("If-Match"); {
	case r.URL.Query().Has("list-type"):
		fmt.Fprint(w, "<ListBucketResult>")
		for path := range f.objects {
			if key := strings.TrimPrefix(path, "/"+bucket+"/"); strings.HasPrefix(key, r.URL.Query().Get("prefix")) {
				fmt.Fprintf(w, "<Contents><Key>%s</Key></Contents>", key)
			}
		}
		fmt.Fprint(w, "</ListBucketResult>")
	case !exists && (r.Method == http.MethodGet || match != ""):
		refuse(w, http.StatusNotFound, "NoSuchKey")
	case r.Method == http.MethodGet:
		w.Header().Set("ETag", etag(data))
		_, _ = w.Write(data)
	case match != "" && match != etag(data), exists && r.Header.Get("If-None-Match") == "*":
		refuse(w, http.StatusPreconditionFailed, "PreconditionFailed")
	case r.Method == http.MethodDelete:
		delete(f.objects, r.URL.Path)
		w.WriteHeader(http.StatusNoContent)
	default:
		if f.objects == nil {
			f.objects = map[string][]byte{}
		}
		f.objects[r.URL.Path], _ = io.ReadAll(r.Body)
		w.Header().Set("ETag", etag(f.objects[r.URL.Path]))
	}
}

func etag(data []byte) string { return fmt.Sprintf(`"%x"`, md5.Sum(data)) }

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>refused</Message></Error>", code)
}
