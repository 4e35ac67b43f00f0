package storelock_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/storelock"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	ttl = 30 * time.Second // the default
	key = "k"
)

var (
	exclusive = keyedmutex.Claim{Key: key}
	shared    = keyedmutex.Claim{Key: key, Shared: true}
	try       = keyedmutex.Claim{Key: key, Try: true}
)

func nameOf(key string) string { return fmt.Sprintf("cloudmut-%x", sha256.Sum256([]byte(key)))[:57] }

// A process is a Backend with a link of its own.
type process struct {
	*storelock.Backend
	*link
}

func (s *server) process() process { return s.processWith(storelock.Options{}) }

// processAt is one whose calls take so long.
func (s *server) processAt(latency time.Duration) process {
	p := s.process()
	p.latency = latency
	return p
}

func (s *server) processWith(o storelock.Options) process {
	l := &link{server: s}
	b, err := storelock.New(l, o)
	require.NoError(s.t, err)
	return process{b, l}
}

type answer struct {
	lease keyedmutex.Lease
	err   error
	at    time.Time
}

// acquire releases what it gets when the test ends, if nothing else has.
func (p process) acquire(ctx context.Context, c keyedmutex.Claim) answer {
	l, err := p.Acquire(ctx, c)
	if err == nil {
		p.t.Cleanup(func() { _ = l.Release(p.t.Context(), keyedmutex.ReleaseOptions{}) })
	}
	return answer{l, err, time.Now()}
}

// ask starts a claim, and returns what waits for its answer.
func (p process) ask(c keyedmutex.Claim) func() answer {
	asked := testkit.Go(func() answer {
		ctx, cancel := context.WithTimeout(p.t.Context(), 3*time.Hour)
		defer cancel()
		return p.acquire(ctx, c)
	})
	p.t.Cleanup(func() { asked() }) // it gives up its place when the test ends
	return asked
}

func (p process) take(c keyedmutex.Claim) keyedmutex.Lease {
	p.t.Helper()
	a := p.ask(c)()
	require.NoError(p.t, a.err)
	return a.lease
}

// waitFor is how long c takes to be granted.
func (p process) waitFor(c keyedmutex.Claim) time.Duration {
	p.t.Helper()
	began := time.Now()
	p.take(c)
	return time.Since(began)
}

func (p process) die() { p.always(fault{err: errDown}) }

func release(t testing.TB, l keyedmutex.Lease, cooldown time.Duration) {
	t.Helper()
	require.NoError(t, l.Release(t.Context(), keyedmutex.ReleaseOptions{Cooldown: cooldown}))
}

func isLost(l keyedmutex.Lease) bool {
	select {
	case <-l.Lost():
		return true
	default:
		return false
	}
}

// states lists the tickets that the server has for key.
func (s *server) states() []string {
	var doc struct{ Tickets []struct{ State string } }
	if data := s.read(nameOf(key)).Data; data != nil {
		require.NoError(s.t, json.Unmarshal(data, &doc))
	}
	var states []string
	for _, t := range doc.Tickets {
		states = append(states, t.State)
	}
	return states
}

// plant replaces key's document.
func (s *server) plant(text string) {
	_, err := s.write(nameOf(key), []byte(text), s.read(nameOf(key)).Version)
	require.NoError(s.t, err)
}

func assertBetween(t testing.TB, least, most, got time.Duration) {
	t.Helper()
	assert.True(t, least <= got && got <= most, "%v is not between %v and %v", got, least, most)
}

// assertFault checks that err is the back end's own, which no caller may take for a busy key.
func assertFault(t testing.TB, err error, words string) {
	t.Helper()
	assert.ErrorContains(t, err, words)
	for _, other := range []error{keyedmutex.ErrLocked, context.DeadlineExceeded, context.Canceled} {
		assert.NotErrorIs(t, err, other)
	}
}
