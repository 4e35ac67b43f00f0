package sdktest_test

import (
	"net/http"
	"testing"

	"github.com/hashicorp/consul/api"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/classify"
)

func TestConsulErrorsAreRead(t *testing.T) {
	for body, want := range map[string]verdict{
		"No cluster leader":                        {Kind: classify.Transient, Status: 500, Ambiguous: true},
		"rpc error making call: EOF":               {Kind: classify.Transient, Status: 500, Ambiguous: true},
		"rpc error making call: Permission denied": {Kind: classify.Denied, Status: 500},
		"ACL not found":                            {Kind: classify.Denied, Status: 403},
		"rate limit exceeded":                      {Kind: classify.Throttled, Status: 503},
		"too big":                                  {Kind: classify.Invalid, Status: 413},
	} {
		t.Run(body, func(t *testing.T) {
			rt := reply{status: want.Status, body: body}
			c, err := api.NewClient(&api.Config{Address: "consul.invalid", Token: "fake", HttpClient: &http.Client{Transport: rt}})
			require.NoError(t, err)
			_, _, err = c.KV().List("a", nil)
			check(t, want, err)
		})
	}
}
