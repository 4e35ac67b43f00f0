package resthttp_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/cloudmut/cloudmut/internal/testkit/compare"
	"github.com/cloudmut/cloudmut/resthttp"
)

var refusals = map[compare.Status]compare.Reply{
	compare.Absent:    {Status: 404, Body: `{"message":"Not Found"}`},
	compare.Busy:      {Status: 409, Body: `{"message":"Another operation is in progress."}`},
	compare.Throttled: {Status: 429, Body: `{"message":"Slow down."}`},
	compare.Fault:     {Status: 502, Body: `{"message":"Bad gateway: rate limit service did not answer."}`},
}

func restOf(s *compare.Service) compare.Protocol {
	return func(r *http.Request, body []byte) (_ compare.Reply, err error) {
		var (
			d      compare.Document
			status compare.Status
		)
		if r.Method == http.MethodGet {
			d, status, err = s.Read(r.Context(), compare.ResourceOf(r.URL.Path))
		} else {
			status, _, err = s.Change(r.Context(), compare.Parse[compare.Change](body))
		}
		if refusal, ok := refusals[status]; ok {
			return refusal, err
		}
		return compare.Reply{Status: 200, Body: compare.JSON(d)}, err
	}
}

func TestNoProgramIsWorse(t *testing.T) {
	compare.Run(t, compare.Subject{Patience: 62 * time.Minute, Connect: func(s *compare.Service, o compare.Options) compare.Client {
		client := &http.Client{Transport: restOf(s), Timeout: o.Timeout}
		if o.Intercepted {
			client.Transport = &resthttp.Transport{Base: client.Transport, Locks: o.Locks, Throttles: o.Throttles}
		}
		url := func(r compare.Resource) string { return host + "/" + r.Parent + "/things/" + r.Name }
		return compare.Client{
			Read: func(ctx context.Context, r compare.Resource) (compare.Document, error) {
				d, err := compare.Do[compare.Document](ctx, client, http.MethodGet, url(r), "")
				if compare.HasStatus(err, http.StatusNotFound) {
					err = nil
				}
				return d, err
			},
			Begin: func(ctx context.Context, c compare.Change) (func(context.Context) error, error) {
				_, err := compare.Do[struct{}](ctx, client, c.Method(), url(c.Resource), compare.JSON(c))
				return nil, err
			},
			IsBusy: func(err error) bool { return compare.HasStatus(err, http.StatusConflict) },
		}
	}})
}
