package overhead_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/bench/internal/overhead"
	"github.com/cloudmut/cloudmut/bench/internal/rounds"
	"github.com/cloudmut/cloudmut/classify"
)

func TestEveryRetrierCallsTheOperationOnceATurn(t *testing.T) {
	var calls int
	for _, c := range overhead.Retriers(rounds.ProviderContext(t), func() error { calls++; return nil }) {
		calls = 0
		require.NoError(t, c.Loop(7))
		assert.Equal(t, 7, calls, c.Name)
	}
}

func TestSamplesAreWhatTheirNamesSay(t *testing.T) {
	for _, s := range overhead.Samples(t) {
		assert.Equal(t, s.Kind, classify.Of(s.Err).Kind, s.Name)
		if !s.Typed {
			assert.Len(t, s.Err.Error(), 1024, s.Name)
			assert.NoError(t, errors.Unwrap(s.Err), s.Name)
		}
	}
}

func TestAWrongVerdictGetsNoFigure(t *testing.T) {
	wrong := overhead.Classifiers([]overhead.Sample{{Err: errors.New("no code"), Kind: classify.Busy}})
	assert.ErrorContains(t, wrong[0].Loop(1), "not busy")
}

func BenchmarkRetry(b *testing.B) {
	rounds.Benchmark(b, overhead.Retriers(rounds.ProviderContext(b), func() error { return nil }))
}

func BenchmarkClassify(b *testing.B) { rounds.Benchmark(b, overhead.Classifiers(overhead.Samples(b))) }
