package fakedynamodb_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/cloudmut/cloudmut/examples/internal/bubble"
	"github.com/cloudmut/cloudmut/examples/internal/fakeaws"
	"github.com/cloudmut/cloudmut/examples/internal/fakedynamodb"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestRegionGivesItsOwnKeyAlwaysAndOthersAtTheRecordedRate(t *testing.T) {
	const calls = 500
	for region, percent := range fakedynamodb.KeysShown {
		bubble.Run(t, region, func(t *testing.T) {
			server := fakedynamodb.New(fakedynamodb.Options{Table: "t", Keys: map[string]string{region: "own", "sa-east-1": "other"}})
			client := dynamodb.NewFromConfig(fakeaws.Config(region, server))
			shown := 0
			for range calls {
				out, err := client.DescribeTable(t.Context(), &dynamodb.DescribeTableInput{TableName: new("t")})
				require.NoError(t, err)
				require.Equal(t, "own", *out.Table.SSEDescription.KMSMasterKeyArn)
				require.Len(t, out.Table.Replicas, 1)
				if key := out.Table.Replicas[0].KMSMasterKeyId; key != nil {
					require.Equal(t, "other", *key)
					shown++
				}
			}
			assert.InDelta(t, percent, 100*shown/calls, 5)
			assert.Equal(t, calls-shown, server.Stats().Omissions)
		})
	}
}

func TestErrorsAreTheSDKsOwnTypes(t *testing.T) {
	tests := []struct {
		name, region, table string
		want                any
	}{
		{"another table", "us-east-2", "u", new(*types.ResourceNotFoundException)},
		{"no replica here", "us-west-2", "t", new(*types.ResourceNotFoundException)},
		{"down", "eu-west-1", "t", new(*types.InternalServerError)},
	}
	for _, tt := range tests {
		bubble.Run(t, tt.name, func(t *testing.T) {
			server := fakedynamodb.New(fakedynamodb.Options{Table: "t", Keys: map[string]string{"us-east-2": "k", "eu-west-1": "k"}, Down: []string{"eu-west-1"}})
			client := dynamodb.NewFromConfig(fakeaws.Config(tt.region, server))
			_, err := client.DescribeTable(t.Context(), &dynamodb.DescribeTableInput{TableName: &tt.table})
			assert.ErrorAs(t, err, tt.want)
		})
	}
}
