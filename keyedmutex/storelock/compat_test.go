package storelock_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/cloudmut/cloudmut/keyedmutex/internal/compat"
)

func TestReleasedAndCurrentProcessesExcludeEachOther(t *testing.T) {
	t.Parallel()
	s := instantServer(t)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := r.URL.Path[1:]
		if r.Method == http.MethodGet {
			doc := s.read(name)
			w.Header().Set("ETag", doc.Version)
			_, _ = w.Write(doc.Data)
		} else if data, err := io.ReadAll(r.Body); err != nil {
			panic(http.ErrAbortHandler)
		} else if version, err := s.write(name, data, r.Header.Get("If-Match")); err != nil {
			w.WriteHeader(http.StatusPreconditionFailed)
		} else {
			w.Header().Set("ETag", version)
		}
	}))
	defer front.Close()
	compat.Run(t, "storelock", front.URL, 10*second, s.process())
}
