package classify

import "strings"

// readLooseCode reads token i if it is a code with no key before it, as in
// aws-sdk-go's "Throttling: Rate exceeded". A name can stand in the same place,
// so the less a word's place says, the better the word has to be known.
func (r *reader) readLooseCode(i int) {
	t, after := r.tokens[i], r.after(i)
	if t.name || t.before.has(markJoint) {
		return
	}
	code := r.raw(i)
	if !isUpper(code[0]) {
		if r.form == formGoogle && t.before.has(markComma) {
			r.readGoogleReason(i)
		}
		return
	}
	if r.isCancellationReason(i) {
		r.addCode(code)
		return
	}
	enclosed := t.before.has(markParen|markBracket) && after.has(markClose)
	if !enclosed && !after.has(markColon|markEdge) || !isCodeShaped(code, false) {
		return
	}
	if r.form == formAWS && t.before.has(markComma) && after.has(markColon) && r.followsRequestID(i) {
		r.addCertainCode(code)
		return
	}
	if len(r.codes) > 0 && r.codes[len(r.codes)-1] == code {
		return
	}
	switch m := meaningOf(code); {
	case enclosed:
		r.readEnclosedCode(i, m)
	case r.isLooseCode(i, m):
		r.addLooseCode(i, m)
	}
}

// isCancellationReason recognises DynamoDB's "[None, ConditionalCheckFailed]".
func (r *reader) isCancellationReason(i int) bool {
	return len(r.codes) > 0 && stem(r.codes[0]) == "TransactionCanceled" && r.tokens[i].before.has(markBracket|markComma) &&
		r.after(i).has(markClose|markComma) && meaningOf(r.raw(i)).known()
}

// followsRequestID recognises aws-sdk-go-v2's "RequestID: 1f, NoSuchEntity: …".
func (r *reader) followsRequestID(i int) bool {
	return r.word(i) != "hostid" && (oneOf(r.word(i-1), "requestid", "hostid") || oneOf(r.word(i-2), "requestid", "hostid"))
}

func (r *reader) isLooseCode(i int, m meaning) bool {
	code, t := r.raw(i), r.tokens[i]
	thrown := hasAnySuffix(code, "Exception", "Fault")
	opensClause := t.before.has(markEdge|markColon|markEquals|markBracket|markParen) ||
		i > 0 && r.word(i-1) != "" && (isDigit(r.word(i - 1)[0]) && len(r.word(i-1)) <= 3 || oneOf(r.word(i-1), "*", "error", "failed"))
	switch {
	case !r.after(i).has(markColon) && len(r.codes) > 0: // go-azure-sdk ends with the inner error's code
		return r.form == formOther && t.before.has(markColon) && !r.best.firm() && m.listed && hasHump(code) && m.kind != NotFound
	case !r.after(i).has(markColon): // the text's last word
		afterKey := oneOf(r.word(i-1), "error", "err") || strings.HasSuffix(r.word(i-1), "code")
		return opensClause && (afterKey && m.known() && hasHump(code) || !r.certain && (m.listed && (hasHump(code) || i == 0) || thrown))
	case r.closed:
		return m.known() && hasHump(code) || m.listed || thrown
	case len(r.codes) > 0 && r.isAnswered(): // inside a message
		return (m.listed && hasHump(code) || thrown && m.known()) && !m.kind.settlesExistence()
	case !opensClause:
		follows := r.after(i + 1).has(markColon) // "role AccessDenied: ValidationError: …"
		return !follows && (thrown || m.listed && hasHump(code) && !m.kind.settlesExistence())
	}
	return m.listed || thrown || hasHump(code) && !isFieldName(t.word) && !startsWithVerb(code)
}

func (r *reader) addLooseCode(i int, m meaning) {
	if r.closed && !r.single && r.word(i-1) != "by" {
		r.next(i)
	}
	if m.known() && !r.certain && r.best.kind == Unknown && r.after(i).has(markColon) {
		r.body = i
	}
	r.addCode(r.raw(i))
}

// readEnclosedCode reads the codes of the vendors' command-line tools.
func (r *reader) readEnclosedCode(i int, m meaning) {
	code, before := r.raw(i), r.tokens[i].before
	switch {
	case r.word(i-1) == "occurred" || r.word(i-1) == "server" && r.word(i-2) == "from":
		r.open(i, r.form)
		r.addCertainCode(code)
	case !m.known() || len(r.codes) > 0 && r.isAnswered():
	case before.has(markEdge|markAssign) && (m.listed || hasHump(code)) && (len(r.codes) == 0 || !m.kind.settlesExistence()),
		m.listed && r.after(i).has(markEdge) && !m.kind.settlesExistence():
		r.addCode(code)
	}
}

// readGoogleReason reads the end of "googleapi: Error 409: message, reason".
func (r *reader) readGoogleReason(i int) {
	code := r.raw(i)
	if !isCodeShaped(code, false) {
		return
	}
	last := r.after(i).has(markEdge|markClose|markQuote|markStop) || r.tokens[i].before.has(markStop)
	if m := meaningOf(code); last && (m.listed || hasHump(code)) || m.listed && hasHump(code) {
		r.addCode(code)
	}
}

// isCodeShaped reports whether word can be a code. One that a key vouches for may hold hyphens.
func isCodeShaped(word string, keyed bool) bool {
	if len(word) < 3 || len(word) > longestCode || !keyed && !isLetter(word[0]) {
		return false
	}
	for _, c := range []byte(word) {
		if !isLetter(c) && !isDigit(c) && c != '.' && c != '_' && (!keyed || c != '-') {
			return false
		}
	}
	return true
}

// hasHump reports whether code is made of several words.
func hasHump(code string) bool {
	for i := 1; i < len(code); i++ {
		if code[i] == '_' || startsHump(code, i) {
			return true
		}
	}
	return false
}

func isFieldName(word string) bool {
	return hasAnySuffix(word, "id", "name", "code", "message", "message_", "metadata", "status", "time", "after", "arn", "url", "details") &&
		!hasAnySuffix(word, "invalid", "notvalid") && !strings.HasPrefix(word, "invalid") && !strings.HasPrefix(word, "duplicate") ||
		oneOf(word, "rawerror", "innererror", "additionalinfo")
}

func firstWord(name string) string {
	end := min(1, len(name))
	for end < len(name) && isLower(name[end]) {
		end++
	}
	return name[:end]
}

// startsWithVerb recognises the name of a function, such as CheckBucketExists.
func startsWithVerb(code string) bool {
	return oneOf(firstWord(code), "Get", "List", "Describe", "Read", "Find", "Check", "Is", "Has", "Wait", "Ensure",
		"Handle", "Ignore", "Verify", "Test", "Create", "Put", "Remove", "Retry", "Validate")
}
