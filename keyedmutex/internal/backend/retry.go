package backend

import (
	"strconv"
	"time"
)

// A Retry is how a driver tells storelock that Err is worth asking about again.
// With storelock.ErrUnusable that is done for a moment only, as for a token that is being replaced.
type Retry struct {
	Err   error
	After time.Duration // the pause that the store asked for, if any
}

func (r *Retry) Error() string { return r.Err.Error() }

// Unwrap returns Err.
func (r *Retry) Unwrap() error { return r.Err }

// RetryAfter returns err as a [Retry] if header, the Retry-After of its answer, is a number of seconds.
func RetryAfter(err error, header string) error {
	if seconds, _ := strconv.ParseUint(header, 10, 16); seconds > 0 {
		return &Retry{Err: err, After: time.Duration(seconds) * time.Second}
	}
	return err
}

// PageTimeout is how long a driver waits for one page of a list.
const PageTimeout = 15 * time.Second
