package classify

import "strings"

// A form is the way in which an SDK words its errors.
type form uint8

const (
	formNone form = iota
	formOther
	formAWS
	formGoogle
	formGRPC
)

// readForm recognises the words with which each SDK starts an error.
func (r *reader) readForm(i int) {
	next := r.word(i + 1)
	switch r.word(i) {
	case "operation": // operation error EC2: RunInstances, …
		if next == "error" && r.after(i) == 0 && r.after(i+1) == 0 {
			nested := r.form == formAWS && !r.certain && r.tokens[i].before.has(markComma)
			r.open(i, formAWS)
			if nested {
				r.credentials, r.unsent = true, true
			}
			r.readOperation(i + 2)
		}
	case "calling": // the AWS CLI's "when calling the DeleteStack operation"
		if next == "the" && r.word(i+3) == "operation" {
			r.operation = r.raw(i + 2)
		}
	case "http", "https": // https response error StatusCode: 400, …
		if next == "response" && r.word(i+2) == "error" && (r.form != formAWS || r.status != 0) {
			r.open(i, formAWS)
		}
	case "api": // a bare smithy error, beside another. Within an SDK's form it is part of the message
		if next == "error" && r.form == formNone && r.certain {
			r.open(i, formNone)
		}
	case "googleapi":
		if next == "error" || next == "got" {
			r.open(i, formGoogle)
		}
	case "rpc": // rpc error: code = …
		if next == "error" && r.word(i+2) == "code" {
			r.open(i, formGRPC)
		}
	case "unexpected": // go-azure-sdk's "unexpected status 409", Consul's "Unexpected response code: 500"
		if next == "status" || next == "response" && r.word(i+2) == "code" {
			r.open(i, formOther)
			r.catchAll500, r.uses404 = next == "response", next == "status"
		}
	case "failure": // go-autorest
		if next == "responding" || next == "sending" && r.word(i+2) == "request" {
			r.open(i, formOther)
			r.uses404 = true
		}
	case "response": // azcore's "RESPONSE 409: 409 Conflict"
		if r.raw(i) == "RESPONSE" && statusIn(next) != 0 {
			r.open(i, formOther)
			r.uses404 = true
		}
	case "from": // kubectl's "Error from server"
		if next == "server" && r.word(i-1) == "error" && r.after(i+1).has(markColon|markParen) {
			r.open(i, formOther)
		}
	case "get", "put", "post", "patch", "delete", "head": // net/url's `Get "https://…": …`
		if t := r.tokens[i+1]; t.name && t.before == markQuote && strings.Contains(t.word, "://") && r.after(i+1).has(markColon) {
			r.openRequest(i)
		}
	case "errors": // go-multierror's "2 errors occurred:", Vault's "Code: 500. Errors:"
		r.bullets = r.bullets || next == "occurred" && !r.single && !r.certain
		r.catchAll500 = r.catchAll500 || r.word(i-2) == "code" && r.word(i-1) == "500"
	case "occurred": // the AWS CLI's "An error occurred (404)"
		if r.after(i) == markParen && statusIn(next) != 0 {
			r.open(i, formOther)
			r.readStatus(i+1, true)
		}
	case "invalid": // Kubernetes' `Pod "name" is invalid: …`, whose causes read like codes
		if r.word(i-1) == "is" && i > 1 && r.tokens[i-2].name && r.after(i).has(markColon) && len(r.codes) == 0 {
			r.addCertainCode("Invalid")
		}
	case "*":
		r.bullet(i)
	case "attempts": // exceeded maximum number of attempts, 3, …
		if r.word(i-1) == "of" && r.word(i-4) == "exceeded" {
			r.repeated = r.repeated || next != "1"
			r.begin(i)
		}
	case "token": // aws-sdk-go-v2's "failed to get rate limit token, retry quota exceeded" is not the service's word
		if r.word(i-1) == "limit" && next == "retry" && r.word(i+2) == "quota" && r.isAnswered() {
			r.tokens[i-1].name, r.tokens[i+2].name = true, true
		}
	case "giving": // go-retryablehttp's "giving up after 5 attempt(s)"
		r.repeated = r.repeated || next == "up" && r.word(i+2) == "after" && r.word(i+3) != "1"
	}
}

// open starts an SDK's error at token i. If one has been read already, this is
// another beside it, unless the first is gRPC's, which often carries one.
func (r *reader) open(i int, f form) {
	switch {
	case r.single || !r.isAnswered():
	case r.form == formNone && !r.best.listed: // a wrapper has told the status
		r.certain = false
	case r.form == formGRPC && f != formGRPC && !r.best.firm():
	case r.certain || r.form == formNone && r.closed:
		r.next(i)
	}
	r.begin(i)
	r.form = f
}

// readOperation reads "Elastic Load Balancing v2: DescribeListeners" at token i.
func (r *reader) readOperation(i int) {
	for end := min(i+maxGap, len(r.tokens)-1); i < end; i++ {
		if r.tokens[i].before.has(markColon) {
			r.operation = r.raw(i)
			return
		}
	}
}

// openRequest starts a transport's error. After a server's fault, it is the cause that the server gives.
func (r *reader) openRequest(i int) {
	if isClientStatus(r.status) && !r.single {
		r.next(i)
	}
	if r.form == formNone && (len(r.codes) == 0 || r.best.ground != onNothing) {
		r.begin(i)
	}
}

func (r *reader) bullet(i int) {
	switch {
	case !r.bullets:
	case r.word(i-1) == "occurred":
		r.begin(i)
	default:
		r.next(i)
	}
}

func (r *reader) isAnswered() bool { return r.status >= 400 || r.best.kind != Unknown }
