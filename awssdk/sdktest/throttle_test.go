package sdktest_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/stretchr/testify/assert"

	"github.com/cloudmut/cloudmut/awssdk"
	"github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/throttle"
)

// limitedTables is a DynamoDB that takes 200 ms to answer. It rejects a write, with
// the body that limit returns, unless that is empty. A write is made when it arrives.
type limitedTables struct {
	limit func(accessKey, table string) (rejection string)

	mu   sync.Mutex // guards made, and calls of limit
	made int
}

func (d *limitedTables) Do(r *http.Request) (*http.Response, error) {
	var in struct{ TableName string }
	if err := json.NewDecoder(r.Body).Decode(&in); err != nil {
		return nil, err
	}
	_, credential, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	accessKey, _, _ := strings.Cut(credential, "/")

	w := httptest.NewRecorder()
	d.mu.Lock()
	if rejection := d.limit(accessKey, in.TableName); rejection != "" {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, rejection)
	} else {
		d.made++
	}
	d.mu.Unlock()
	if err := testkit.Sleep(r.Context(), 200*time.Millisecond); err != nil {
		return nil, err
	}
	return w.Result(), nil
}

// writer returns what writes to a table. Each call has a copy of one Config, with its own credentials.
func (d *limitedTables) writer(throttles *throttle.Set) func(ctx context.Context, accessKey, table string) error {
	shared := answering().config(awssdk.Options{Throttles: throttles})
	shared.HTTPClient = d
	return func(ctx context.Context, accessKey, table string) error {
		cfg := shared.Copy()
		cfg.Credentials = aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: accessKey, SecretAccessKey: "fake"}, nil
		})
		item := map[string]types.AttributeValue{"id": &types.AttributeValueMemberS{Value: "a"}}
		return errorOf(dynamodb.NewFromConfig(cfg).PutItem(ctx, &dynamodb.PutItemInput{TableName: &table, Item: item}))
	}
}

const (
	overAccountLimit = `{"__type": "ThrottlingException", "message": "Rate exceeded"}`
	overProvisioned  = `{"__type": "ProvisionedThroughputExceededException", "message": "Over the provisioned throughput."}`
	overOnDemand     = `{"__type": "ThrottlingException", "message": "Throughput exceeds the current capacity of your table or index."}`
)

func TestALimitSlowsOnlyTheTablesAndAccountsThatShareIt(t *testing.T) {
	for name, c := range map[string]struct {
		rejection        string
		accessKey, table string // of the next write
		waits            bool
	}{
		"a provisioned table, and itself":  {overProvisioned, "first", "hot", true},
		"a provisioned table, and another": {overProvisioned, "first", "other", false},
		"an on-demand table, and itself":   {overOnDemand, "first", "hot", true},
		"an on-demand table, and another":  {overOnDemand, "first", "other", false},
		"an account, and another table":    {overAccountLimit, "first", "other", true},
		"an account, and another account":  {overAccountLimit, "second", "hot", false},
	} {
		testkit.Bubble(t, name, func(t *testing.T) {
			d := limitedTables{limit: func(string, string) string { return c.rejection }}
			write := d.writer(new(throttle.Set))
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			var wg sync.WaitGroup
			for range 10 {
				wg.Go(func() { assert.Error(t, write(ctx, "first", "hot")) })
			}
			wg.Wait()

			d.limit = func(string, string) string { return "" }
			began := time.Now()
			for range 3 {
				wg.Go(func() { assert.NoError(t, write(t.Context(), c.accessKey, c.table)) })
			}
			wg.Wait()
			assert.Equal(t, c.waits, time.Since(began) > 200*time.Millisecond, "%v", time.Since(began))
		})
	}
}

func TestUnderTooMuchDemandNoWriteIsMadeAndThenTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const perSecond, seconds = 4, 30
		used, last := 0.0, time.Now()
		d := limitedTables{limit: func(string, string) string {
			if used, last = max(0, used-perSecond*time.Since(last).Seconds()), time.Now(); used > 9 {
				return overAccountLimit
			}
			used++
			return ""
		}}
		write := d.writer(new(throttle.Set))
		results := make([]func() error, 2*perSecond*seconds)
		for i := range results {
			results[i] = testkit.Go(func() error {
				ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
				defer cancel()
				return write(ctx, "first", "events")
			})
			time.Sleep(time.Second / perSecond / 2)
		}
		succeeded := 0
		for _, result := range results {
			if result() == nil {
				succeeded++
			}
		}
		assert.Equal(t, d.made, succeeded)
		assert.GreaterOrEqual(t, succeeded, perSecond*seconds)
	})
}

func TestAQueueThatHasMovedMayStandStillForAWholeWindow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// Nothing gets through for most of the window of 5 minutes, then a few do, and then nothing again.
		began, quota := time.Now(), 3
		d := limitedTables{limit: func(string, string) string {
			if now := time.Since(began); now < 3*time.Minute || quota == 0 && now < 7*time.Minute {
				return overAccountLimit
			}
			quota = max(quota-1, 0)
			return ""
		}}
		write := d.writer(new(throttle.Set))
		var wg sync.WaitGroup
		for range 100 {
			wg.Go(func() { assert.NoError(t, write(t.Context(), "first", "events")) })
		}
		wg.Wait()
	})
}
