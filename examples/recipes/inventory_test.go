package recipes_test

import (
	"context"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/examples/internal/fakeaws"
	"github.com/cloudmut/cloudmut/examples/recipes"
	"github.com/cloudmut/cloudmut/fanout"
	"github.com/cloudmut/cloudmut/internal/testkit/compare"
)

// account has 300 pages of one table in us-east-1, where it throttles for a while. served counts those pages.
func account(validKey bool, served *atomic.Int64) aws.Config {
	cfg, began := fakeaws.Config("us-east-2", nil), time.Now()
	refusal := func(code string) compare.Reply {
		return compare.Reply{Status: 400, Body: fmt.Sprintf(`{"__type":%q}`, code)}
	}
	cfg.HTTPClient = &http.Client{Transport: compare.Protocol(func(r *http.Request, body []byte) (compare.Reply, error) {
		time.Sleep(500 * time.Millisecond)
		switch region := strings.Split(r.Header.Get("Authorization"), "/")[2]; {
		case !validKey || region == "af-south-1":
			return refusal("UnrecognizedClientException"), nil
		case region == "ap-new-1":
			return compare.Reply{}, &net.DNSError{Err: "no such host", IsNotFound: true}
		case region == "eu-west-1":
			return refusal("AccessDeniedException"), nil
		case region != "us-east-1":
			return compare.Reply{Status: 200, Body: `{"TableNames":[]}`}, nil
		case time.Since(began)/time.Minute == 1:
			return refusal("ThrottlingException"), nil
		}
		served.Add(1)
		n, _ := strconv.Atoi(compare.Parse[struct{ ExclusiveStartTableName string }](body).ExclusiveStartTableName)
		if n++; n == 300 {
			return compare.Reply{Status: 200, Body: `{"TableNames":["300"]}`}, nil
		}
		return compare.Reply{Status: 200, Body: fmt.Sprintf(`{"TableNames":["%[1]d"],"LastEvaluatedTableName":"%[1]d"}`, n)}, nil
	})}
	return cfg
}

func TestAnInventoryNamesWhatItSkipsAndNeverTakesItAsEmpty(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		var served atomic.Int64
		accounts := map[string]aws.Config{"dev": account(true, &served), "prod": account(true, &served)}
		all, err := recipes.TakeInventory(ctx, accounts, []string{"us-east-1", "us-west-2", "af-south-1", "ap-new-1", "eu-west-1"})

		var failed *fanout.Error
		require.ErrorAs(t, err, &failed)
		assert.Equal(t, []string{"dev/eu-west-1", "prod/eu-west-1"}, slices.Sorted(maps.Keys(failed.Failed)))
		assert.Equal(t, []string{"dev/af-south-1", "dev/ap-new-1", "prod/af-south-1", "prod/ap-new-1"}, slices.Sorted(maps.Keys(all.Skipped)))
		assert.Equal(t, []string{"dev/us-east-1", "dev/us-west-2", "prod/us-east-1", "prod/us-west-2"}, slices.Sorted(maps.Keys(all.Tables)))
		assert.Len(t, all.Tables["prod/us-east-1"], 300)
		assert.EqualValues(t, 600, served.Load(), "no page was listed twice")

		accounts["dev"] = account(false, &served)
		all, err = recipes.TakeInventory(ctx, accounts, []string{"us-west-2"})
		assert.ErrorContains(t, err, "account dev")
		assert.Empty(t, all.Skipped, "a bad key is not a disabled region")
		assert.Contains(t, all.Tables, "prod/us-west-2")
	})
}
