package classify

import "time"

// facts are what has been read of one failure, from its types or from its text.
type facts struct {
	codes      []string // outermost first
	best       finding  // the one of them that says most
	broke      bool     // one of them tells of a server's fault
	status     int
	mentioned  int    // a status that the message speaks of, which may be another request's
	operation  string // AWS's name for the call
	message    string
	phrases    []heard // in the message
	requestID  string
	retryAfter time.Duration
	fault      *fault

	unsent      bool // the request never left
	repeated    bool // the SDK made several attempts, and only the last is known
	credentials bool // what failed was getting the credentials, not the request itself
	uses404     bool // the service answers 404 for an absent resource, as Azure does and AWS does not
	catchAll500 bool // the service answers 500 to mistakes too, as Consul and Vault do
}

// heard is a phrase of the tables, in the words that a message has for it.
type heard struct {
	*pattern[phraseGroup]
	words string
}

// addCode adds a code, unless it repeats the last one.
func (f *facts) addCode(code string) {
	if code == "" || len(f.codes) > 0 && f.codes[len(f.codes)-1] == code {
		return
	}
	m := meaningOf(code)
	if len(f.codes) == 0 || outranks(m, f.best.meaning) {
		f.best = finding{meaning: m, code: code}
	}
	f.codes = append(f.codes, code)
	f.broke = f.broke || m.kind == Transient
}

// addStatus keeps the first status, which is that of the caller's own request.
func (f *facts) addStatus(status int) {
	switch {
	case f.status == 0:
		f.status = status
	case status != f.status:
		f.mention(status)
	}
}

func (f *facts) mention(status int) {
	if status >= 400 && (f.mentioned == 0 || f.mentioned == 404) {
		f.mentioned = status
	}
}

func (f *facts) addRequestID(id string) {
	if f.requestID == "" {
		f.requestID = id
	}
}

func isClientStatus(status int) bool { return 400 <= status && status < 500 }
