package filelock_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/backendtest"
	"github.com/cloudmut/cloudmut/progress"
)

func TestTicketsSaysSinceWhen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, began := open(t, t.TempDir()), time.Now()
		first, second := take(t, b, k), ask(t, b, k)
		time.Sleep(time.Minute)
		ask(t, b, k)
		time.Sleep(time.Minute)
		require.NoError(t, first.Release(t.Context(), keyedmutex.ReleaseOptions{}))
		(<-second).Granted(t)
		time.Sleep(time.Minute)
		tickets, err := b.Tickets(t.Context())
		require.NoError(t, err)
		require.Len(t, tickets, 2)
		assert.WithinDuration(t, began.Add(2*time.Minute), tickets[0].Since, time.Second)
		assert.WithinDuration(t, began.Add(time.Minute), tickets[1].Since, 0)
		assert.ErrorContains(t, (<-ask(t, b, tryK)).Err, "has held it since 2000-01-01T00:02:00Z")

		err = b.Break(t.Context(), tickets[0].ID)
		assert.ErrorIs(t, err, errors.ErrUnsupported)
		assert.ErrorContains(t, err, fmt.Sprintf("process %d on %q is alive", os.Getpid(), tickets[0].Host))
	})
}

func TestADeadHolderIsListedAsCoolingAndLeftAsItIs(t *testing.T) {
	dir := t.TempDir()
	const text = `{"state":"held","cooldown_ns":60000000000,"holder":"old","pid":42,"key":"k"}`
	ticket := plant(t, dir, "\n"+text)
	b := open(t, dir)
	tickets, err := b.Tickets(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []keyedmutex.Ticket{{ID: queueOfK + "/" + filepath.Base(ticket), Key: "k", State: "cooling", Holder: "old", PID: 42}}, tickets)
	assert.Equal(t, text, lines(t, ticket))

	for _, id := range []string{"../guard", queueOfK + "/../format", queueOfK} {
		requireFault(t, b.Break(t.Context(), id), "no claim has the ID")
	}
	require.NoError(t, b.Break(t.Context(), tickets[0].ID))
	assert.Equal(t, bare, contents(t, dir))
}

func TestPruneCountsTheKeysThatAreOver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		b := open(t, dir)
		for i, cooldown := range []time.Duration{time.Minute, time.Minute, time.Hour} {
			require.NoError(t, take(t, b, keyedmutex.Claim{Key: fmt.Sprint(i)}).Release(t.Context(), keyedmutex.ReleaseOptions{Cooldown: cooldown}))
		}
		take(t, b, k)
		require.NoError(t, os.Mkdir(filepath.Join(dir, "another's"), 0o700))
		time.Sleep(time.Minute)
		ctx, events := kit.Observe(t.Context())
		removed, err := open(t, dir).Prune(ctx)
		require.NoError(t, err)
		assert.Equal(t, 2, removed)
		assert.Equal(t, "checked 4 of 4 keys, removed 2", events(progress.Polled)[0].State)
		assert.Len(t, contents(t, dir), len(bare)+1+2*2)
	})
}

func BenchmarkInspect(b *testing.B) {
	backendtest.Inspect(b, func(b *testing.B) keyedmutex.Backend { return open(b, b.TempDir()) })
}
