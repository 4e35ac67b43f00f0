package classify

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

// readField reads token i if it is the key of a field, or a status. Fields are
// written as key=value, as key: value, in JSON and in XML.
func (r *reader) readField(i int) {
	key, value := r.tokens[i], r.tokens[i+1]
	if value.word == "" {
		return
	}
	assigned := value.before.has(markAssign) && !value.before.has(markBracket|markComma|markStop) ||
		key.before.has(markLess) && value.before == markGreater
	if key.name && (!assigned || key.before&^markQuote == 0 && !value.name) {
		return // a name, and no key of JSON's
	}
	if status := statusIn(key.word); status != 0 && !key.name {
		r.readStatusLine(i, status)
		return
	}
	if !assigned && value.before&^markQuote != 0 {
		return
	}
	switch key.word {
	case "statuscode", "httpstatuscode", "httpstatus", "status_code", "http_status":
		r.readStatus(i+1, true)
	case "response", "http", "httperror", "http/1.1", "http/2":
		r.readStatus(i+1, !r.certain)
	case "code", "errorcode", "error_code", "handlererrorcode", "__type", "errortype":
		r.readCodeField(i, assigned)
	case "status", "error", "reason", "oauth2":
		if !r.readStatus(i+1, key.word == "status" && assigned || !r.certain) && (assigned || r.word(i-1) == "api") {
			r.readLikelyCode(i)
		}
	case "requestid", "request_id", "x-ms-request-id", "request-id":
		r.readRequestID(i, assigned)
	case "id":
		if r.word(i-1) == "request" {
			r.readRequestID(i, assigned)
			r.closed = r.closed || r.word(i-4) == "status" && len(r.codes) > 0
		}
	case "retryafter", "retry-after", "retryafterseconds", "retrydelay":
		r.readDelay(value.word)
	case "after", "in":
		if oneOf(r.word(i-1), "retry", "again") && oneOf(r.word(i+2), "second", "seconds") {
			r.readDelay(value.word)
		}
	}
}

func statusIn(word string) int {
	if len(word) != 3 || word[0] < '2' || word[0] > '5' || !isDigit(word[1]) || !isDigit(word[2]) {
		return 0
	}
	return int(word[0]-'0')*100 + int(word[1]-'0')*10 + int(word[2]-'0')
}

// readStatus reads token i if it is, or starts with, a status. own says that it
// is the failed request's own.
func (r *reader) readStatus(i int, own bool) bool {
	word := r.tokens[i].word
	if len(word) > 3 && word[3] == ' ' {
		word = word[:3]
	}
	status := statusIn(word)
	switch {
	case status == 0 || r.word(i-2) == "exit":
		return false
	case own || r.form == formGRPC && r.status == 0 && r.raw(i-1) == "RESPONSE":
		r.addStatus(status)
		r.certain = true
	default:
		r.mention(status)
	}
	return true
}

// readStatusLine reads "503 Service Unavailable". Its words only repeat the
// number, so they are not heard as the message.
func (r *reader) readStatusLine(i, status int) {
	text, n := http.StatusText(status), 0
	for word := range strings.FieldsSeq(text) {
		if n++; !strings.EqualFold(r.word(i+n), word) {
			if status >= 400 && !r.certain && r.opensAnswer(i) {
				r.addStatus(status)
			}
			return
		}
	}
	if n == 0 || r.after(i+n) == 0 && r.word(i+n+1) == "for" && r.certain && r.status != status {
		return
	}
	for ; n > 0; n-- {
		r.tokens[i+n].name = true
	}
	if r.certain || len(r.codes) > 0 {
		r.mention(status)
	} else if status >= 400 {
		r.addStatus(status)
	}
}

// opensAnswer reports whether token i stands where a client puts the status:
// first, before a code, or as in "GET https://a.example/: 500 …".
func (r *reader) opensAnswer(i int) bool {
	if i == 0 {
		return isUpper(r.raw(1)[0])
	}
	return r.tokens[i].before == markColon && strings.Contains(r.tokens[i-1].word, "://") && oneOf(r.word(i-2), "get", "put", "post", "patch", "delete")
}

func (r *reader) readCodeField(i int, assigned bool) {
	value := r.tokens[i+1]
	if r.readStatus(i+1, !r.certain || oneOf(r.word(i-1), "status", "response")) {
		return
	}
	if n, err := strconv.Atoi(value.word); err == nil {
		// How Google's providers word a failed operation: "Error code 13, message: …".
		if r.word(i-1) == "error" && r.word(i+2) == "message" && 0 < n && n < len(grpcNames) {
			r.begin(i)
			r.addCertainCode(grpcNames[n])
		}
		return
	}
	code := r.raw(i + 1)
	code = code[strings.LastIndexByte(code, '#')+1:]
	if !isCodeShaped(code, true) || !assigned && (!hasHump(code) || !meaningOf(code).known()) || oneOf(code, "null", "nil", "None") {
		return
	}
	if value.before.has(markEquals) && r.word(i+2) == "message" {
		r.begin(i)
	}
	r.addCertainCode(code)
}

// readLikelyCode reads the value of a key that holds a code only now and then.
func (r *reader) readLikelyCode(i int) {
	code := r.raw(i + 1)
	switch {
	case !isCodeShaped(code, false):
	case r.word(i-1) == "api" && r.after(i+1).has(markColon): // api error Throttling: …
		r.begin(i)
		r.addCertainCode(code)
	case r.tokens[i].word == "error" && !r.tokens[i+1].name:
		if r.word(i-1) == "with" && r.certain && r.after(i+1).has(markColon) { // go-azure-sdk
			r.addCode(code)
		}
	case r.word(i+2) == "code" && hasHump(code) && code != "InProgress", meaningOf(code).known() && (hasHump(code) || r.tokens[i+1].name || r.form == formGoogle):
		r.addCertainCode(code)
	}
}

func (r *reader) addCertainCode(code string) {
	r.addCode(code)
	r.certain = true
}

func (r *reader) readRequestID(i int, assigned bool) {
	if id := r.raw(i + 1); assigned && len(id) <= longestCode && strings.ContainsAny(id, "0123456789-") {
		r.addRequestID(id)
	}
}

func (r *reader) readDelay(word string) {
	d, err := time.ParseDuration(word)
	if err != nil || d > longestDelay {
		d = parseDelay(word, time.Second)
	}
	r.retryAfter = max(r.retryAfter, d)
}
