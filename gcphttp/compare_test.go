package gcphttp_test

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/gcphttp"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/internal/testkit/compare"
	"github.com/cloudmut/cloudmut/waiter"
)

func refusal(status int, reason string) compare.Reply {
	return compare.Reply{Status: status, Body: fmt.Sprintf(`{"error":{"code":%d,"message":"No.","errors":[{"domain":"global","reason":%q,"message":"No."}]}}`, status, reason)}
}

var refusals = map[compare.Status]compare.Reply{
	compare.Absent: refusal(404, "notFound"), compare.Busy: refusal(409, "operationInProgress"),
	compare.Throttled: refusal(429, "rateLimitExceeded"), compare.Fault: refusal(503, "backendError"),
}

const sqlProject = "/sql/v1beta4/projects/p"

func cloudSQLOf(s *compare.Service) compare.Protocol {
	return func(r *http.Request, body []byte) (compare.Reply, error) {
		op, _ := strconv.Atoi(path.Base(r.URL.Path))
		var (
			status compare.Status
			err    error
		)
		switch {
		case r.Method != http.MethodGet:
			if status, op, err = s.Change(r.Context(), compare.Parse[compare.Change](body)); status != compare.Running {
				return refusals[status], err
			}
		case strings.HasPrefix(r.URL.Path, sqlProject+"/operations/"):
			status, err = s.Poll(r.Context(), op)
		default:
			d, status, err := s.Read(r.Context(), compare.ResourceOf(r.URL.Path))
			if status == compare.Absent {
				return refusals[status], err
			}
			return compare.Reply{Status: 200, Body: compare.JSON(d)}, err
		}
		state := map[compare.Status]string{
			compare.Running: `"RUNNING"`, compare.OK: `"DONE"`,
			compare.ScriptFailed: fmt.Sprintf(`"DONE","error":{"errors":[{"code":"ERROR_RDBMS","message":%q}]}`, compare.ScriptOutput),
		}[status]
		return compare.Reply{Status: 200, Body: fmt.Sprintf(`{"kind":"sql#operation","name":"%d","status":%s}`, op, state)}, err
	}
}

type sqlOperation struct {
	Name, Status string
	Error        *struct{ Errors []classify.ServiceError }
}

func TestNoProgramIsWorse(t *testing.T) {
	compare.Run(t, compare.Subject{Operations: true, Patience: 62 * time.Minute, Connect: func(s *compare.Service, o compare.Options) compare.Client {
		client := &http.Client{Transport: cloudSQLOf(s), Timeout: o.Timeout}
		if o.Intercepted {
			client.Transport = &gcphttp.Transport{Base: client.Transport, Locks: o.Locks, Throttles: o.Throttles}
		}
		url := func(r compare.Resource) string {
			return host + sqlProject + "/instances/" + r.Parent + "/databases/" + r.Name
		}
		return compare.Client{
			Read: func(ctx context.Context, r compare.Resource) (compare.Document, error) {
				d, err := compare.Do[compare.Document](ctx, client, http.MethodGet, url(r), "")
				if compare.HasStatus(err, http.StatusNotFound) {
					err = nil
				}
				return d, err
			},
			Begin: func(ctx context.Context, c compare.Change) (func(context.Context) error, error) {
				op, err := compare.Do[sqlOperation](ctx, client, c.Method(), url(c.Resource), compare.JSON(c))
				return func(ctx context.Context) (err error) {
					for err == nil && op.Status != "DONE" {
						if op, err = compare.Do[sqlOperation](ctx, client, http.MethodGet, host+sqlProject+"/operations/"+op.Name, ""); err == nil && op.Status != "DONE" {
							err = kit.Sleep(ctx, 2*time.Second)
						}
					}
					if op.Error != nil {
						return waiter.Failed(&classify.ServiceError{Code: op.Error.Errors[0].Code})
					}
					return err
				}, err
			},
			IsBusy: func(err error) bool { return compare.HasStatus(err, http.StatusConflict) },
		}
	}})
}
