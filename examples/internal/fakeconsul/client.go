package fakeconsul

import (
	"net/http"

	"github.com/hashicorp/consul/api"

	"github.com/cloudmut/cloudmut/examples/internal/memhttp"
)

// Connect returns a real consul/api client that reaches h, usually a [Server], in memory.
func Connect(h http.Handler) (*api.KV, error) {
	client, err := api.NewClient(&api.Config{
		Address:    "consul.invalid",
		Token:      "fake",
		HttpClient: &http.Client{Transport: memhttp.Transport(h)},
	})
	if err != nil {
		return nil, err
	}
	return client.KV(), nil
}
