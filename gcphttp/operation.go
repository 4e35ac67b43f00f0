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
	Kind, Name    string
	OperationType json.RawMessage // a number for the clients of cloud.google.com/go
	Zone, Region  string          // Compute's are URLs
	Status        string          // but for google.longrunning
	Done          bool
	CreateTime    string // no operation has it, but a Firestore document in a collection named "operations" does
	Error         *struct {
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
	owner, scope := p.owner, p.scope
	switch {
	case b.Name == "" || b.CreateTime != "" || b.Kind != "" && !strings.HasSuffix(strings.ToLower(b.Kind), "operation"):
		return nil
	case b.Kind == "storage#operation": // google.longrunning, but its name is not its path
		return slices.Concat(p.root, p.rest[:min(len(p.rest), 2)], []string{"operations", lastOf(b.Name)})
	case strings.Contains("/"+b.Name, "/operations/"), strings.HasPrefix(b.Name, "transferOperations/"): // google.longrunning
		return append(slices.Clip(p.root), b.Name)
	case b.Kind == "sql#operation":
		scope = nil
	case b.Kind == "compute#operation" && b.Zone != "":
		scope = []string{"zones", lastOf(b.Zone)}
	case b.Kind == "compute#operation" && b.Region != "":
		scope = []string{"regions", lastOf(b.Region)}
	case b.Kind == "compute#operation" && (owner == nil || owner[0] == "organizations"):
		owner, scope = nil, []string{"locations", "global"}
	case b.Kind == "compute#operation":
		scope = []string{"global"}
	case b.OperationType == nil: // and so not GKE's
		return nil
	}
	return slices.Concat(p.root, owner, scope, []string{"operations", b.Name})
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
func (d dialect) Operation(_ string, u *url.URL, first *intercepthttp.Answer, _ bool) (intercepthttp.Operation, outcome.Effect, error) {
	body := parseOperation(first.Data)
	polled := body.pathAfter(d.path)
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

// keptParameters say who asks, who pays and where the operation is, so a poll needs them too.
var keptParameters = []string{"key", "quotaUser", "userProject", "parentId", "location"}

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
