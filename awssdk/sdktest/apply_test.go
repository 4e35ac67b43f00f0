package sdktest_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/awssdk"
	"github.com/cloudmut/cloudmut/batch"
	"github.com/cloudmut/cloudmut/classify"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/internal/testkit/compare"
)

var slowDown = answer{503, "SlowDown"}

func run(t *testing.T, op func(context.Context) error) error {
	return cloudmut.Run(t.Context(), cloudmut.Mutation{Apply: op})
}

func TestAnUploadThatRunRepeatsIsWholeOrAnError(t *testing.T) {
	for name, tt := range map[string]struct {
		body        func() io.Reader
		madeInApply bool
		bodies      []string
	}{
		"seekable":                {func() io.Reader { return strings.NewReader("text") }, false, []string{"text", "text"}},
		"a buffer":                {func() io.Reader { return bytes.NewBufferString("text") }, false, []string{"text"}},
		"a buffer for each Apply": {func() io.Reader { return bytes.NewBufferString("text") }, true, []string{"text", "text"}},
	} {
		kit.Bubble(t, name, func(t *testing.T) {
			s := answering(slowDown, ok)
			c, in := s3.NewFromConfig(s.config(awssdk.Options{})), &s3.PutObjectInput{Bucket: new("logs"), Key: new("a"), Body: tt.body()}
			err := run(t, func(ctx context.Context) error {
				if tt.madeInApply {
					in.Body = tt.body()
				}
				return errorOf(c.PutObject(ctx, in))
			})
			var bodies []string
			for _, r := range s.seen() {
				bodies = append(bodies, r.body)
			}
			assert.Equal(t, tt.bodies, bodies)
			assert.Equal(t, len(bodies) == 2, err == nil, "%v", err)
		})
	}
}

func TestAnUploadIsWholeWhenALaterCallMakesRunRepeatIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := answering(ok)
		c, in := s3.NewFromConfig(s.config(awssdk.Options{})), &s3.PutObjectInput{Bucket: new("logs"), Key: new("a"), Body: strings.NewReader("text")}
		later := kit.NewScript(kit.ErrLostAnswer, nil)
		require.NoError(t, cloudmut.Run(t.Context(), cloudmut.Mutation{Idempotent: true, Apply: func(ctx context.Context) error {
			return errors.Join(errorOf(c.PutObject(ctx, in)), later.Call(ctx))
		}}))
		assert.Equal(t, "text", s.seen()[1].body)
	})
}

func transact(cfg aws.Config) func(context.Context) error {
	return func(ctx context.Context) error {
		return errorOf(dynamodb.NewFromConfig(cfg).TransactWriteItems(ctx, &dynamodb.TransactWriteItemsInput{TransactItems: []types.TransactWriteItem{}}))
	}
}

func TestACallWithATokenKeepsTheSDKsRetriesInsideApply(t *testing.T) {
	for _, idempotent := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			s := answering(fault, ok)
			require.NoError(t, cloudmut.Run(t.Context(), cloudmut.Mutation{Idempotent: idempotent, Apply: transact(s.config(awssdk.Options{}))}))
			require.Len(t, s.seen(), 2)
			assert.Contains(t, s.seen()[0].body, "ClientRequestToken")
			assert.Equal(t, s.seen()[0].body, s.seen()[1].body)

			assert.Equal(t, cloudmut.Unknown, cloudmut.OutcomeOf(run(t, transact(answering(fault, invalid).config(awssdk.Options{})))))
		})
	}
}

func TestApplyIsNotRepeatedOnceOneOfItsRequestsMayHaveBeenMade(t *testing.T) {
	kit.Bubble(t, "one is refused, and the other is cancelled in flight", func(t *testing.T) {
		sent := 0
		hanging := new(service).config(awssdk.Options{})
		hanging.HTTPClient = &http.Client{Transport: compare.Protocol(func(r *http.Request, _ []byte) (compare.Reply, error) {
			sent++
			return compare.Reply{}, kit.Hang(r.Context())
		})}
		refused := protocols["JSON"].connect(answering(throttled).config(awssdk.Options{}))
		err := run(t, func(ctx context.Context) error {
			ctx, cancel := context.WithCancel(ctx)
			inFlight := kit.Go(func() error { return protocols["JSON"].connect(hanging).change(ctx) })
			defer inFlight() //nolint:errcheck // An errgroup drops it too.
			defer cancel()
			return refused.change(ctx)
		})
		assert.Equal(t, cloudmut.Unknown, cloudmut.OutcomeOf(err))
		assert.Equal(t, 1, sent)
	})
	kit.Bubble(t, "a 500, and then a read that is NotFound", func(t *testing.T) {
		c := protocols["JSON"].connect(answering(fault, answer{400, "ResourceNotFoundException"}).config(awssdk.Options{}))
		err := run(t, func(ctx context.Context) error {
			require.Error(t, c.change(ctx))
			return c.read(ctx)
		})
		assert.Equal(t, cloudmut.Unknown, cloudmut.OutcomeOf(err))
		assert.NotEqual(t, classify.NotFound, classify.Of(err).Kind)
	})
	kit.Bubble(t, "so a later refusal is sent again by itself", func(t *testing.T) {
		s := answering(ok, throttled, throttled, throttled, throttled, ok)
		c := protocols["JSON"].connect(s.config(awssdk.Options{}))
		require.NoError(t, run(t, func(ctx context.Context) error { return errors.Join(c.change(ctx), c.change(ctx)) }))
		assert.Len(t, s.seen(), 6)
	})
}

