package gcphttp_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/internal/testkit/fakegoogle"
)

func TestAChangeIsSentSoonAfterAnotherProcessHasFinished(t *testing.T) {
	for _, work := range kit.Seconds(5, 9, 17, 33, 65) {
		kit.Bubble(t, work.String(), func(t *testing.T) {
			server, began := fakegoogle.New(fakegoogle.Options{}), time.Now()
			server.Occupy("/compute/v1/projects/p/global/networks/n", work)
			assert.Equal(t, http.StatusOK, send(t, over(server), addPeering, `{"networkPeering":{"name":"a"}}`).Status)
			assert.LessOrEqual(t, time.Since(began), work+work/8)
		})
	}
}
