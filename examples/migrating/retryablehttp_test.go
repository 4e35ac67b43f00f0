package migrating_test

import (
	"net/http"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/cloudmut/cloudmut/examples/migrating"
	"github.com/cloudmut/cloudmut/internal/testkit/compare"
)

func TestTheHTTPClientWaitsOutA429AndDoesNotRepeatAPOSTAfterA502(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		statuses := []int{429, 429, 502, 200}
		client := migrating.NewHTTPClient(compare.Protocol(func(*http.Request, []byte) (reply compare.Reply, _ error) {
			reply.Status, statuses = statuses[0], statuses[1:]
			return reply, nil
		}))
		_, err := compare.Do[struct{}](t.Context(), client, http.MethodPost, "https://api.invalid", "{}")
		assert.True(t, compare.HasStatus(err, 502), "%v", err)
	})
}
