package sdktest_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
	"google.golang.org/api/compute/v1"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
	"google.golang.org/api/sqladmin/v1"
	"google.golang.org/api/storage/v1"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/gcphttp"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
	"github.com/cloudmut/cloudmut/internal/testkit/fakegoogle"
)

func newServer(operation time.Duration) *fakegoogle.Server {
	return fakegoogle.New(fakegoogle.Options{Duration: operation, Latency: 50 * time.Millisecond})
}

// addNAT reads the router, and writes it back with one more.
func addNAT(ctx context.Context, s *compute.Service, name string) error {
	current, err := s.Routers.Get("p", "r", "edge").Do()
	if err != nil {
		return err
	}
	op, err := s.Routers.Patch("p", "r", "edge", &compute.Router{Nats: append(current.Nats, &compute.RouterNat{Name: name})}).Do()
	return await(ctx, op, err, isDone, func(op *compute.Operation) (*compute.Operation, error) {
		return s.RegionOperations.Get("p", "r", op.Name).Do()
	})
}

func TestAWriteBackOfARouterIsNeverSentAgainAfterBusy(t *testing.T) {
	for name, keys := range map[string]func(*http.Request) ([]string, bool){
		"refused by the service": nil,
		"behind a key":           keyFor(http.MethodPatch),
	} {
		kit.Bubble(t, name, func(t *testing.T) {
			server := newServer(5 * time.Second)
			transport := over(server)
			transport.Keys = keys
			s := newCompute(t, &http.Client{Transport: transport})

			first := kit.Go(func() error { return addNAT(t.Context(), s, "a") })
			time.Sleep(time.Second)
			err := addNAT(t.Context(), s, "b")
			require.NoError(t, first())

			require.ErrorAs(t, err, new(*googleapi.Error))
			assert.Equal(t, classify.Busy, classify.Of(err).Kind)
			assert.Equal(t, []string{"a"}, server.Names(router, "nats"))
			assert.LessOrEqual(t, server.Stats().Changes, 2)

			require.NoError(t, addNAT(t.Context(), s, "b"), "the caller's own loop reads again")
			assert.Equal(t, []string{"a", "b"}, server.Names(router, "nats"))
		})
	}
}

func TestALostAnswerIsRepeatedOnlyWithTheCallersRequestID(t *testing.T) {
	for requestID, sent := range map[string]int{"": 1, "5f0c9f0e-6c52-4f0b-9d55-0a2f6f1b7c11": 2} {
		kit.Bubble(t, requestID, func(t *testing.T) {
			server := newServer(100 * time.Millisecond)
			call := addPeering(newCompute(t, &http.Client{Transport: over(roundTripper(func(r *http.Request) (*http.Response, error) {
				assert.Equal(t, requestID, r.URL.Query().Get("requestId"))
				resp, err := server.RoundTrip(r)
				if server.Stats().Changes == 1 {
					return nil, io.ErrUnexpectedEOF
				}
				return resp, err
			}))}), "a")
			if requestID != "" {
				call.RequestId(requestID)
			}

			_, err := call.Do()

			time.Sleep(time.Minute)
			assert.Equal(t, requestID != "", err == nil, "%v", err)
			assert.Equal(t, sent, server.Stats().Changes)
			assert.Equal(t, []string{"a"}, server.Names(network, "peerings"))
		})
	}
}

// The fake's selfLinks name Google's own hosts, as they do behind any custom endpoint.
func TestPollsGoToTheRequestsOwnHostAndAreFound(t *testing.T) {
	for _, a := range apis {
		kit.Bubble(t, a.name, func(t *testing.T) {
			server := newServer(10 * time.Second)
			transport := over(roundTripper(func(r *http.Request) (*http.Response, error) {
				assert.Equal(t, host, r.URL.Host)
				resp, err := server.RoundTrip(r)
				assert.Equal(t, http.StatusOK, resp.StatusCode, "%s %s", r.Method, r.URL)
				return resp, err
			}))
			// With a key, no change is refused unless the Transport misses the end of an operation.
			transport.Keys = keyFor(http.MethodPost)
			failures, _ := a.createAll(t, 3, &http.Client{Transport: transport})
			assert.Empty(t, failures)
			assert.Equal(t, 3, server.Stats().Changes)
		})
	}
}

