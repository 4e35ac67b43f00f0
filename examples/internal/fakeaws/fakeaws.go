// Package fakeaws configures real aws-sdk-go-v2 clients to reach a fake.
package fakeaws

import (
	"context"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cloudmut/cloudmut/examples/internal/memhttp"
)

// Account owns everything in the fakes.
const Account = "000000000000"

// Config reaches h in memory, at the host <region>.aws.invalid, with made-up
// credentials. It reads no environment, and leaves the SDK's retries on.
func Config(region string, h http.Handler) aws.Config {
	return aws.Config{
		Region:       region,
		BaseEndpoint: new("https://" + region + ".aws.invalid"),
		HTTPClient:   &http.Client{Transport: memhttp.Transport(h)},
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: "fake", SecretAccessKey: "fake"}, nil
		}),
	}
}
