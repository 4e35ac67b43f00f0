package fakegoogle

import (
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// An upload is a resumable one.
type upload struct {
	name string
	data []byte
}

var badUpload = refusal{http.StatusBadRequest, "", "invalid", "The upload is malformed."}

func (s *Server) upload(w http.ResponseWriter, r *http.Request) {
	switch query := r.URL.Query(); {
	case query.Has("upload_id"):
		s.uploadChunk(w, r)
	case query.Get("uploadType") == "resumable":
		w.Header().Set("Location", fmt.Sprintf("https://%s%s?uploadType=resumable&upload_id=%d", r.Host, r.URL.Path, len(s.uploads)))
		s.uploads = append(s.uploads, &upload{name: text(parse(r.Body), "name")})
	default:
		name, data, err := readParts(r)
		if err != nil {
			refuse(w, badUpload)
			return
		}
		s.store(w, r, name, data)
	}
}

func readParts(r *http.Request) (name string, data []byte, err error) {
	_, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type")) // without a boundary there is no part
	parts := multipart.NewReader(r.Body, parameters["boundary"])
	part, err := parts.NextPart()
	if err != nil {
		return "", nil, err
	}
	name = text(parse(part), "name")
	if part, err = parts.NextPart(); err != nil {
		return "", nil, err
	}
	data, err = io.ReadAll(part)
	return name, data, err
}

// uploadChunk takes "bytes 0-99/*", and for the last "bytes 100-149/150" or "bytes */100".
func (s *Server) uploadChunk(w http.ResponseWriter, r *http.Request) {
	id, err := strconv.Atoi(r.URL.Query().Get("upload_id"))
	if err != nil || id < 0 || id >= len(s.uploads) {
		refuse(w, notFound(r))
		return
	}
	u, place := s.uploads[id], r.Header.Get("Content-Range")
	offset := len(u.data)
	_, _ = fmt.Sscanf(place, "bytes %d-", &offset) // an empty chunk has none
	chunk, err := io.ReadAll(r.Body)
	if err != nil || offset < 0 || offset > len(u.data) {
		refuse(w, badUpload)
		return
	}
	u.data = append(u.data[:offset], chunk...)
	switch {
	case !strings.HasSuffix(place, "/*"):
		s.store(w, r, u.name, u.data)
	case r.Header.Get("X-GUploader-No-308") == "yes":
		w.Header().Set("X-Http-Status-Code-Override", "308")
	default:
		w.WriteHeader(http.StatusPermanentRedirect)
	}
}

// store takes one write a second to an object.
func (s *Server) store(w http.ResponseWriter, r *http.Request, name string, data []byte) {
	file := r.PathValue("bucket") + "/" + name
	if _, ok := s.parents.Begin(file, s.options.Now(), time.Second); !ok {
		s.stats.Refused++
		refuse(w, refusal{http.StatusTooManyRequests, "", "rateLimitExceeded", "The object " + file + " exceeded the rate limit for object mutation operations."})
		return
	}
	s.files[file] = data
	s.stats.Made++
	reply(w, object{"kind": "storage#object", "bucket": r.PathValue("bucket"), "name": name, "size": strconv.Itoa(len(data))})
}

func (s *Server) download(w http.ResponseWriter, r *http.Request) {
	data, ok := s.files[r.PathValue("bucket")+"/"+r.PathValue("object")]
	if !ok || r.URL.Query().Get("alt") != "media" {
		refuse(w, notFound(r))
		return
	}
	_, _ = w.Write(data) // the client may have gone
}
