package arm

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/outcome"
)

// An errorObject is ARM's form of an error.
type errorObject struct {
	Code, Message string
	Details       []errorObject
	InnerError    *errorObject
}

// envelopes are the codes that only carry another, and show that nothing else has run.
var envelopes = []string{"resourceoperationfailure", "multipleerrorsoccurred"}

func (e errorObject) unwrapped() errorObject {
	switch {
	case !slices.Contains(envelopes, strings.ToLower(e.Code)):
	case len(e.Details) == 1:
		return e.Details[0].unwrapped()
	case len(e.Details) == 0 && e.InnerError != nil:
		return e.InnerError.unwrapped()
	}
	return e
}

// runInParts are the types whose operations make many changes, or run the user's script. Part of one that failed has run.
var runInParts = []string{"deployments", "deploymentstacks", "deploymentscripts"}

// Failed marks err, which tells of a, as the failure of an operation. Only a's code can give it a kind
// that is sent again. changed is the address of what was changed, or nil if that is not known.
func (a Answer) Failed(err error, changed *url.URL) error {
	var cause errorObject
	_ = json.Unmarshal([]byte(a.errorObject()), &cause) // with no code, it is not sent again
	cause = cause.unwrapped()
	if changed != nil {
		if path := segmentsOf(changed); len(path) > 2 && path[len(path)-3] == "microsoft.resources" && slices.Contains(runInParts, path[len(path)-2]) {
			cause = errorObject{}
		}
	}
	return outcome.FailedByCode(err, &classify.ServiceError{Code: cause.Code, Message: cause.Message})
}
