package storelock_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/keyedmutex"
	"github.com/cloudmut/cloudmut/keyedmutex/storelock"
)

func TestVersion1IsWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		s.instant = true
		host, _ := os.Hostname()
		process := fmt.Sprintf(`"host":%q,"pid":%d`, host, os.Getpid())
		stored := func() string {
			data := s.read("cloudmut-8254c329a92850f6d539dd376f4816ee2764517da5e02355").Data
			return regexp.MustCompile(`[A-Z2-7]{26}`).ReplaceAllString(string(data), "RANDOM")
		}
		held := s.process().take(keyedmutex.Claim{Key: key, Shared: true, Holder: "script a", Cooldown: time.Minute})
		time.Sleep(3 * second)
		waiter := s.process().ask(exclusive)
		assert.JSONEq(t, `{"version":1,"nonce":"RANDOM","key":"k","tickets":[
			{"id":"RANDOM","state":"held","shared":true,"renewal":1,"ttl_ns":30000000000,"cooldown_ns":60000000000,
			 "idle_ns":2000000000,"holder":"script a",`+process+`,"since_unix_ns":946684800000000000},
			{"id":"RANDOM","state":"waiting","renewal":1,"ttl_ns":30000000000,`+process+`,"since_unix_ns":946684803000000000}]}`, stored())
		release(t, held, 5*second)
		assert.Contains(t, stored(), `{"id":"RANDOM","state":"cooling","shared":true,"renewal":2,"cooldown_ns":5000000000,"holder":"script a",`)
		release(t, waiter().lease, 0)
		assert.JSONEq(t, `{"version":1,"nonce":"RANDOM","key":"k"}`, stored())
	})
}

func TestVersion1IsRead(t *testing.T) {
	for ticket, want := range map[string]time.Duration{
		`"state":"waiting","ttl_ns":7000000000,"cooldown_ns":60000000000`:                       7 * second,
		`"state":"held","ttl_ns":7000000000,"cooldown_ns":60000000000,"idle_ns":2000000000`:     65 * second,
		`"state":"cooling","ttl_ns":7000000000,"cooldown_ns":60000000000,"idle_ns":9000000000`:  58 * second,
		`"state":"cooling","cooldown_ns":60000000000,"idle_ns":9000000000,"a later field":true`: 51 * second,
		`"state":"held","ttl_ns":7000000000,"shared":true`:                                      0,
	} {
		testkit.Bubble(t, ticket, func(t *testing.T) {
			s := newServer(t)
			s.instant = true
			s.plant(`{"version":1,"nonce":"n","tickets":[{"id":"a","renewal":4,` + ticket + `}]}`)
			assert.Equal(t, want, s.process().waitFor(shared))
		})
	}
}

func TestADocumentThatCannotBeReadIsLeftAlone(t *testing.T) {
	for text, words := range map[string]string{
		`{"version":2,"tickets":{"now":"an object"}}`: "format version 2",
		``:                            "damaged",
		`null`:                        "damaged",
		`{"version":1,"tickets":[{"i`: "damaged",
		`{"version":1,"tickets":[{"id":"a","state":"owned","ttl_ns":1}]}`: "damaged",
		`{"version":1,"tickets":[{"id":"a","state":"held","ttl_ns":-1}]}`: "damaged",
		`{"version":1,"tickets":[{"id":"a","state":"held"}]}`:             "damaged",
	} {
		testkit.Bubble(t, text, func(t *testing.T) {
			s := newServer(t)
			held, waiter := s.process().take(exclusive), s.process().ask(exclusive)
			time.Sleep(second)
			s.plant(text)
			began := time.Now()
			for _, err := range []error{waiter().err, s.process().ask(try)().err} {
				assertFault(t, err, words)
				assert.ErrorIs(t, err, storelock.ErrUnusable)
				assert.ErrorContains(t, err, nameOf(key))
			}
			<-held.Lost()
			assert.ErrorIs(t, held.Release(t.Context(), keyedmutex.ReleaseOptions{}), keyedmutex.ErrLost)
			assert.Less(t, time.Since(began), ttl/4)
			assert.Equal(t, text, string(s.read(nameOf(key)).Data))
		})
	}
}

func TestAnyKeyHasASmallDocumentOfItsOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		long := strings.Repeat("é", 1<<16)
		keys := []string{"a", "A", "a/", "../a", "\x00", "\xfe", "\xff", "check", "cloudmut-check", long + "1", long + "2"}
		for _, key := range keys {
			s.process().take(keyedmutex.Claim{Key: key, Holder: "x" + key, Try: true})
			require.Less(t, len(s.read(nameOf(key)).Data), 3000)
		}
		assert.Len(t, s.objects, len(keys))
	})
}
