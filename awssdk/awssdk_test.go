package awssdk_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/awssdk"
	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/throttle"
)

func newClient(o awssdk.Options, service func(string) error) client {
	var cfg config
	cfg.APIOptions = append(cfg.APIOptions, awssdk.Middleware(o))
	return cfg.newClient(service)
}

func TestReadsAreKnownByAWholeFirstWord(t *testing.T) {
	for operation, want := range map[string]int{
		"GetItem": 3, "ListTables": 3, "DescribeVpcs": 3, "HeadObject": 3, "BatchGetItem": 3, "Query": 3, "Scan": 3, "Get": 3,
		"TransactGetItems": 3, "SearchResources": 3, "LookupEvents": 3, "FilterLogEvents": 3, "Decrypt": 3, "AdminGetUser": 3,
		"CheckInLicense": 1, "CheckoutLicense": 1, "IssueCertificate": 1, "TransactWriteItems": 1, "SignUp": 1,
		"PutItem": 1, "BatchWriteItem": 1, "ScanImage": 1, "Listen": 1, "UpdateGetter": 1, "RunQuery": 1,
	} {
		sent := 0
		c := newClient(awssdk.Options{}, func(string) error {
			sent++
			return testkit.ErrLostAnswer
		})
		err := cloudmut.Run(t.Context(), cloudmut.Mutation{Apply: func(ctx context.Context) error { return c.call(ctx, operation) }})
		assert.ErrorIs(t, err, testkit.ErrLostAnswer)
		assert.Equal(t, want, sent, operation)
	}
}

func TestRunningOutOfTimeInTheQueueKeepsWhatEarlierAttemptsCameTo(t *testing.T) {
	for first, want := range map[error]classify.Verdict{testkit.ErrBusy: {Kind: classify.Busy}, testkit.ErrLostAnswer: {Kind: classify.Throttled, Ambiguous: true}} {
		synctest.Test(t, func(t *testing.T) {
			set := new(throttle.Set)
			c := newClient(awssdk.Options{Throttles: set}, func(string) error {
				testkit.Pause(t, set.For("/PutItem"), time.Minute)
				return first
			})
			ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
			defer cancel()
			err := c.call(ctx, "PutItem")
			assert.NoError(t, ctx.Err(), "it answers before the deadline")
			assert.ErrorIs(t, err, first)
			testkit.AssertVerdict(t, want, err)
		})
	}
}

func TestACallWithNoDeadlineWaitsAnHourAtMost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newClient(awssdk.Options{Throttles: new(throttle.Set)}, func(string) error { return testkit.ErrThrottled })
		for range 20 { // by now there is one probe a minute
			_ = c.call(t.Context(), "PutItem")
		}
		began := time.Now()
		var wg sync.WaitGroup
		for range 500 {
			wg.Go(func() { assert.Equal(t, classify.Throttled, classify.Of(c.call(t.Context(), "PutItem")).Kind) })
		}
		wg.Wait()
		assert.Less(t, time.Since(began), 3*time.Hour, "an hour for each of the three attempts")
	})
}
