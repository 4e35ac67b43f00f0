package classify_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/aws/smithy-go"
	"github.com/stretchr/testify/assert"

	"github.com/cloudmut/cloudmut/classify"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
)

func flatEC2(status int, code string) error {
	return fmt.Errorf("operation error EC2: ModifyVpcEndpoint, https response error StatusCode: %d, RequestID: 1, api error %s: no", status, code)
}

func TestPunctuationAndQuotesDoNotUncoverWhatATagHides(t *testing.T) {
	unanswered := classify.Verdict{Ambiguous: true, Final: true}
	err := classify.Mark(flatEC2(400, "InvalidVpcEndpointId.NotFound"), unanswered)
	for _, format := range []string{"<%v>", "%v!", "%v|more", "%q", "failed: '%v'", `{"error":"%v"}`} {
		kit.AssertVerdict(t, unanswered, fmt.Errorf("%s", fmt.Sprintf(format, err)))
	}
}

func TestQuotedTagCannotGiveAKind(t *testing.T) {
	err := errors.New(`creating "api error Throttling: x [cloudmut: notfound]": it went wrong`)
	assert.False(t, classify.Is(err, classify.NotFound))
}

func TestPlainRefusalDoesNotSpeakForAFailureJoinedAboveIt(t *testing.T) {
	ours := classify.Mark(flatEC2(400, "InvalidVpcEndpointId.NotFound"), classify.Verdict{Kind: classify.NotFound})
	kit.AssertVerdict(t, classify.Verdict{Kind: classify.Transient, Ambiguous: true}, errors.Join(flatEC2(500, "InternalError"), ours))

	bare := errors.Join(&smithy.GenericAPIError{Code: "InternalError"}, &smithy.GenericAPIError{Code: "AccessDenied"})
	kit.AssertVerdict(t, classify.Verdict{Kind: classify.Denied, Ambiguous: true}, bare)

	busy := classify.Verdict{Kind: classify.Busy}
	kit.AssertVerdict(t, busy, classify.Mark(errors.Join(flatEC2(500, "InternalError"), ours), busy)) // unless it wraps it
}

func TestMatchForNotFoundIsAskedOfEveryJoinedError(t *testing.T) {
	missing := errors.New("widget absent")
	rules := classify.Rules{{Match: func(err error) bool { return errors.Is(err, missing) }, Kind: classify.NotFound}}
	assert.Equal(t, classify.NotFound, rules.Of(errors.Join(missing, fmt.Errorf("west: %w", missing))).Kind)
	assert.Equal(t, classify.Denied, rules.Of(errors.Join(missing, kit.ErrDenied)).Kind)
}

func TestRuleDoesNotFindAbsenceInAnErrorThatCallsItselfUnknown(t *testing.T) {
	absent := &smithy.GenericAPIError{Code: "WidgetAway"}
	gaveUp := classify.Mark(absent, classify.Verdict{Ambiguous: true, Final: true})
	rules := classify.Rules{{Code: "WidgetAway", Kind: classify.NotFound}}
	assert.Equal(t, classify.NotFound, rules.Of(absent).Kind)
	assert.Equal(t, classify.Unknown, rules.Of(gaveUp).Kind)
	assert.Equal(t, classify.Unknown, rules.Of(errors.New(gaveUp.Error())).Kind)
}
