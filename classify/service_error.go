package classify

import (
	"fmt"
	"strconv"

	"github.com/cloudmut/cloudmut/classify/internal/facts"
	"github.com/cloudmut/cloudmut/classify/internal/vendors"
	"github.com/cloudmut/cloudmut/internal/tag"
)

// A ServiceError is a failure that arrived as data, such as the error inside a
// finished Google operation. It is judged as an SDK's error with the same facts
// is, typed or flattened. Any of its fields may be left out. A Code from "1" to
// "16" is taken for that of a google.rpc.Status.
type ServiceError struct {
	Code, Message string
	Status        int // the HTTP status
}

// Error returns a text such as `service error: Status=409 Code="Conflict" Message="…"`.
func (e *ServiceError) Error() string {
	text := "service error:"
	if e.Status != 0 {
		text += " Status=" + strconv.Itoa(e.Status)
	}
	if e.Code != "" {
		text += " Code=" + tag.Quote(e.Code)
	}
	// A service's words must not pass for a verdict of ours.
	return fmt.Sprintf("%s Message=%q", text, tag.Sanitize(e.Message))
}

func (e *ServiceError) addFacts(f *facts.Failure) {
	f.AddCode(vendors.GRPCName(e.Code))
	f.AddCode(e.Code)
	f.AddStatus(e.Status)
	f.AddMessage(e.Message)
}
