package filelock_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/filelock"
)

// The literals in this file are what released programs read and write. They
// must never change. In a synctest bubble, time starts at 946684800 s.
const queueOfK = "8254c329a92850f6d539dd376f4816ee2764517da5e0235514af433164480d7a"

func ticketsOfK(t *testing.T, dir string) []string {
	t.Helper()
	tickets, err := filepath.Glob(filepath.Join(dir, queueOfK, "*"))
	require.NoError(t, err)
	return tickets
}

// lines returns a ticket less its first byte, which Windows lets only its owner read.
func lines(t *testing.T, ticket string) string {
	t.Helper()
	f, err := os.Open(ticket)
	require.NoError(t, err)
	defer f.Close()
	text, err := io.ReadAll(io.NewSectionReader(f, 1, 1<<20))
	require.NoError(t, err)
	return string(text)
}

// lockFile stands for another process that has path locked.
func lockFile(t *testing.T, path string) *flock.Flock {
	t.Helper()
	l := flock.New(path)
	require.NoError(t, l.Lock())
	t.Cleanup(func() { l.Close() })
	return l
}

func plant(t *testing.T, dir, text string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Join(dir, queueOfK), 0o700))
	ticket := filepath.Join(dir, queueOfK, "0000000000000000009-0123456789abcdef")
	require.NoError(t, os.WriteFile(ticket, []byte(text), 0o600))
	return ticket
}

func TestVersion1IsWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		b := open(t, dir)
		held := take(t, b, keyedmutex.Claim{Key: "k", Holder: "script a", Cooldown: time.Minute})
		next := ask(t, b, keyedmutex.Claim{Key: "k", Shared: true})
		synctest.Wait()

		assert.Regexp(t, `^\[`+queueOfK+` `+
			queueOfK+`/0000000000000000001-[0-9a-f]{16} `+
			queueOfK+`/0000000000000000002-[0-9a-f]{16} format guard\]$`, fmt.Sprint(contents(t, dir)))
		format, err := os.ReadFile(filepath.Join(dir, "format"))
		require.NoError(t, err)
		assert.Equal(t, "cloudmut filelock 1\n", string(format))

		tickets := ticketsOfK(t, dir)
		for _, ticket := range tickets {
			free, err := flock.New(ticket).TryRLock()
			require.NoError(t, err)
			assert.False(t, free, "a ticket is locked by its owner")
		}
		host, _ := os.Hostname()
		who := fmt.Sprintf(`"pid":%d,"key":"k","host":%q,"dated":true}`, os.Getpid(), host)
		first := `{"state":"held","cooldown_ns":60000000000,"since_unix_ns":946684800000000000,"holder":"script a",` + who
		second := `{"state":"waiting","shared":true,"since_unix_ns":946684800000000000,` + who
		assert.Equal(t, first, lines(t, tickets[0]))
		assert.Equal(t, second, lines(t, tickets[1]))

		require.NoError(t, held.Release(t.Context(), keyedmutex.ReleaseOptions{Cooldown: time.Second}))
		assert.Equal(t, first+"\n"+`{"state":"cooling","cooldown_ns":1000000000,"since_unix_ns":946684800000000000}`, lines(t, tickets[0]))

		held = (<-next).Granted(t)
		lockFile(t, filepath.Join(dir, "guard")) // so that the released ticket stays to be read
		require.NoError(t, held.Release(t.Context(), keyedmutex.ReleaseOptions{}))
		whole, err := os.ReadFile(tickets[1])
		require.NoError(t, err)
		assert.Equal(t, "\n"+second+"\n"+`{"state":"held","since_unix_ns":946684801000000000}`+"\n"+`{"state":"released"}`, string(whole))
	})
}

