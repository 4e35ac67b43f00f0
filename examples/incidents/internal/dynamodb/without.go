package dynamodb

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/cloudmut/cloudmut/examples/incidents/dynamodb/cure"
)

// AskHome believes what the home region says of the other replicas, so a key left out reads as no key.
func AskHome(ctx context.Context, clients *cure.Clients, name, home string, _ []string) (map[string]string, error) {
	client, err := clients.Get(ctx, home)
	if err != nil {
		return nil, err
	}
	out, err := client.DescribeTable(ctx, &dynamodb.DescribeTableInput{TableName: &name})
	if err != nil {
		return nil, err
	}
	keys := map[string]string{}
	for _, replica := range out.Table.Replicas {
		keys[aws.ToString(replica.RegionName)] = aws.ToString(replica.KMSMasterKeyId)
	}
	return keys, nil
}
