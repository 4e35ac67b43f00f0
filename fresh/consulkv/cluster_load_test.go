//go:build unix

package consulkv_test

import (
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/consul/api"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/fresh"
	"github.com/cloudmut/cloudmut/fresh/consulkv"
	"github.com/cloudmut/cloudmut/fresh/consulkv/internal/consultest"
)

func TestRealConsistentReadsFollowChangesAndMaxAgeNotCallers(t *testing.T) {
	const callers = 50
	c := consultest.Start(t, consultest.Options{})
	leader, followers := c.Whole()

	// crowd has callers and a watcher use g until the test ends. It counts the
	// reads, and those of them that were news to their caller.
	crowd := func(t *testing.T, callers int64, g *fresh.Guard[api.KVPairs]) (w *watcher, reads, news *atomic.Int64) {
		reads, news = new(atomic.Int64), new(atomic.Int64)
		var all sync.WaitGroup
		t.Cleanup(all.Wait)
		for range callers {
			all.Go(func() {
				for known := ""; t.Context().Err() == nil; time.Sleep(20 * time.Millisecond) {
					if pairs, err := g.Read(t.Context()); err == nil {
						assert.NotEmpty(t, pairs)
						reads.Add(1)
						if got := show(pairs...); got != known {
							known = got
							news.Add(1)
						}
					}
				}
			})
		}
		return watch(t, g, showList), reads, news
	}

	const changes = 10
	for _, callers := range []int64{0, callers} {
		t.Run(fmt.Sprintf("for each change, with %d callers", callers), func(t *testing.T) {
			c.Put("changes/a", "0")
			b, client := newBalancer(t, leader, leader)
			g := consulkv.Prefix(client, "changes/", consulkv.Options{})
			g.MaxAge = time.Hour
			w, reads, news := crowd(t, callers, g)
			// A stale read that two changes overtake is confirmed too, so each change waits until all have seen the last.
			allSee := func(i int) {
				w.reaches(t, fmt.Sprint("changes/a=", i))
				await(t, news, int64(i+1)*callers)
				await(t, reads, reads.Load()+4*callers)
			}
			allSee(0)
			cold := b.confirmed.Load()
			for i := 1; i <= changes; i++ {
				c.Put("changes/a", strconv.Itoa(i))
				allSee(i)
			}
			warm := b.confirmed.Load() - cold
			t.Logf("%d reads, a cold start and %d changes: %d + %d consistent reads", reads.Load(), changes, cold, warm)
			assert.LessOrEqual(t, cold, 2+callers/10) // callers who arrive during one need the next
			assert.GreaterOrEqual(t, warm, int64(changes))
			assert.LessOrEqual(t, warm, int64(changes+1)) // a request can fail, as in an election
		})
	}

	t.Run("for each MaxAge", func(t *testing.T) {
		c.Put("age/a", "0")
		b, client := newBalancer(t, leader, leader)
		g := consulkv.Prefix(client, "age/", consulkv.Options{})
		g.MaxAge = time.Second
		began := time.Now()
		_, reads, _ := crowd(t, callers, g)
		await(t, &b.confirmed, 6)
		confirmed, ages := b.confirmed.Load(), int64(time.Since(began)/g.MaxAge)
		t.Logf("%d reads, a cold start and %d MaxAges: %d consistent reads", reads.Load(), ages, confirmed)
		assert.LessOrEqual(t, confirmed, ages+3) // callers who arrive during the cold start need a read of their own
	})

	t.Run("while a follower keeps lying", func(t *testing.T) {
		c.Expel(followers[0])
		c.Put("lies/a", "0")
		lies, err := followers[0].SaysEmpty(t.Context(), "lies/")
		require.NoError(t, err)
		require.True(t, lies)

		// A watch is paced: its rounds are 0.25, 0.5, 1, 2, 4 and then 5 s apart.
		b, client := newBalancer(t, followers[0], leader)
		began := time.Now()
		w := watch(t, consulkv.Prefix(client, "lies/", consulkv.Options{}), showList)
		await(t, &b.confirmed, 5)
		assert.GreaterOrEqual(t, time.Since(began), 1750*time.Millisecond)
		assert.Equal(t, []string{"lies/a=0"}, w.values())

		// Callers are not paced, since each wants an answer now, but they share their reads.
		b, client = newBalancer(t, followers[0], leader)
		_, reads, _ := crowd(t, callers, consulkv.Prefix(client, "lies/", consulkv.Options{}))
		await(t, reads, 40*callers)
		t.Logf("%d reads: %d false empties, %d consistent reads", reads.Load(), b.staleEmpties.Load(), b.confirmed.Load())
		assert.Positive(t, b.staleEmpties.Load())
		assert.Less(t, b.confirmed.Load(), reads.Load()/2)
	})
}
