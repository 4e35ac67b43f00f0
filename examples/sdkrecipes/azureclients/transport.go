package azureclients

import (
	"net/http"

	"github.com/Azure/go-autorest/autorest"
	"github.com/hashicorp/go-azure-sdk/sdk/auth"
	"github.com/hashicorp/go-azure-sdk/sdk/client/resourcemanager"

	"github.com/cloudmut/cloudmut/azure/armhttp"
)

// ConfigureGoAzureSDK sends every call of client through an armhttp.Transport.
// Authorize keeps a token from expiring while its request waits for the lock.
// All Transports take the same locks. Clients with the same Authorizer can also
// share one Transport, and with it what it remembers of reads and refusals.
func ConfigureGoAzureSDK(client *resourcemanager.Client) {
	client.SetTransport(&armhttp.Transport{
		Base:      client.Transport,
		Authorize: func(r *http.Request) error { return auth.SetAuthHeader(r.Context(), r, client.Authorizer) },
	})
}

// ConfigureAutorest does the same for go-autorest. A nil base is http.DefaultTransport.
func ConfigureAutorest(client *autorest.Client, base http.RoundTripper) {
	client.Sender = &http.Client{Transport: &armhttp.Transport{
		Base: base,
		Authorize: func(r *http.Request) error {
			_, err := autorest.Prepare(r, client.WithAuthorization())
			return err
		},
	}}
}
