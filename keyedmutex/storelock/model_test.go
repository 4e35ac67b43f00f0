package storelock_test

import (
	"cmp"
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/keyedmutex/storelock"
)

// A server is a model of an object store. As in S3, a version is the MD5 of the
// content. It fails the test if its callers break what Store promises a driver.
type server struct {
	t testing.TB

	// Set before the first call:
	instant         bool // a call takes no time, and not 20 to 60 ms
	noAge           bool
	createsGone     bool                      // a stale version creates a document that is gone, as in MinIO
	ignores         func(version string) bool // whether it ignores this condition
	ignoresOnDelete bool                      // a delete's condition, as MinIO does
	calls           atomic.Int64

	mu      sync.Mutex // guards the fields below
	objects map[string]object
	written map[string]bool // every version that there has been
}

type object struct {
	data    []byte
	version string
	changed time.Time
}

func newServer(t testing.TB) *server {
	return &server{t: t, objects: map[string]object{}, written: map[string]bool{}}
}

func (s *server) read(name string) storelock.Document {
	s.mu.Lock()
	defer s.mu.Unlock()
	o, exists := s.objects[name]
	doc := storelock.Document{Data: o.data, Version: o.version}
	if exists && !s.noAge {
		doc.Age = max(time.Since(o.changed).Truncate(time.Second)-time.Second, 0)
	}
	return doc
}

func (s *server) write(name string, data []byte, version string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	o, exists := s.objects[name]
	if o.version != version && (exists || !s.createsGone) && (s.ignores == nil || !s.ignores(version)) {
		return "", fmt.Errorf("412: %w", storelock.ErrConflict)
	}
	o = object{data: data, version: fmt.Sprintf("%x", md5.Sum(data)), changed: time.Now()}
	if s.written[o.version] && exists {
		s.t.Errorf("two writes have the same bytes: %s", data)
	}
	if !utf8.Valid(data) {
		s.t.Errorf("not UTF-8: %q", data)
	}
	s.objects[name], s.written[o.version] = o, true
	return o.version, nil
}

func (s *server) remove(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.objects, name)
}

func (s *server) removeAt(name, version string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if o, exists := s.objects[name]; !exists || o.version != version && !s.ignoresOnDelete {
		return fmt.Errorf("412: %w", storelock.ErrConflict)
	}
	delete(s.objects, name)
	return nil
}

func (s *server) names() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.objects))
}

// A fault is what goes wrong with one call. The zero value is nothing.
type fault struct {
	err       error         // returned before the call has any effect
	delay     time.Duration // the call takes this much longer to arrive
	hang      bool          // no effect and no answer
	loseReply bool          // it takes effect, and there is no answer
	twice     bool          // a Put or Delete is sent again, and the second answer is returned
	late      time.Duration // a Put or Delete fails, and takes effect this much later
	freeze    time.Duration // the answer is not seen for this long, deadline or not, as in a paused process
}

var errDown = errors.New("connection refused")

// A link is one process's way to a server.
type link struct {
	*server
	latency time.Duration // of each call, give or take a tenth. 0: the server's. Set before the first
	faults  atomic.Pointer[func(put bool) fault]
}

func (l *link) set(f func(put bool) fault) { l.faults.Store(&f) }
func (l *link) always(f fault)             { l.set(func(bool) fault { return f }) }
func (l *link) heal()                      { l.always(fault{}) }

// onPuts gives f to the next n Puts, and nothing to any other call.
func (l *link) onPuts(n int64, f fault) {
	var puts atomic.Int64
	l.set(func(put bool) fault {
		if put && puts.Add(1) <= n {
			return f
		}
		return fault{}
	})
}

func (l *link) Get(ctx context.Context, name string) (doc storelock.Document, err error) {
	if err = l.call(ctx, name, l.fault(false), func() { doc = l.read(name) }); err != nil {
		return storelock.Document{}, err
	}
	return doc, nil
}

func (l *link) Put(ctx context.Context, name string, data []byte, version string) (newVersion string, err error) {
	f := l.fault(true)
	if f.late > 0 {
		time.AfterFunc(f.late, func() { _, _ = l.write(name, data, version) })
		f.hang = f.err == nil
	}
	if failure := l.call(ctx, name, f, func() {
		if newVersion, err = l.write(name, data, version); f.twice {
			newVersion, err = l.write(name, data, version)
		}
	}); failure != nil {
		return "", failure
	}
	return newVersion, err
}

func (l *link) List(ctx context.Context) (names []string, err error) {
	err = l.call(ctx, "list", l.fault(false), func() { names = l.names() })
	return names, err
}

func (l *link) Delete(ctx context.Context, name, version string) (err error) {
	f := l.fault(true)
	if f.late > 0 {
		time.AfterFunc(f.late, func() { _ = l.removeAt(name, version) })
		f.hang = f.err == nil
	}
	failure := l.call(ctx, name, f, func() {
		if err = l.removeAt(name, version); f.twice {
			err = l.removeAt(name, version)
		}
	})
	return cmp.Or(failure, err)
}

func (l *link) fault(put bool) fault {
	if f := l.faults.Load(); f != nil {
		return (*f)(put)
	}
	return fault{}
}

var validName = regexp.MustCompile(`^[a-z0-9-]{1,63}$`)

func (l *link) call(ctx context.Context, name string, f fault, effect func()) error {
	l.calls.Add(1)
	if _, ok := ctx.Deadline(); !ok || !validName.MatchString(name) {
		assert.Fail(l.t, "a call has no deadline, or a bad name", name)
	}
	if f.delay > 0 {
		_ = testkit.Sleep(ctx, f.delay) // travel reports the end of ctx
	}
	if err := l.travel(ctx); err != nil || f.err != nil {
		return errors.Join(err, f.err)
	}
	if !f.hang {
		effect()
	}
	if f.hang || f.loseReply {
		return testkit.Hang(ctx)
	}
	err := l.travel(ctx)
	time.Sleep(f.freeze)
	return err
}

func (l *link) travel(ctx context.Context) error {
	if l.latency > 0 {
		return testkit.Sleep(ctx, l.latency*9/20+rand.N(l.latency/10))
	}
	if l.instant {
		return ctx.Err()
	}
	return testkit.Sleep(ctx, 10*time.Millisecond+rand.N(20*time.Millisecond))
}
