package sdktest_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cloudmut/cloudmut/azure/armhttp"
	"github.com/cloudmut/cloudmut/azure/internal/fakearm"
	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/testkit/compare"
)

func errorFor(status compare.Status) string {
	code, message := map[compare.Status]string{
		compare.Absent: "ResourceNotFound", compare.Busy: "AnotherOperationInProgress", compare.Throttled: "TooManyRequests", compare.Fault: "GatewayTimeout",
	}[status], "No."
	if status == compare.ScriptFailed {
		code, message = "VMExtensionProvisioningError", compare.ScriptOutput
	}
	return fmt.Sprintf(`"error":{"code":%q,"message":%q}`, code, message)
}

var (
	statusCodes = map[compare.Status]int{compare.Absent: 404, compare.Busy: 409, compare.Throttled: 429, compare.Fault: 504}
	states      = map[compare.Status]string{compare.OK: "Succeeded", compare.Running: "Updating", compare.Busy: "Failed", compare.ScriptFailed: "Failed"}
)

func resourceOf(d compare.Document, status compare.Status) string {
	return fmt.Sprintf(`{"properties":{"provisioningState":%q,"document":%s}}`, states[status], compare.JSON(d))
}

// armOf tells of a write by its provisioningState in a third of the programs, and otherwise by Azure-AsyncOperation.
func armOf(s *compare.Service) compare.Protocol {
	return func(r *http.Request, body []byte) (compare.Reply, error) {
		refusal := func(status compare.Status) compare.Reply {
			return compare.Reply{Status: statusCodes[status], Body: "{" + errorFor(status) + "}"}
		}
		if op, err := strconv.Atoi(path.Base(r.URL.Path)); err == nil {
			status, err := s.Poll(r.Context(), op)
			reply := compare.Reply{Status: 200, Body: fmt.Sprintf(`{"status":%q}`, states[status])}
			if states[status] == "Failed" {
				reply.Body = `{"status":"Failed",` + errorFor(status) + "}"
			}
			return reply, err
		}
		if r.Method == http.MethodGet {
			d, status, err := s.Read(r.Context(), compare.ResourceOf(r.URL.Path))
			if status == compare.Absent {
				return refusal(status), err
			}
			return compare.Reply{Status: 200, Body: resourceOf(d, status)}, err
		}
		c := compare.Parse[compare.Change](body)
		status, op, err := s.Change(r.Context(), c)
		if status != compare.Running {
			return refusal(status), err
		}
		reply := compare.Reply{Status: 201, Body: resourceOf(c.Document, status)}
		if c.Action || s.FailsLate || s.Variant()%3 > 0 {
			reply.Header = http.Header{"Azure-Asyncoperation": {fmt.Sprint(fakearm.Host, "/subscriptions/s/providers/Microsoft.Fake/operations/", op, "?api-version=1")}}
		}
		if c.Action {
			reply.Status, reply.Body = 202, ""
		}
		return reply, err
	}
}

func idOf(r compare.Resource) string {
	if r.Parent == compare.Listed {
		return group + "/Microsoft.Kusto/clusters/" + r.Parent + "/things/" + r.Name
	}
	return group + "/Microsoft.Example/widgets/" + r.Parent + "/things/" + r.Name
}

func TestNoProgramIsWorse(t *testing.T) {
	for _, s := range sdks {
		t.Run(s.name, func(t *testing.T) { compare.Run(t, subjectOf(t, s, false)) })
	}
	t.Run("NoWait", func(t *testing.T) { compare.Run(t, subjectOf(t, azcoreSDK, true)) })
}

func subjectOf(t *testing.T, s sdk, noWait bool) compare.Subject {
	return compare.Subject{
		Operations: true, MayFailLate: true, RepeatsThrottled: true, TakesKeys: true, Blocks: !noWait, Patience: 2 * time.Hour,
		BusyRepeats: map[string]int{"go-autorest": 2}[s.name],
		Connect: func(service *compare.Service, o compare.Options) compare.Client {
			var transport *armhttp.Transport
			if o.Intercepted {
				transport = &armhttp.Transport{Base: armOf(service), Locks: o.Locks, Throttles: o.Throttles}
				transport.NoWait = noWait
			}
			c := s.connect(t, armOf(service), transport, o.Timeout)
			return compare.Client{
				Deadline: map[string]time.Duration{goAzureSDK.name: 90 * time.Minute}[s.name],
				Read: func(ctx context.Context, r compare.Resource) (compare.Document, error) {
					resource, err := c.read(ctx, idOf(r))
					return compare.Parse[struct {
						Properties struct{ Document compare.Document }
					}](resource).Properties.Document, err
				},
				Begin: func(ctx context.Context, change compare.Change) (func(context.Context) error, error) {
					id := idOf(change.Resource)
					if change.Action {
						id += "/runCommand"
					}
					return c.change(ctx, change.Method(), id, json.RawMessage(compare.JSON(change)))
				},
				IsBusy: func(err error) bool {
					return classify.HasCode(err, "AnotherOperationInProgress") && !strings.Contains(err.Error(), "[cloudmut:")
				},
			}
		},
	}
}
