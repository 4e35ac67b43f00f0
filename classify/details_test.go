package classify_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/tag"
)

func TestWrongStateIsABusyThatNamesNothingThatPasses(t *testing.T) {
	for _, tt := range []struct {
		status        int
		code, message string
		want          bool
	}{
		{400, "IncorrectState", "", true},
		{400, "InvalidDBInstanceState", "It is not in the available state.", true},
		{400, "InvalidWidgetStateFault", "It cannot be changed at this time.", true},
		{400, "ValidationException", "It is not in a valid state.", true},
		{409, "Conflict", "We cannot do that at this time.", true},
		{400, "IncorrectState", "No update is in progress.", true},

		{400, "IncorrectState", "Another operation is in progress.", false},
		{400, "InvalidDBInstanceState", "It is not in the available state. Its current state is backing-up.", false},
		{400, "InvalidDBInstanceState", "It has status deleting.", false},
		{400, "InvalidWidgetStateFault", "It is not ready.", false},
		{400, "InvalidWidgetStateFault", "It is locked.", false},
		{400, "InvalidWidgetStateFault", "Try again later.", false},
		{400, "ValidationException", "It is not in a valid state, since it is pending.", false},
		{400, "ReferencedResourceNotProvisioned", "It is not in Succeeded state.", false},
		{400, "ResourceNotReady", "", false},
		{409, "OperationAborted", "", false},
		{423, "", "", false},
		{423, "IncorrectState", "", false},
	} {
		resp := withBody(tt.status, fmt.Sprintf(`{"error":{"code":%q,"message":%q}}`, tt.code, tt.message))
		for _, err := range []error{awsError(tt.status, tt.code, tt.message), classify.FromResponse(&resp)} {
			for _, err := range []error{err, fmt.Errorf("changing: %w", err), errors.New(err.Error())} {
				assert.Equal(t, classify.Busy, classify.Of(err).Kind, err)
				assert.Equal(t, tt.want, tag.DetailsOf(err).WrongState, err)
			}
		}
	}
}

func TestWrongStateHoldsOnlyForTheBuiltInVerdictOfEveryFailure(t *testing.T) {
	bare := awsError(400, "IncorrectState", "No.")
	assert.True(t, tag.DetailsOf(errors.Join(bare, bare)).WrongState)
	for name, err := range map[string]error{
		"nil":               nil,
		"not Busy":          awsError(400, "IncorrectState", "It is in the stopped state."),
		"joined to another": errors.Join(bare, awsError(409, "OperationAborted", "No.")),
		"marked":            classify.Mark(bare, verdict{Kind: classify.Busy}),
		"marked, as a text": errors.New(classify.Mark(bare, verdict{Kind: classify.Busy}).Error()),
	} {
		assert.False(t, tag.DetailsOf(err).WrongState, name)
	}
}
