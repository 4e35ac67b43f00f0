package cure

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/awssdk"
)

// WithRule returns cfg with one rule that protects every ModifyVpcEndpoint of its clients. No call site changes.
func WithRule(cfg aws.Config) aws.Config {
	reader := ec2.NewFromConfig(cfg)
	rule := func(_ context.Context, input any) (cloudmut.Mutation, bool) {
		in, ok := input.(*ec2.ModifyVpcEndpointInput)
		if !ok {
			return cloudmut.Mutation{}, false
		}
		id := aws.ToString(in.VpcEndpointId)
		m := mutation(reader, id)
		return cloudmut.Mutation{Keys: []string{id}, Ready: m.Ready, Settle: m.Settle, Cooldown: m.Cooldown}, true
	}
	cfg.APIOptions = append(cfg.APIOptions, awssdk.Middleware(awssdk.Options{Mutation: rule}))
	return cfg
}
