package gcphttp

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/intercept"
	"github.com/cloudmut/cloudmut/internal/intercepthttp"
	"github.com/cloudmut/cloudmut/internal/outcome"
)

// An operationBody has the fields of the four forms of an operation: Compute's, Cloud SQL's, GKE's and google.longrunning's.
type operationBody struct {
	Kind, Name, OperationType string
	Zone, Region              string // Compute's are URLs
	Status                    string // but for google.longrunning
	Done                      bool
	Error                     *struct {
		Code    int // of google.rpc
		Message string
		Errors  []struct{ Code, Message string } // Compute's and Cloud SQL's
	}
}

func parseOperation(data []byte) (b operationBody) {
	_ = json.Unmarshal(data, &b) // a field that is missing, or of another type, says nothing
	return b
}

// pathAfter returns the path to poll, for an operation that a request to p began. It is nil if b is no operation.
// It is made from the request, and not from selfLink, which names Google's own host even behind a custom endpoint.
func (b *operationBody) pathAfter(p path) []string {
	lastOf := func(link string) string { return link[strings.LastIndexByte(link, '/')+1:] }
	scope := p.scope
	switch {
	case b.Name == "":
		return nil
	case strings.Contains("/"+b.Name, "/operations/"): // google.longrunning, and GKE where it gives the full name
		return append(slices.Clip(p.root), b.Name)
	case b.Kind == "sql#operation":
		scope = nil
	case b.Kind == "compute#operation" && b.Zone != "":
		scope = []string{"zones", lastOf(b.Zone)}
	case b.Kind == "compute#operation" && b.Region != "":
		scope = []string{"regions", lastOf(b.Region)}
	case b.Kind == "compute#operation" && p.owner != nil:
		scope = []string{"global"}
	case b.Kind != "compute#operation" && b.OperationType == "": // and so not GKE's
		return nil
	}
	return slices.Concat(p.root, p.owner, scope, []string{"operations", b.Name})
}

func (b *operationBody) poll() (p intercept.Poll) {
	p.State, p.Done = b.Status, b.Done || b.Status == "DONE"
	if e := b.Error; p.Done && e != nil && (e.Code != 0 || e.Message != "" || len(e.Errors) > 0) {
		cause := &classify.ServiceError{Code: strconv.Itoa(e.Code), Message: e.Message}
		if len(e.Errors) > 0 {
			cause.Code, cause.Message = e.Errors[0].Code, e.Errors[0].Message
		}
		byCode := *cause
		if slices.ContainsFunc(e.Errors, func(other struct{ Code, Message string }) bool { return other.Code != cause.Code }) {
			byCode.Code = "" // parts of it have ended in different ways
		}
		p.Err = outcome.FailedByCode(cause, &byCode)
	}
	return p
}

// Operation implements intercepthttp.Operations.
func (dialect) Operation(_ string, u *url.URL, first *intercepthttp.Answer, _ bool) (intercepthttp.Operation, outcome.Effect, error) {
	body := parseOperation(first.Data)
	polled := body.pathAfter(parsePath(u.Path))
	switch p := body.poll(); {
	case first.ReadErr != nil:
		return nil, outcome.Accepted, nil
	case polled == nil || p.Done && p.Err == nil:
		return nil, outcome.Made, nil
	case p.Done:
		return nil, outcome.Failed, p.Err
	}
	query := u.Query()
	maps.DeleteFunc(query, func(name string, _ []string) bool { return !slices.Contains(keptParameters, name) })
	return operation{&url.URL{Scheme: u.Scheme, Host: u.Host, Path: "/" + strings.Join(polled, "/"), RawQuery: query.Encode()}}, outcome.Accepted, nil
}

// keptParameters say who asks and who pays, so a poll needs them too.
var keptParameters = []string{"key", "quotaUser", "userProject", "parentId"}

// An operation implements intercepthttp.Operation.
type operation struct{ url *url.URL }

var errNoOperation = classify.Mark(errors.New("gcphttp: the answer to a poll is not an operation"), classify.Verdict{Kind: classify.Transient})

func (op operation) URL() *url.URL { return op.url }

func (op operation) Read(a *intercepthttp.Answer) (_ intercepthttp.Operation, p intercept.Poll) {
	if body := parseOperation(a.Data); a.IsSuccess() && (body.Name != "" || body.Status != "" || body.Done) {
		return op, body.poll()
	}
	p.Err = cmp.Or(a.Err(), errNoOperation)
	return op, p
}

func (operation) Ended(_, _ *intercepthttp.Answer, _ bool) time.Duration { return 0 }
