package text

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/cloudmut/cloudmut/classify/internal/facts"
	"github.com/cloudmut/cloudmut/classify/internal/vendors"
	"github.com/cloudmut/cloudmut/classify/internal/words"
)

// readField reads the word if it is the key of a field, or a status. Fields are
// written as key=value, as key: value, in JSON and in XML.
func (r *reader) readField() {
	key, value, before := r.Words[r.at], r.Words[r.at+1], r.Word(r.at-1)
	isElement := key.Follows("<") && strings.TrimSpace(value.Before) == ">"
	assigned := isElement || value.Follows(":=") && !value.Follows("[{,") && !value.StartsSentence()
	switch {
	case value.Raw == "", key.Name && (!assigned || !value.Name && followsOnlyQuotes(key)): // `reading "code": …` has a name
		return
	case statusIn(key.Raw) >= 400:
		r.readStatusLine(statusIn(key.Raw))
		return
	case !assigned && !followsOnlyQuotes(value):
		return
	}
	switch name := strings.ToLower(key.Raw); name {
	case "statuscode", "httpstatuscode", "httpstatus", "status_code", "http_status":
		r.readStatus(true)
	case "response", "http", "httperror", "http/1.1", "http/2":
		r.readStatus(false)
	case "code", "errorcode", "error_code", "handlererrorcode", "__type", "errortype":
		r.readStatus(before == "status" || before == "response")
		r.readCode(assigned)
	case "status", "error", "reason", "oauth2":
		r.readStatus(name == "status" && assigned)
		if assigned && (name != "error" || value.Name) {
			r.readCode(false)
		}
	case "requestid", "request_id", "x-ms-request-id", "request-id", "id":
		isKey := assigned && (name != "id" || before == "request")
		if isKey && len(value.Raw) <= vendors.MaxCode && strings.ContainsAny(value.Raw, "0123456789-") {
			r.AddRequestID(value.Raw)
		}
	case "retryafter", "retry-after", "retryafterseconds", "retrydelay":
		r.AddDelay(facts.ParseDelay(value.Raw, time.Second))
	case "ratelimit-remaining":
		r.NoneRemaining = r.NoneRemaining || value.Raw == "0"
	case "after", "in":
		if (before == "retry" || before == "again") && strings.HasPrefix(r.Word(r.at+2), "second") {
			r.AddDelay(facts.ParseDelay(value.Raw, time.Second))
		}
	case "get", "put", "post", "patch", "delete", "head":
		r.readRequest(value)
	}
}

func followsOnlyQuotes(w words.Word) bool { return strings.Trim(w.Before, " \\\"'`") == "" }

func statusIn(word string) (status int) {
	if len(word) == 3 && "200" <= word && word <= "599" {
		status, _ = strconv.Atoi(word)
	}
	return status
}

// readStatus reads the next word if it is, or starts with, a status. After a certain
// answer that is another request's, unless own says that its key rules this out.
func (r *reader) readStatus(own bool) {
	number, _, _ := strings.Cut(r.Words[r.at+1].Raw, " ")
	switch status := statusIn(number); {
	case status == 0 || r.Word(r.at-1) == "exit":
	case own || !r.certain:
		r.AddStatus(status)
		r.certain = true
	default:
		r.AddOtherStatus(status)
	}
}

// readStatusLine reads "503 Service Unavailable", and a status that comes first, before a code.
func (r *reader) readStatusLine(status int) {
	switch {
	case !r.hideStatusText(status):
		if r.at == 0 && !r.certain && looseCode.MatchString(r.Words[1].Raw) {
			r.AddStatus(status)
		}
	case !r.isWrittenAsStatusLine(status):
	case r.certain || len(r.Codes) > 0:
		r.AddOtherStatus(status)
	default:
		r.AddStatus(status)
	}
}

// isWrittenAsStatusLine tells a status from a line number or an ID, as in "main.go:404: not found" and "user 404 not found".
func (r *reader) isWrittenAsStatusLine(status int) bool {
	number, text := r.Words[r.at], r.Words[r.at+1]
	standsAlone := text.Before == " " && (number.First || number.Follows(":=("))
	return number.Before != ":" && (status != http.StatusNotFound || standsAlone || looseCode.MatchString(r.Words[r.at+2].Raw))
}

// hideStatusText reports whether the status's own text follows it. Those words
// only repeat the number, so it keeps them from being read as the message.
func (r *reader) hideStatusText(status int) bool {
	text := strings.Fields(strings.ToLower(http.StatusText(status)))
	for n, word := range text {
		if r.Word(r.at+1+n) != word {
			return false
		}
	}
	for n := range text {
		r.Words[r.at+1+n].Name, r.Words[r.at+1+n].Lower = true, ""
	}
	return len(text) > 0
}

// readRequest reads net/url's `Get "https://…": …`, and "GET https://…: 500 …".
func (r *reader) readRequest(address words.Word) {
	if !strings.Contains(address.Raw, "://") || !r.Words[r.at+2].FollowsColon() {
		return
	}
	if address.Follows(`"`) && r.IsClientStatus() { // after a server's fault, it is the cause that the server gives
		r.startFailure()
	}
	if address.Follows(`"`) && r.Vendor == "" && !r.meaning.IsEnvelope() {
		r.startBody()
	}
	r.Update = r.Update || r.Word(r.at) == "put" || r.Word(r.at) == "patch"
	if status := statusIn(r.Word(r.at + 2)); status >= 400 && !r.certain {
		r.AddStatus(status)
	}
}

var (
	keyedCode = regexp.MustCompile(`^(?:[\w.]*#)?([\w.-]{3,128})$`) // anything before a "#" is a namespace
	notCode   = regexp.MustCompile(`^(null|nil|None|-?[0-9]+)$`)
)

// readCode reads the next word if it is a code. Unless its key vouches for it, the code has to be known.
func (r *reader) readCode(vouched bool) {
	value := r.Words[r.at+1]
	found := keyedCode.FindStringSubmatch(value.Raw)
	if found == nil || notCode.MatchString(found[1]) {
		return
	}
	code := found[1]
	if !vouched && (strings.Contains(code, "-") || !value.Name && !isCompound(code) || !r.vendor().Lookup(code).Known()) {
		return
	}
	if r.startsAnother(code) {
		r.startFailure()
	}
	if value.Follows("=") && r.Word(r.at+2) == "message" { // go-autorest's form
		r.startBody()
	}
	r.addCode(code)
	r.certain = true
}
