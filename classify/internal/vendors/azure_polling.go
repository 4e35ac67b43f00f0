package vendors

import (
	"bytes"
	"encoding/json"
	"io"
	"regexp"
	"strings"

	"github.com/cloudmut/cloudmut/classify/internal/facts"
	"github.com/cloudmut/cloudmut/classify/internal/fields"
	"github.com/cloudmut/cloudmut/classify/internal/kind"
)

var failedState = regexp.MustCompile(`(?i)^(failed|cancell?ed)$`)

// readPollingError reads hashicorp/go-azure-sdk's PollingFailedError and PollingCancelledError.
// Its own pollers return them for an operation that ended badly, but custom pollers return
// them for a poll that failed too. Only the response tells which it is.
func readPollingError(e fields.Value, f *facts.Failure) {
	var body struct {
		Status     string
		Error      json.RawMessage
		Properties struct {
			ProvisioningState string
			Error             json.RawMessage
		}
	}
	response := e.Get("HttpResponse.Response")
	_ = json.Unmarshal(peek(response.Get("Body")), &body) // a body that cannot be read shows no end

	f.Accepted, f.Poller = true, facts.SawNoEnd
	f.AddMessage(e.Get("Message").Text())
	if response.Get("StatusCode").Int()/100 != 2 || !failedState.MatchString(body.Status) && !failedState.MatchString(body.Properties.ProvisioningState) {
		return
	}
	f.Ended, f.Poller = true, facts.SawFailure
	if f.Message == "" { // the provisioningState poller gives none
		f.AddMessage(string(body.Error))
		f.AddMessage(string(body.Properties.Error))
	}
}

// KindOfFailure is the kind of an operation that failed with code, where its whole error says said.
// Network gives RetryableError when it has changed nothing, and a bare Conflict says nothing by itself.
func KindOfFailure(code string, said kind.Kind) kind.Kind {
	switch {
	case strings.EqualFold(code, "RetryableError") && said == kind.Transient:
		return kind.Busy
	case strings.EqualFold(code, "RetryableError"), strings.EqualFold(code, "Conflict"):
		return said
	}
	return For("").Lookup(code).Kind
}

// peek returns a body that the SDK has put back, in an io.NopCloser, after
// reading it. Reading it again would be a data race on an error that is shared.
func peek(body fields.Value) []byte {
	switch r := fields.As[io.Reader](body.Get("Reader")).(type) {
	case *bytes.Buffer:
		return r.Bytes()
	case io.ReaderAt:
		data, _ := io.ReadAll(io.NewSectionReader(r, 0, 8<<20))
		return data
	}
	return nil
}