// expiringTokens gives out tokens that last a minute, and say until when.
type expiringTokens struct{}

func (expiringTokens) Token() (*oauth2.Token, error) {
	expiry := time.Now().Add(time.Minute)
	return &oauth2.Token{AccessToken: fmt.Sprint(expiry.Unix()), Expiry: expiry}, nil
}

// newCloudSQL is the one line in its place.
func newCloudSQL(ctx context.Context, tokens oauth2.TokenSource) (*sqladmin.Service, error) {
	client := oauth2.NewClient(ctx, tokens)
	client.Transport = &gcphttp.Transport{Base: client.Transport}
	service, err := sqladmin.NewService(ctx, option.WithHTTPClient(client))
	return service, err
}

func TestEachRequestGetsAFreshTokenFromBase(t *testing.T) {
	kit.Bubble(t, "", func(t *testing.T) {
		server := newServer(5 * time.Minute)
		server.Occupy("/v1/projects/p/instances/main", 5*time.Minute)
		gateway := roundTripper(func(r *http.Request) (*http.Response, error) {
			var expiry int64
			_, err := fmt.Sscanf(r.Header.Get("Authorization"), "Bearer %d", &expiry)
			assert.NoError(t, err)
			assert.Greater(t, expiry, time.Now().Unix(), "%s %s", r.Method, r.URL)
			return server.RoundTrip(r)
		})
		s, err := newCloudSQL(context.WithValue(t.Context(), oauth2.HTTPClient, &http.Client{Transport: gateway}), expiringTokens{})
		require.NoError(t, err)
		s.BasePath = "https://" + host + "/"

		_, err = s.Databases.Insert("p", "main", &sqladmin.Database{Name: "orders"}).Do()

		require.NoError(t, err)
		assert.Equal(t, 1, server.Stats().Made, "it returns when its operation has ended")
	})
}

// Cloud Storage takes one write a second to an object.
func TestMediaArrivesWholeAndIsSentAgainOnlyIfItCanBe(t *testing.T) {
	data := bytes.Repeat([]byte("0123456789abcdef"), 40_000)
	for _, tt := range []struct {
		name      string
		chunkSize int
		uploads   int // of three at once, that succeed
	}{
		{"in one request", googleapi.DefaultUploadChunkSize, 3},
		{"in chunks", googleapi.MinUploadChunkSize, 3},
		{"as a stream", 0, 1},
	} {
		kit.Bubble(t, tt.name, func(t *testing.T) {
			server := newServer(0)
			s := connect(t, storage.NewService, "/storage/v1/", &http.Client{Transport: over(server)})
			var wg sync.WaitGroup
			for range 3 {
				wg.Go(func() {
					object, err := s.Objects.Insert("b", &storage.Object{Name: "logs/a:list"}).Media(bytes.NewReader(data), googleapi.ChunkSize(tt.chunkSize)).Do()
					if err != nil {
						assert.Equal(t, classify.Throttled, classify.Of(err).Kind, "%v", err)
					} else {
						assert.EqualValues(t, len(data), object.Size)
					}
				})
			}
			wg.Wait()
			assert.Equal(t, tt.uploads, server.Stats().Made)
			assert.Positive(t, server.Stats().Refused)

			resp, err := s.Objects.Get("b", "logs/a:list").Download()
			require.NoError(t, err)
			defer resp.Body.Close()
			got, err := io.ReadAll(resp.Body)
			require.NoError(t, err)
			assert.True(t, bytes.Equal(data, got))
		})
	}
}

func TestADownloadIsStreamed(t *testing.T) {
	kit.Bubble(t, "", func(t *testing.T) {
		body, w := io.Pipe()
		s := connect(t, storage.NewService, "/storage/v1/", &http.Client{Transport: over(roundTripper(func(*http.Request) (*http.Response, error) {
			return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
		}))})

		resp, err := s.Objects.Get("b", "o").Download()

		require.NoError(t, err)
		defer resp.Body.Close()
		time.AfterFunc(2*time.Hour, func() {
			_, err := io.WriteString(w, "late")
			w.CloseWithError(err)
		})
		got, err := io.ReadAll(resp.Body)
		require.NoError(t, err)
		assert.Equal(t, "late", string(got))
	})
}
