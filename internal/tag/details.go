package tag

import "time"

// Details is what classify knows of an error beyond its verdict, for the library's own use.
type Details struct {
	// KindByCode is the classify.Kind that the error has as an operation's failure, by its
	// outermost code. The other codes may come from its message, which can quote anything.
	KindByCode uint8
	// WrongState says that a Busy rests only on a wrong state that is not named, and so may be a lasting one.
	WrongState bool
	// Network says that the failure was below HTTP: there was no answer.
	Network bool
	// Polled says that the error came of polling, so the request was accepted, and its end is not known.
	Polled bool
	// OperationFailed says that this poller saw the operation itself fail.
	OperationFailed bool
}

// Package classify sets these, so that it need not export them.
var (
	// DetailsOf is for an error that holds one failure. Of several, it gives only what holds for all.
	DetailsOf func(error) Details
	// RetryAfter is the pause that an HTTP header asks for.
	RetryAfter func(header map[string][]string) time.Duration
)