func TestVersion1IsRead(t *testing.T) {
	const (
		waiting = "\n" + `{"state":"waiting","cooldown_ns":60000000000,"holder":"old","pid":42,"key":"k"}`
		held    = waiting + "\n" + `{"state":"held"}`
		shared  = "\n" + `{"state":"held","shared":true,"cooldown_ns":60000000000}`
		cooling = held + "\n" + `{"state":"cooling","cooldown_ns":30000000000,"since_unix_ns":`
		never   = time.Hour
	)
	for name, tc := range map[string]struct {
		ticket string
		owned  bool
		shared bool // the claim that meets it
		wait   time.Duration
		words  string
	}{
		"held":                          {ticket: held, owned: true, wait: never, words: `held by "old"`},
		"waiting":                       {ticket: waiting, owned: true, shared: true, wait: never, words: "process 42"},
		"shared, to shared":             {ticket: shared, owned: true, shared: true},
		"shared, to exclusive":          {ticket: shared, owned: true, wait: never},
		"released but not yet unlocked": {ticket: held + "\n" + `{"state":"released"}`, owned: true, wait: never},
		"released":                      {ticket: held + "\n" + `{"state":"released"}`},
		"died waiting":                  {ticket: waiting},
		"died holding":                  {ticket: held, wait: time.Minute, words: "cooling down for another 1m0s"},
		"died sharing, to shared":       {ticket: shared, shared: true},
		"died sharing, to exclusive":    {ticket: shared, wait: time.Minute},
		"died with no cool-down":        {ticket: "\n" + `{"state":"held"}`},
		"died in mid-line":              {ticket: held + "\n" + `{"state":"relea`, wait: time.Minute},
		"cooling":                       {ticket: cooling + `946684790000000000}`, wait: 20 * time.Second, words: "another 20s"},
		"cooled":                        {ticket: cooling + `946684770000000000}`},
		"cooling, the clock set back":   {ticket: cooling + `999999999000000000}`, wait: 30 * time.Second},
		"emptied by a power cut":        {ticket: ""},
		"zeroed by a power cut":         {ticket: "\x00\x00\x00\x00"},
		"unreadable, but owned":         {ticket: "??", owned: true, shared: true, wait: never},
		"a field that is not known":     {ticket: "\n" + `{"state":"held","shared":true,"colour":"red"}`, owned: true, shared: true},
	} {
		kit.Bubble(t, name, func(t *testing.T) {
			dir := t.TempDir()
			b := open(t, dir)
			ticket := plant(t, dir, tc.ticket)
			require.NoError(t, os.Chtimes(ticket, time.Time{}, time.Now().AddDate(0, 0, -7))) // which says nothing of a ticket that is not dated
			if tc.owned {
				lockFile(t, ticket)
			}
			start := time.Now()
			if tc.wait > 0 {
				_, err := b.Acquire(t.Context(), keyedmutex.Claim{Key: "k", Shared: tc.shared, Try: true})
				require.ErrorIs(t, err, keyedmutex.ErrLocked)
				assert.ErrorContains(t, err, tc.words)
			}
			if tc.wait != never {
				take(t, b, keyedmutex.Claim{Key: "k", Shared: tc.shared})
				assert.Equal(t, tc.wait, time.Since(start))
			}
		})
	}
}

func TestUnknownFormatIsRefusedAndLeftAlone(t *testing.T) {
	for _, format := range []string{"cloudmut filelock 2\n", "cloudmut filelock 10\n", "something else"} {
		t.Run(format, func(t *testing.T) {
			dir := t.TempDir()
			running := open(t, dir)
			require.NoError(t, os.WriteFile(filepath.Join(dir, "format"), []byte(format), 0o600))
			plant(t, dir, "a later release's")
			before := contents(t, dir)

			_, err := filelock.New(dir, filelock.Options{})
			requireFault(t, err, fmt.Sprintf("unknown format %q", format))
			_, err = running.Acquire(t.Context(), k)
			requireFault(t, err, "unknown format")
			assert.Equal(t, before, contents(t, dir))
		})
	}
}

func TestFormatFileThatWasNeverStoredIsWrittenAgain(t *testing.T) {
	for _, left := range []string{"", "\x00\x00\x00"} {
		path := filepath.Join(t.TempDir(), "format")
		require.NoError(t, os.WriteFile(path, []byte(left), 0o600))
		open(t, filepath.Dir(path))
		format, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, "cloudmut filelock 1\n", string(format))
	}
}
