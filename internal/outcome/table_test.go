package outcome_test

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/outcome"
)

func TestTheManualShowsTheTable(t *testing.T) {
	page, err := os.ReadFile("../../docs/concepts.md")
	require.NoError(t, err)
	yesOrNo := map[bool]string{true: "yes", false: "no"}
	names := []string{"NotSent", "Refused", "Failed", "Unknown", "Accepted", "Made"}
	for effect := outcome.NotSent; effect <= outcome.Made; effect++ {
		of := func(k classify.Kind) outcome.Result {
			return outcome.New(effect, classify.Mark(errors.New("no"), classify.Verdict{Kind: k}))
		}
		kind := "the error's"
		if of(classify.Busy).Verdict().Kind == classify.Unknown {
			kind = "`Unknown`"
		} else if of(classify.NotFound).Verdict().Kind == classify.Unknown {
			kind = "the error's, but never `NotFound` or `Exists`"
		}
		r := of(classify.Busy)
		v := r.Verdict()
		row := fmt.Sprintf(`(?m)^\| `+"`%s`"+` \|[^|]+\| %s \| %s \| %s \| %s \|`, names[effect], kind, yesOrNo[v.Ambiguous], yesOrNo[v.Final], yesOrNo[r.NeedsCooldown()])
		assert.Regexp(t, row, string(page))
	}
}
