package sdktest_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/cloudmut/cloudmut/awssdk"
	"github.com/cloudmut/cloudmut/internal/testkit/compare"
)

func dynamoDBOf(s *compare.Service) compare.Protocol {
	refusals := map[compare.Status]answer{compare.Busy: {400, "TransactionConflictException"}, compare.Throttled: throttled, compare.Fault: {500, "InternalServerError"}}
	return func(r *http.Request, body []byte) (compare.Reply, error) {
		in := compare.Parse[struct {
			TableName, Statement string
			Key, Item            map[string]struct{ S string }
		}](body)
		if strings.HasSuffix(r.Header.Get("X-Amz-Target"), "GetItem") {
			d, _, err := s.Read(r.Context(), compare.Resource{Parent: in.TableName, Name: in.Key["name"].S})
			return compare.Reply{Status: 200, Body: fmt.Sprintf(`{"Item":{"document":{"S":%q}}}`, compare.JSON(d))}, err
		}
		status, _, err := s.Change(r.Context(), compare.Parse[compare.Change]([]byte(in.Statement+in.Item["document"].S)))
		if refusal, ok := refusals[status]; ok {
			return compare.Reply{Status: refusal.status, Body: fmt.Sprintf(`{"__type":%q}`, refusal.text)}, err
		}
		return compare.Reply{Status: 200, Body: "{}"}, err
	}
}

func text(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }

func TestNoProgramIsWorse(t *testing.T) {
	compare.Run(t, compare.Subject{RepeatsThrottled: true, Patience: 62 * time.Minute, Connect: func(s *compare.Service, o compare.Options) compare.Client {
		cfg := new(service).config()
		cfg.HTTPClient = &http.Client{Transport: dynamoDBOf(s), Timeout: o.Timeout}
		if o.Intercepted {
			cfg.APIOptions = append(cfg.APIOptions, awssdk.Middleware(awssdk.Options{Throttles: o.Throttles}))
		}
		client := dynamodb.NewFromConfig(cfg)
		return compare.Client{
			Read: func(ctx context.Context, r compare.Resource) (compare.Document, error) {
				out, err := client.GetItem(ctx, &dynamodb.GetItemInput{TableName: &r.Parent, Key: map[string]types.AttributeValue{"name": text(r.Name)}})
				if err != nil {
					return compare.Document{}, err
				}
				return compare.Parse[compare.Document]([]byte(out.Item["document"].(*types.AttributeValueMemberS).Value)), nil
			},
			Begin: func(ctx context.Context, c compare.Change) (func(context.Context) error, error) {
				if c.Action {
					return nil, errorOf(client.ExecuteStatement(ctx, &dynamodb.ExecuteStatementInput{Statement: new(compare.JSON(c))}))
				}
				item := map[string]types.AttributeValue{"name": text(c.Name), "document": text(compare.JSON(c))}
				return nil, errorOf(client.PutItem(ctx, &dynamodb.PutItemInput{TableName: &c.Parent, Item: item}))
			},
			IsBusy: func(err error) bool { return errors.As(err, new(*types.TransactionConflictException)) },
		}
	}})
}
