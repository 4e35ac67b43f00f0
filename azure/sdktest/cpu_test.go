package sdktest_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/azure/armhttp"
)

// A resourceServer answers every request with the same resource, at once.
type resourceServer string

func (s resourceServer) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		defer r.Body.Close()
		if _, err := io.Copy(io.Discard, r.Body); err != nil {
			return nil, err
		}
	}
	return &http.Response{
		StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Request: r,
		Body: io.NopCloser(strings.NewReader(string(s))), ContentLength: int64(len(s)),
	}, nil
}

// networkOf is a resource of about size bytes, most of them in its children.
func networkOf(size int) string {
	const subnet = `{"name":"subnet","id":"` + group + `/Microsoft.Network/virtualNetworks/n/subnets/subnet","etag":"W/\"0b3c7f0e\"",` +
		`"properties":{"provisioningState":"Succeeded","addressPrefix":"10.0.0.0/24","delegations":[],"privateEndpointNetworkPolicies":"Disabled"}},`
	return `{"etag":"W/\"0b3c7f0e\"","properties":{"provisioningState":"Succeeded","subnets":[` + strings.Repeat(subnet, size/len(subnet)) + `{}]}}`
}

// BenchmarkCPU has no network, so the bare call is nothing but the SDK's own work.
func BenchmarkCPU(b *testing.B) {
	for _, s := range sdks {
		for _, size := range []int{1000, 4_000_000} {
			for _, method := range []string{http.MethodGet, http.MethodPut} {
				server := resourceServer(networkOf(size))
				for _, transport := range []*armhttp.Transport{nil, over(server)} {
					b.Run(fmt.Sprintf("%s/%s/%d/intercepted=%t", s.name, method, size, transport != nil), func(b *testing.B) {
						c, ctx, body := s.connect(b, server, transport, 0), anHour(b), json.RawMessage(server)
						b.ReportAllocs()
						for n := 0; b.Loop(); n++ {
							var err error
							if id := child(listed, method, n%1000); method == http.MethodGet {
								_, err = c.read(ctx, id)
							} else {
								_, err = c.change(ctx, method, id, body)
							}
							require.NoError(b, err)
						}
					})
				}
			}
		}
	}
}
