package plainhttp_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/cloudmut/cloudmut/bench/internal/plainhttp"
	"github.com/cloudmut/cloudmut/bench/internal/rounds"
	"github.com/cloudmut/cloudmut/bench/internal/virtual"
)

func TestMain(m *testing.M) {
	virtual.SetUpTests()
	goleak.VerifyTestMain(m)
}

func TestNoCallFailsOnALimit(t *testing.T) {
	for _, l := range plainhttp.Loads {
		assert.Zero(t, l.Run(t, plainhttp.Ours).Failed, l.Name)
		assert.Zero(t, l.Run(t, plainhttp.Paced).Failed, l.Name)
		assert.NotZero(t, l.Run(t, plainhttp.Failsafe).Failed, l.Name)
	}
}

func TestOnlyThePeersRepeatAPost(t *testing.T) {
	assert.Equal(t, 1, plainhttp.PostsSent(t, plainhttp.Ours))
	assert.Equal(t, 5, plainhttp.PostsSent(t, plainhttp.Retryable))
	assert.Equal(t, 3, plainhttp.PostsSent(t, plainhttp.Failsafe))
}

func TestEveryContendersCallsSucceed(t *testing.T) {
	for _, s := range plainhttp.Shapes()[:4] {
		for _, c := range s.Contenders(t) {
			require.NoError(t, c.Loop(3), "%v: %s", s, c.Name)
		}
	}
}

func BenchmarkRequest(b *testing.B) {
	for _, s := range plainhttp.Shapes() {
		b.Run(s.String(), func(b *testing.B) { rounds.Benchmark(b, s.Contenders(b)) })
	}
}