func TestAClientInABatchIsAsInsideRun(t *testing.T) {
	for name, tt := range map[string]struct {
		answers  []answer
		requests int
		want     cloudmut.Outcome
	}{
		"a 500, and then a 400": {[]answer{fault, invalid}, 1, cloudmut.Unknown},
		"one bad request":       {[]answer{ok, ok, invalid}, 3, cloudmut.Unknown},
		"a refusal":             {[]answer{throttled, throttled, throttled, ok}, 7, cloudmut.Made},
	} {
		kit.Bubble(t, name, func(t *testing.T) {
			s := answering(tt.answers...)
			c := protocols["JSON"].connect(s.config(awssdk.Options{}))
			b := &batch.Batcher[int, bool]{Linger: time.Second, Apply: func(ctx context.Context, _ string, all []int) (_ []batch.Result[bool], err error) {
				for i := 0; i < len(all) && err == nil; i++ {
					err = c.change(ctx)
				}
				return nil, err
			}}
			var wg sync.WaitGroup
			for i := range 4 {
				wg.Go(func() { assert.Equal(t, tt.want, cloudmut.OutcomeOf(errorOf(b.Do(t.Context(), name, i)))) })
			}
			wg.Wait()
			assert.Len(t, s.seen(), tt.requests)
		})
	}
}

func TestAnIdempotentRunKeepsTheSDKsRetries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &service{answer: func(n int) answer { return map[bool]answer{true: fault, false: ok}[n%50 == 49] }}
		c := protocols["REST"].connect(s.config(awssdk.Options{}))
		require.NoError(t, cloudmut.Run(t.Context(), cloudmut.Mutation{Idempotent: true, Apply: func(ctx context.Context) (err error) {
			for part := 0; part < 100 && err == nil; part++ {
				err = c.change(ctx)
			}
			return err
		}}))
		assert.Len(t, s.seen(), 102)
	})
}

func TestTheSDKCorrectsItsClockAndItsCredentialInsideApply(t *testing.T) {
	kit.Bubble(t, "a clock that is 20 minutes slow", func(t *testing.T) {
		cfg := new(service).config(awssdk.Options{})
		cfg.HTTPClient = &http.Client{Transport: compare.Protocol(func(r *http.Request, _ []byte) (compare.Reply, error) {
			now := time.Now().Add(20 * time.Minute).UTC()
			reply := compare.Reply{Status: 200, Body: "{}", Header: http.Header{"Date": {now.Format(http.TimeFormat)}}}
			if signed, _ := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date")); now.Sub(signed) > 5*time.Minute {
				reply.Status, reply.Body = 400, `{"__type":"InvalidSignatureException","message":"Signature expired"}`
			}
			return reply, nil
		})}
		assert.NoError(t, run(t, protocols["JSON"].connect(cfg).change))
	})
	kit.Bubble(t, "ExpiredToken", func(t *testing.T) {
		cfg := answering(answer{400, "ExpiredTokenException"}, ok).config(awssdk.Options{})
		cfg.Retryer = func() aws.Retryer { return retry.AddWithErrorCodes(retry.NewStandard(), "ExpiredTokenException") } // as later SDKs do by themselves
		assert.NoError(t, run(t, protocols["JSON"].connect(cfg).change))
	})
}

func TestTheContextOfAnApplyThatHasReturnedIsOutsideIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var kept context.Context
		require.NoError(t, run(t, func(ctx context.Context) error { kept = context.WithoutCancel(ctx); return nil }))
		assert.NoError(t, protocols["JSON"].connect(answering(fault, fault, ok).config(awssdk.Options{})).change(kept))
	})
}
