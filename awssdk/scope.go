package awssdk

import (
	"strings"

	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/cloudmut/cloudmut/classify"
)

// A scope implements ratelimit.Scope. AWS limits each account apart, and each table, stream or function.
type scope struct{ *call }

func (s scope) Account() string  { return s.accessKey }
func (s scope) Resource() string { return firstIdentifier(s.input) }

func (s scope) IsResourceLimit(err error) bool {
	if s.operation == "Invoke" { // a Lambda function has a concurrency of its own
		return true
	}
	// DynamoDB gives an on-demand table's limit the code that it gives the account's.
	return classify.HasCode(err, "ProvisionedThroughputExceededException") || strings.Contains(err.Error(), "table or index")
}

// accessKeyOf returns the ID of the key that signed r, which is no secret.
func accessKeyOf(r *smithyhttp.Request) string {
	_, credential, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	key, _, _ := strings.Cut(credential, "/")
	return key
}
