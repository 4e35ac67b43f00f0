package kubelock_test

import (
	"testing"

	"k8s.io/client-go/rest"

	"github.com/cloudmut/cloudmut/internal/testserver"
	"github.com/cloudmut/cloudmut/keyedmutex/internal/drivertest"
)

const (
	namespace = "locks"
	admin     = testserver.KubeAdmin
)

func startAPIServer(t testing.TB) (host string, restart func()) {
	api, restart := testserver.StartAPIServer(t, namespace, "no-get", "no-create", "no-update", "narrow", "operator")
	return string(api), restart
}

func configFor(host, user string, via drivertest.Middleware) *rest.Config {
	return &rest.Config{
		Host: host, BearerToken: user, WrapTransport: via.Wrap,
		TLSClientConfig: rest.TLSClientConfig{Insecure: true}, // the server signs its own certificate
	}
}
