package classify_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cloudmut/cloudmut/classify"
)

func TestARuleMatchesWhenAllItsConditionsDo(t *testing.T) {
	typed := awsError(400, "BrewRefusal", "The pot is\n  warming up")
	yes, no := func(error) bool { return true }, func(error) bool { return false }
	for name, tt := range map[string]struct {
		rule    classify.Rule
		matches bool
	}{
		"no conditions":   {classify.Rule{}, false},
		"code":            {classify.Rule{Code: "brewrefusal"}, true},
		"part of a code":  {classify.Rule{Code: "Brew"}, false},
		"folded message":  {classify.Rule{Message: "IS WARMING"}, true},
		"status":          {classify.Rule{Status: 400}, true},
		"function":        {classify.Rule{Match: yes}, true},
		"all":             {classify.Rule{Code: "BrewRefusal", Message: "pot", Status: 400, Match: yes}, true},
		"all but status":  {classify.Rule{Code: "BrewRefusal", Message: "pot", Status: 409}, false},
		"all but message": {classify.Rule{Code: "BrewRefusal", Message: "kettle"}, false},
		"all but Match":   {classify.Rule{Code: "BrewRefusal", Match: no}, false},
	} {
		tt.rule.Kind = classify.Busy
		for _, err := range []error{typed, errors.New(typed.Error()), classify.Mark(typed, verdict{})} {
			assert.Equal(t, tt.matches, classify.Rules{tt.rule}.Of(err).Kind == classify.Busy, "%s: %v", name, err)
		}
	}
}

func TestTheFirstRuleThatMatchesWins(t *testing.T) {
	rules := classify.Rules{{Code: "Other", Kind: classify.Quota}, {Code: "Outer", Kind: classify.Busy}, {Status: 409, Kind: classify.Denied}}
	got := rules.Of(azureError(409, "Outer", `{"code":"ScopeLocked"}`))
	assert.Equal(t, verdict{Kind: classify.Busy, Code: "Outer", Status: 409, Reason: "Rules[1]"}, got)
}

func TestRulesNeverClearAmbiguousOrFinal(t *testing.T) {
	err := classify.Mark(apiError("Mine", ""), verdict{Ambiguous: true, Final: true})
	got := classify.Rules{{Code: "Mine", Kind: classify.Busy}}.Of(err)
	assert.True(t, got.Kind == classify.Busy && got.Ambiguous && got.Final)

	assert.True(t, classify.Rules{{Code: "Mine", Ambiguous: true}}.Of(apiError("Mine", "")).Ambiguous)
	transient := classify.Rules{{Code: "Mine", Kind: classify.Transient}}
	assert.True(t, transient.Of(apiError("Mine", "")).Ambiguous)
	assert.False(t, transient.Of(awsError(400, "Mine", "")).Ambiguous)
}

func TestARuleForNotFoundHasToHoldForEveryJoinedError(t *testing.T) {
	rules, mine := classify.Rules{{Code: "Mine", Kind: classify.NotFound}}, apiError("Mine", "")
	assert.Equal(t, classify.NotFound, rules.Of(errors.Join(mine, mine)).Kind)
	assert.Equal(t, classify.Unknown, rules.Of(errors.Join(mine, errors.New("boom"))).Kind)
}
