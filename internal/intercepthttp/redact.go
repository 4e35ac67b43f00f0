package intercepthttp

import "regexp"

// query matches a path and its query. That ends at a space or a quote, which in JSON may be escaped.
var query = regexp.MustCompile(`(/[^\s"?]*)\?(?:[^\s"\\]|\\+[^\s"\\])+`)

// Redact returns err with no URL's query in its text. Services sign their polling
// URLs, net/http quotes them whole, and a failed poll goes to the logs.
func Redact(err error) error {
	if err == nil {
		return nil
	}
	text := err.Error()
	if short := query.ReplaceAllString(text, "$1"); short != text {
		return &redacted{text: short, err: err}
	}
	return err
}

type redacted struct {
	text string
	err  error
}

func (e *redacted) Error() string { return e.text }
func (e *redacted) Unwrap() error { return e.err }
