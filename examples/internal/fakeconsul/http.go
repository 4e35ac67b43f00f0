package fakeconsul

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// ServeHTTP serves /v1/kv/: PUT, DELETE, and GET with ?recurse, which may be a blocking query.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body) // before the mutex: a slow client must not hold up the rest

	s.mu.Lock()
	defer s.mu.Unlock()
	key, isKV := strings.CutPrefix(r.URL.Path, "/v1/kv/")
	recurse := r.URL.Query().Has("recurse")
	switch {
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
	case isKV && r.Method == http.MethodGet && recurse:
		s.get(w, r, key)
	case isKV && r.Method == http.MethodPut:
		s.write(w, r, func() { s.put(key, body) })
	case isKV && r.Method == http.MethodDelete:
		s.write(w, r, func() { s.remove(key, recurse) })
	default:
		http.Error(w, "not served here", http.StatusNotImplemented)
	}
}

func (s *Server) write(w http.ResponseWriter, r *http.Request, commit func()) {
	if s.reachLeader(w, r) {
		commit()
		_, _ = io.WriteString(w, "true") // fails only when the client has gone
	}
}

func (s *Server) get(w http.ResponseWriter, r *http.Request, prefix string) {
	s.stats.Reads++
	query := r.URL.Query()
	consistent := query.Has("consistent")
	after, badIndex := strconv.ParseUint(cmp.Or(query.Get("index"), "0"), 10, 64)
	wait, badWait := time.ParseDuration(cmp.Or(query.Get("wait"), "5m"))
	if err := cmp.Or(badIndex, badWait); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}

	// The start or end of an election ends a blocking query, as a new index does.
	wasElecting := s.electing()
	s.await(r.Context(), wait, func() bool {
		_, index := s.list(prefix)
		if wasElecting && !consistent {
			index++
		}
		return index > after || s.electing() != wasElecting
	})
	if consistent && !s.reachLeader(w, r) {
		return
	}

	pairs, index := s.list(prefix)
	lastContact := "0"
	if s.electing() {
		if len(pairs) > 0 {
			s.stats.FalseEmpties++
		}
		pairs, index, lastContact = nil, index+1, "40"
	}
	w.Header().Set("X-Consul-Index", strconv.FormatUint(index, 10))
	w.Header().Set("X-Consul-Knownleader", "true")
	w.Header().Set("X-Consul-Lastcontact", lastContact)
	if len(pairs) == 0 {
		w.WriteHeader(http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(pairs) // fails only when the client has gone
}

// reachLeader waits for the election to end, and answers the request if it does not.
func (s *Server) reachLeader(w http.ResponseWriter, r *http.Request) bool {
	if s.await(r.Context(), LeaderTimeout, func() bool { return !s.electing() }) {
		return true
	}
	s.stats.NoLeader++
	w.WriteHeader(http.StatusInternalServerError)
	_, _ = io.WriteString(w, "No cluster leader")
	return false
}
