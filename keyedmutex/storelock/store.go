package storelock

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cloudmut/cloudmut/internal/panics"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/backend"
)

// A Store keeps small named documents, and changes one only if it is still as
// it was read. Names are lower-case letters, digits and hyphens, 63 at most.
//
// Its methods are called from several goroutines, with a context that has a
// deadline and none of a caller's values. They need not retry. A panic in one is
// raised again in each Acquire that waits for that key, and in each holder's Release.
type Store interface {
	// Get must not be stale. A document that does not exist is the zero
	// Document, and no error.
	Get(ctx context.Context, name string) (Document, error)
	// Put fails with ErrConflict unless the document is at version, which is
	// empty for one that does not exist. After any error, even that one (a
	// client may have sent it twice), it may have been written, or may yet be.
	Put(ctx context.Context, name string, data []byte, version string) (newVersion string, err error)
}

// A Lister is a [Store] that can list its documents. Without it, [Backend.Tickets]
// and [Backend.Prune] fail with [errors.ErrUnsupported].
type Lister interface {
	// List returns the names of all the documents, in any order. Those of other programs may be among them.
	List(ctx context.Context) (names []string, err error)
}

// A Deleter is a [Store] that can delete a document. Without it, [Backend.Prune]
// fails with [errors.ErrUnsupported].
type Deleter interface {
	// Delete fails with ErrConflict unless the document is at version. Versions must not repeat after a delete.
	Delete(ctx context.Context, name, version string) error
}

// A Document is what a [Store] has under one name.
type Document struct {
	Data []byte
	// Version is not empty, and differs whenever Data does. A hash of Data serves.
	Version string
	// Age says that the document has been unchanged for at least this long, by
	// the store's own clock. It is 0 if that is not known.
	Age time.Duration
}

var (
	// ErrConflict is matched by the error of a Put whose version was not the document's.
	ErrConflict = errors.New("the document has changed since it was read")
	// ErrUnusable is matched by an error that asking again will not mend: no
	// such bucket, no permission, a document that cannot be read.
	ErrUnusable = errors.New("the store cannot be used for locks")
)

// A timedStore gives each call of a Store a deadline, and checks its answer.
type timedStore struct {
	store   Store
	timeout time.Duration
}

func (s timedStore) get(ctx context.Context, name string) (doc Document, err error) {
	err = s.call(ctx, "read", name, func(ctx context.Context) (err error) {
		if doc, err = s.store.Get(ctx, name); err == nil && doc.Version == "" && len(doc.Data) > 0 {
			return errNoVersion
		}
		return err
	})
	return doc, err
}

func (s timedStore) put(ctx context.Context, name string, data []byte, version string) (newVersion string, err error) {
	err = s.call(ctx, "write", name, func(ctx context.Context) (err error) {
		if newVersion, err = s.store.Put(ctx, name, data, version); err == nil && (newVersion == "" || newVersion == version) {
			return errNoVersion
		}
		return err
	})
	return newVersion, err
}

func (s timedStore) delete(ctx context.Context, name, version string) error {
	return s.call(ctx, "delete", name, func(ctx context.Context) error { return s.store.(Deleter).Delete(ctx, name, version) })
}

// after returns s for the call that follows one that failed with err. A deadline that
// was missed grows, or a credential that takes longer to fetch would never come.
func (s timedStore) after(err error) timedStore {
	if errors.Is(err, errNoAnswer) {
		s.timeout = min(s.timeout+s.timeout/2, maxRequest)
	}
	return s
}

// lasting reports whether err, after calls have failed for so long, shows that the store is unusable.
func (t timing) lasting(err error, failing time.Duration) bool {
	return errors.Is(err, ErrUnusable) && (failing >= t.moment || !errors.As(err, new(*backend.Retry)))
}

// retryAfter is the pause that the store asked for with err, or 0.
func retryAfter(err error) time.Duration {
	if retry := (*backend.Retry)(nil); errors.As(err, &retry) {
		return retry.After
	}
	return 0
}

var errNoAnswer = errors.New("no answer")

var errNoVersion = fmt.Errorf("%w: it does not give each write a version of its own", ErrUnusable)

// call returns a panic in fn as a *panics.Recovered.
func (s timedStore) call(ctx context.Context, verb, name string, fn func(context.Context) error) (err error) {
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	switch panicked := panics.Catch(func() { err = fn(ctx) }); {
	case panicked != nil:
		return panicked
	case err == nil:
		return nil
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled):
		// Not wrapped: a caller would take it for the end of its own context.
		return fmt.Errorf("%s %s: %w within %v: %s", verb, name, errNoAnswer, time.Since(began).Round(100*time.Millisecond), err.Error())
	}
	return fmt.Errorf("%s %s: %w", verb, name, err)
}
