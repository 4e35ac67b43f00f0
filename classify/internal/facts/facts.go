// Package facts holds what is known of one failure. Packages typed and text fill
// it in, and package judge turns it into a verdict.
package facts

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/cloudmut/cloudmut/classify/internal/kind"
	"github.com/cloudmut/cloudmut/classify/internal/words"
	"github.com/cloudmut/cloudmut/internal/tag"
)

// A Failure is what one request's error says.
type Failure struct {
	Vendor      string   // its name in package vendors; "" if the error does not show it
	Codes       []string // outermost first
	Status      int
	OtherStatus int    // one that the message speaks of, which may be another request's
	Operation   string // AWS's name for the call
	Message     string
	Body        []words.Word // the part of Message that the SDK or the service wrote; set by package text
	RequestID   string
	RetryAfter  time.Duration
	Fault       Fault
	Tag         *tag.Tag // a verdict of ours that speaks for it
	Remark      bool     // it may be no failure, but words that follow a tag or a sentinel beside the cause

	Unsent      bool // the request never left
	Repeated    bool // the SDK made several attempts, and only the last is known
	Credentials bool // what failed was getting the credentials
	Accepted    bool // the request was accepted, and this came of polling its operation
	NoRoute     bool // the 404 is not the API's answer about a resource: a proxy's, or for a path that is not served
	Ended       bool // the operation itself ended with this failure
	Update      bool // the request was a PUT or a PATCH
	Create      bool // the text says that the request was to make a resource
	Poller      Poller

	NoneRemaining bool // a header says that the rate limit is used up
}

// A Poller is what an SDK's poller had seen when it gave the error.
type Poller uint8

// The values of Poller.
const (
	NoPoller      Poller = iota
	SawNoEnd             // the error is of the poller's type, and does not show the end
	QuotedFailure        // the text has the poller's words for an operation that failed
	SawFailure           // the error has the answer that shows it
)

// A Fault is a failure below HTTP.
type Fault struct {
	Name          string
	Kind          kind.Kind
	BeforeSending bool // it comes before any request is written
}

// The faults.
var (
	NoFault        Fault
	ContextEnded   = Fault{"the context ended", kind.Unknown, false}
	TimedOut       = Fault{"timeout", kind.Transient, false}
	ConnectionLost = Fault{"connection lost", kind.Transient, false}
	DialFailed     = Fault{"no connection", kind.Transient, true}
	LookupFailed   = Fault{"DNS failure", kind.Transient, true}
	UnknownHost    = Fault{"no such host", kind.Invalid, true}
	BadAddress     = Fault{"bad address", kind.Invalid, true}
	BadCertificate = Fault{"bad TLS certificate or protocol", kind.Invalid, true}
)

// AddCode adds a code inside those that f has, unless it is empty or repeats the last.
func (f *Failure) AddCode(code string) {
	if code != "" && (len(f.Codes) == 0 || f.Codes[len(f.Codes)-1] != code) {
		f.Codes = append(f.Codes, code)
	}
}

// AddStatus keeps the first status, which is that of the caller's own request.
// A number that is no HTTP status is ignored.
func (f *Failure) AddStatus(status int) {
	switch {
	case status < 100 || status > 599 || status == f.Status:
	case f.Status == 0:
		f.Status = status
	default:
		f.AddOtherStatus(status)
	}
}

// AddOtherStatus keeps the first failure status, but prefers any other to 404.
func (f *Failure) AddOtherStatus(status int) {
	if status >= 400 && (f.OtherStatus == 0 || f.OtherStatus == http.StatusNotFound) {
		f.OtherStatus = status
	}
}

// AddMessage adds a line to the message, unless it is empty or is the message so far.
func (f *Failure) AddMessage(message string) {
	if message != "" && message != f.Message && len(f.Message) <= words.MaxText {
		f.Message = strings.TrimPrefix(f.Message+"\n", "\n") + words.Clip(message)
	}
}

// AddRequestID keeps the first request ID.
func (f *Failure) AddRequestID(id string) { f.RequestID = cmp.Or(f.RequestID, id) }

// IsClientStatus reports whether f's status is 4xx.
func (f *Failure) IsClientStatus() bool { return 400 <= f.Status && f.Status < 500 }
