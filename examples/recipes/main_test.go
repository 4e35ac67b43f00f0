package recipes_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/aws/smithy-go"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func together(n int, f func(i int)) {
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() { f(i) })
	}
	wg.Wait()
}

const providers = "/subscriptions/s/resourceGroups/g/providers/"

func awsError(code string) error { return &smithy.GenericAPIError{Code: code} }

// azureError is worded as go-azure-sdk words a refused request.
func azureError(status int, code string) error {
	return fmt.Errorf("unexpected status %d with error: %s: The request was refused", status, code)
}

// faults are errors that a fake gives out, one to a call.
type faults []error

func (f *faults) next() error {
	if len(*f) == 0 {
		return nil
	}
	err := (*f)[0]
	*f = (*f)[1:]
	return err
}
