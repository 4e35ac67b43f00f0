package consulkv_test

import (
	"crypto/x509"
	"net"
	"net/http"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/consul/api"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/fresh/consulkv"
)

var unknownToken = bare(http.StatusForbidden, "rpc error making call: ACL not found")

func TestABadAnswerIsAnErrorAndOnlyALastingOneEndsWatch(t *testing.T) {
	for name, tc := range map[string]struct {
		fault transportFunc
		text  string
		kind  classify.Kind
	}{
		"a proxy's 404":        {bare(404, "no route"), "no X-Consul-Index", classify.Transient},
		"a proxy's empty list": {bare(200, "[]"), "no X-Consul-Index", classify.Transient},
		"a proxy's page":       {bare(200, "<html>"), "invalid character", classify.Transient},
		"a proxy's 502":        {bare(502, ""), "502", classify.Transient},
		"no leader":            {bare(500, "No cluster leader"), "No cluster leader", classify.Transient},
		"no path":              {bare(500, "No path to datacenter"), "No path to datacenter", classify.Transient},
		"a rate limit":         {bare(429, "rate limit exceeded"), "429", classify.Throttled},
		"a refused dial":       {broken(&net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}), "refused", classify.Transient},
		"a name that is gone":  {broken(&net.DNSError{Err: "no such host", IsNotFound: true}), "no such host", classify.Transient},
		"an unknown token":     {unknownToken, "ACL not found", classify.Propagating},
		"filtered to nothing":  {filtered(), "ACLs filtered", classify.Denied},
		"filtered in part":     {filtered(&api.KVPair{Key: "app/a"}), "ACLs filtered", classify.Denied},
		"no permission":        {bare(403, "Permission denied"), "Permission denied", classify.Denied},
		"a bad request":        {bare(400, "key contains invalid character"), "400", classify.Invalid},
		"a bad certificate":    {broken(x509.UnknownAuthorityError{}), "x509", classify.Invalid},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				fake := newFake("app/a", "1")
				client, o := clientOf(t, fake), consulkv.Options{Datacenter: "dc2"}
				watchers := []*watcher{
					watch(t, consulkv.Prefix(client, "app/", o), showList),
					watch(t, consulkv.Key(client, "app/a", o), showPair),
				}
				pass(10 * time.Second)
				fake.fail(tc.fault)

				prefix, key := consulkv.Prefix(client, "app/", o), consulkv.Key(client, "app/a", o)
				prefix.Retry.MaxAttempts, key.Retry.MaxAttempts = 1, 1
				_, listErr := prefix.Read(t.Context())
				_, getErr := key.Read(t.Context())
				assert.ErrorContains(t, listErr, `consul prefix "app/" in datacenter "dc2"`)
				assert.ErrorContains(t, getErr, `consul key "app/a" in datacenter "dc2"`)
				for _, err := range []error{listErr, getErr} {
					assert.ErrorContains(t, err, tc.text)
					assert.Equal(t, tc.kind, classify.Of(err).Kind)
				}

				pass(10 * time.Second)
				fake.fail(nil)
				fake.put("app/a", "2")
				pass(time.Minute)
				for _, w := range watchers {
					if tc.kind == classify.Denied || tc.kind == classify.Invalid {
						assert.ErrorContains(t, w.ended(), tc.text)
						assert.Equal(t, []string{"app/a=1"}, w.values())
					} else {
						assert.NoError(t, w.ended())
						assert.Equal(t, []string{"app/a=1", "app/a=2"}, w.values())
					}
				}
			})
		})
	}
}

func TestAnUnknownTokenEndsWatchOnlyAfterAnUnbrokenMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake := newFake("app/a", "1")
		w := watch(t, consulkv.Prefix(clientOf(t, fake), "app/", consulkv.Options{}), showList)
		for range 3 {
			pass(20 * time.Second)
			fake.fail(unknownToken)
			pass(50 * time.Second)
			fake.fail(nil)
		}
		pass(20 * time.Second)
		require.NoError(t, w.ended())

		fake.fail(unknownToken)
		pass(80 * time.Second)
		assert.ErrorContains(t, w.ended(), "ACL not found")
		assert.Equal(t, classify.Denied, classify.Of(w.ended()).Kind)
		assert.Equal(t, []string{"app/a=1"}, w.values())
	})
}

// A leader that is catching up takes the rights when a request arrives, and the data when it has caught up.
func TestRightsFromBeforeTheLeaderCaughtUpDoNotCount(t *testing.T) {
	for name, early := range map[string]transportFunc{
		"refused":           bare(403, "Permission denied"),
		"filtered":          filtered(),
		"filtered silently": func(*http.Request) (*http.Response, error) { return kvAnswer(nil, 2), nil },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				fake := newFake("app/a", "1")
				caughtUp := time.Now().Add(3 * time.Second)
				fake.fail(func(r *http.Request) (*http.Response, error) {
					time.Sleep(time.Until(caughtUp))
					fake.fail(nil)
					return early(r)
				})
				pairs, err := consulkv.Prefix(clientOf(t, fake), "app/", consulkv.Options{}).Read(t.Context())
				require.NoError(t, err)
				assert.Equal(t, "app/a=1", show(pairs...))
			})
		})
	}
}
