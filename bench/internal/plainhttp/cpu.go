package plainhttp

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"golang.org/x/sync/errgroup"

	"github.com/cloudmut/cloudmut/awssdk"
	"github.com/cloudmut/cloudmut/bench/internal/report"
	"github.com/cloudmut/cloudmut/bench/internal/rounds"
	"github.com/cloudmut/cloudmut/gcphttp"
)

// A Shape is a request that meets no trouble.
type Shape struct {
	Method        string
	Size, Callers int
}

func (s Shape) String() string {
	return fmt.Sprintf("%s, %s, %d at once", s.Method, report.Bytes(int64(s.Size)), s.Callers)
}

// Shapes are those that are measured.
func Shapes() (all []Shape) {
	for _, size := range []int{1000, 4_000_000} {
		for _, callers := range []int{1, 64} {
			all = append(all, Shape{http.MethodGet, size, callers}, Shape{http.MethodPut, size, callers})
		}
	}
	return all
}

// Contenders send s to a server on loopback. The first is the bare client, and the last two are the AWS SDK without and with the middleware.
func (s Shape) Contenders(tb testing.TB) []rounds.Contender {
	text := strings.Repeat("x", s.Size)
	document := []byte(`{"Item":{"text":{"S":"` + text + `"}}}`)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := []byte("{}")
		if _, _ = io.Copy(io.Discard, r.Body); s.Method == http.MethodGet { // a client sees what is cut short
			body = document
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(body)
	}))
	base := &http.Transport{MaxIdleConnsPerHost: s.Callers}
	tb.Cleanup(func() { base.CloseIdleConnections(); server.Close() })
	ctx := rounds.ProviderContext(tb)

	google := Way{"**`gcphttp`**", func(base http.RoundTripper) http.RoundTripper { return &gcphttp.Transport{Base: base} }}
	var all []rounds.Contender
	for _, w := range []Way{{"The bare call", func(base http.RoundTripper) http.RoundTripper { return base }}, Ours, google, Retryable, Failsafe} {
		client := &http.Client{Transport: w.Wrap(base)}
		all = append(all, s.contender(w.Name, func(n int) error {
			var body io.Reader
			if s.Method != http.MethodGet {
				body = bytes.NewReader(document)
			}
			return send(ctx, client, s.Method, fmt.Sprint(server.URL, "/v1/projects/p/things/", n%1000), body)
		}))
	}
	for _, name := range []string{"The bare AWS SDK", "**`awssdk`**"} {
		o := dynamodb.Options{
			Region: "us-east-1", BaseEndpoint: &server.URL, HTTPClient: &http.Client{Transport: base}, DisableValidateResponseChecksum: true,
			Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
				return aws.Credentials{AccessKeyID: "fake", SecretAccessKey: "fake"}, nil
			}),
		}
		if strings.Contains(name, "awssdk") {
			o.APIOptions = append(o.APIOptions, awssdk.Middleware(awssdk.Options{}))
		}
		client := dynamodb.New(o)
		all = append(all, s.contender(name, func(n int) (err error) {
			table, item := new(fmt.Sprint("table", n%1000)), map[string]types.AttributeValue{"id": &types.AttributeValueMemberS{Value: "1"}}
			if s.Method == http.MethodGet {
				_, err = client.GetItem(ctx, &dynamodb.GetItemInput{TableName: table, Key: item})
			} else {
				item["text"] = &types.AttributeValueMemberS{Value: text}
				_, err = client.PutItem(ctx, &dynamodb.PutItemInput{TableName: table, Item: item})
			}
			return err
		}))
	}
	return all
}

func (s Shape) contender(name string, call func(n int) error) rounds.Contender {
	return rounds.Contender{Name: name, Loop: func(calls int) error {
		var (
			callers errgroup.Group
			taken   atomic.Int64
		)
		for range s.Callers {
			callers.Go(func() (err error) {
				for n := taken.Add(1); err == nil && n <= int64(calls); n = taken.Add(1) {
					err = call(int(n))
				}
				return err
			})
		}
		return callers.Wait()
	}}
}

// MeasureCPU times each Shape, as a multiple of the bare call.
func MeasureCPU(t *testing.T) report.Section {
	var (
		table       report.Table
		ours, peers []float64
	)
	for _, s := range Shapes() {
		contenders := s.Contenders(t)
		sizes := make([]int, len(contenders))
		header := []string{"Request"}
		for i, c := range contenders {
			sizes[i], header = min(640, max(s.Callers, 32_000_000/s.Size)), append(header, c.Name)
		}
		if table == nil {
			table.Add(header...)
		}
		row, costs := []string{s.String()}, rounds.Interleave(t, 11, contenders, sizes)
		var bare float64
		for i, c := range contenders {
			if strings.HasPrefix(c.Name, "The bare") {
				bare = costs[i].Nanoseconds
				row = append(row, report.Nanoseconds(bare))
				continue
			}
			ratio := costs[i].Nanoseconds / bare
			if row = append(row, report.Times(ratio)); strings.HasPrefix(c.Name, "**") {
				ours = append(ours, ratio)
			} else {
				peers = append(peers, ratio)
			}
		}
		table.Add(row...)
	}
	return report.Section{Table: table, Targets: []report.Target{{
		Work: "`resthttp`, `gcphttp` and `awssdk`: a request that meets no trouble", Goal: "1.3× the bare call",
		Reached: fmt.Sprintf("%s (the peers: %s)", report.Range(ours...), report.Range(peers...)), Met: slices.Max(ours) <= 1.3,
	}}}
}
