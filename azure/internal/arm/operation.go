package arm

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/intercept"
	"github.com/cloudmut/cloudmut/internal/intercepthttp"
	"github.com/cloudmut/cloudmut/internal/outcome"
)

// An operation implements intercepthttp.Operation.
type operation struct {
	dialect
	method  string
	changed *url.URL
	style   Style
	url     *url.URL
	// untilCalm ends it at the first state that does not say that work is going on.
	untilCalm bool
}

var errBadURL = errors.New("armhttp: the operation's URL cannot be parsed, so it was not followed") // url's own error quotes the query

// Operation implements intercepthttp.Operations.
func (d dialect) Operation(method string, u *url.URL, first *intercepthttp.Answer, holdsKey bool) (intercepthttp.Operation, outcome.Effect, error) {
	op := operation{dialect: d, method: method, changed: u, url: u}
	pending := first.StatusCode == http.StatusAccepted
	if style, address := (Answer{header: first.Header}).Operation(); style != Resource {
		polled, err := u.Parse(address)
		if err != nil {
			return nil, outcome.Accepted, errBadURL
		}
		if style == AsyncOperation || pending || !strings.EqualFold(polled.Path, u.Path) { // or else Location is only the resource's address
			op.style, op.url = style, polled
			return op, outcome.Accepted, nil
		}
	}
	if method != http.MethodPut && method != http.MethodPatch {
		if pending {
			return nil, outcome.Accepted, errors.New("armhttp: the answer names no operation to follow")
		}
		return nil, outcome.Made, nil
	}
	if !pending && first.ReadErr == nil && showsOnlySucceeded(first.Data) {
		return nil, outcome.Made, nil
	}

	answer := Parse(first.Response, first.Data)
	switch state := answer.ResourceProgress(); {
	case state == Running || pending && state != Succeeded || first.ReadErr != nil:
		// Some resources rest in a state of their own. Without a key nobody needs to wait for one that is in doubt.
		state := answer.body.Properties.ProvisioningState
		if op.untilCalm = !holdsKey; holdsKey && (pending || !mayRestIn(state)) || isMoving(state) {
			return op, outcome.Accepted, nil
		}
		return nil, outcome.Accepted, nil
	case state == Failed:
		return nil, outcome.Failed, answer.Failed(errors.New(answer.cause()), u)
	}
	return nil, outcome.Made, nil
}

func (op operation) URL() *url.URL { return op.url }

func (op operation) Read(a *intercepthttp.Answer) (intercepthttp.Operation, intercept.Poll) {
	answer := Parse(a.Response, a.Data)
	p := intercept.Poll{Poll: outcome.Poll{State: answer.State()}}
	switch progress := answer.Progress(op.style); {
	case progress == Succeeded || op.isDeleted(a):
		p.Done = true
	case progress == Failed && a.IsSuccess():
		p.Done, p.Err = true, answer.Failed(errors.New(answer.cause()), op.changed)
	case progress == Failed:
		p.Done, p.Err = true, answer.Failed(a.Err(), op.changed)
	case progress == Running && op.style == Resource && (op.untilCalm && !isMoving(p.State) || mayRestIn(p.State)):
		p.Err = intercept.EndUnknown(errors.New("armhttp: the resource's state is not one that ends an operation, or shows one"))
	case progress == Running:
		if next := a.Header.Get("Location"); next != "" && op.style == Location && a.StatusCode == http.StatusAccepted {
			var err error
			if op.url, err = op.url.Parse(next); err != nil {
				p.Err = intercept.EndUnknown(errBadURL)
			}
		}
	default:
		if p.Err = a.Err(); p.Err == nil {
			p.Err = classify.Mark(errors.New("armhttp: the answer to a poll shows no state"), classify.Verdict{Kind: classify.Transient})
		}
	}
	return op, p
}

func (op operation) isDeleted(a *intercepthttp.Answer) bool {
	return a.StatusCode == http.StatusNotFound && GoesWithResource(op.method, op.changed, op.url)
}

// GoesWithResource reports whether a 404 from polled shows that a request to changed has succeeded. Event Hubs,
// Service Bus and IoT Hub keep a delete's operation below the resource, so that both are gone at its end.
func GoesWithResource(method string, changed, polled *url.URL) bool {
	return method == http.MethodDelete && strings.HasPrefix(strings.ToLower(polled.Path)+"/", strings.ToLower(strings.TrimSuffix(changed.Path, "/"))+"/")
}

func (op operation) Ended(first, last *intercepthttp.Answer, succeeded bool) (unreadFor time.Duration) {
	first.Header.Set("Retry-After", "1") // at 0, go-azure-sdk polls without a pause
	first.Header.Del("Retry-After-Ms")
	first.Header.Del("X-Ms-Retry-After-Ms")
	if op.azcore {
		first.Header.Del("Retry-After")
	}
	if op.azcore && op.isDeleted(last) { // azcore would take that 404 for a failure
		first.StatusCode, first.Status = http.StatusNoContent, "204 No Content"
		first.Header.Del("Azure-AsyncOperation")
		first.Header.Del("Location")
		first.SetBody(nil)
	} else if body, contradicts := withoutOldState(first.Data, succeeded); contradicts {
		first.SetBody(body)
	}
	switch {
	case op.style == Resource, op.method == http.MethodDelete && !op.azcore: // go-azure-sdk looks for the end of a DELETE in the resource too
		return intercepthttp.PollPause
	case succeeded && op.method != http.MethodDelete: // most SDKs poll once more, and then read the result
		return 3 * time.Second
	}
	return 0
}

// withoutOldState is for the first answer to a change that has ended. That can show the resource as it was before,
// and an SDK that sees a terminal state there never polls. If the state contradicts the end, it becomes Updating.
func withoutOldState(body []byte, succeeded bool) (_ []byte, contradicts bool) {
	if succeeded && showsOnlySucceeded(body) {
		return nil, false
	}
	if shown := Parse(new(http.Response), body).ResourceProgress(); !shown.IsEnd() || (shown == Succeeded) == succeeded {
		return nil, false
	}
	return Updating(body), true
}

// Updating returns a resource with its provisioningState changed to Updating.
func Updating(body []byte) []byte {
	var resource, properties map[string]json.RawMessage
	if json.Unmarshal(body, &resource) != nil || json.Unmarshal(resource["properties"], &properties) != nil || properties == nil {
		return body
	}
	properties["provisioningState"] = json.RawMessage(`"Updating"`)
	// What was just decoded can be encoded.
	resource["properties"], _ = json.Marshal(properties)
	body, _ = json.Marshal(resource)
	return body
}
