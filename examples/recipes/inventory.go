package recipes

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/fanout"
	"github.com/cloudmut/cloudmut/retryable"
)

// An Inventory is by "account/region". A place is in Tables only if it was listed to the end.
type Inventory struct {
	Tables  map[string][]string
	Skipped map[string]error // the region is disabled, or lacks the service
}

// TakeInventory lists the DynamoDB tables of some accounts. Each account's own Region must be one that it can use.
func TakeInventory(ctx context.Context, accounts map[string]aws.Config, regions []string) (Inventory, error) {
	clients := map[string]*dynamodb.Client{}
	for account, cfg := range accounts {
		for _, region := range regions {
			clients[account+"/"+region] = dynamodb.NewFromConfig(cfg, func(o *dynamodb.Options) { o.Region = region })
		}
	}
	list := func(ctx context.Context, place string) ([]string, error) {
		names, err := listTables(ctx, clients[place], math.MaxInt)
		if !isUnavailable(err) {
			return names, err
		}
		// A bad credential, or a broken resolver, looks the same. So the account's own region must still answer.
		account, _, _ := strings.Cut(place, "/")
		if _, err := listTables(ctx, dynamodb.NewFromConfig(accounts[account]), 1); err != nil {
			return nil, fmt.Errorf("account %s: %w", account, err)
		}
		return nil, fmt.Errorf("%w: %w", errUnavailable, err)
	}

	all, failed := Inventory{map[string][]string{}, map[string]error{}}, map[string]error{}
	for r := range fanout.Each(ctx, fanout.Options{Timeout: time.Hour, Retry: retryable.Once()}, slices.Collect(maps.Keys(clients)), list) {
		switch {
		case r.Err == nil:
			all.Tables[r.Region] = r.Value
		case errors.Is(r.Err, errUnavailable):
			all.Skipped[r.Region] = r.Err
		default:
			failed[r.Region] = r.Err
		}
	}
	if len(failed) > 0 {
		return all, &fanout.Error{Failed: failed}
	}
	return all, nil
}

// listTables retries each page by itself, so a list that is throttled goes on where it was.
func listTables(ctx context.Context, client *dynamodb.Client, pages int) (names []string, _ error) {
	policy := retryable.Policy{AttemptTimeout: time.Minute, For: retryable.Windows{Throttled: 2 * time.Minute, Transient: 2 * time.Minute}}
	for p := dynamodb.NewListTablesPaginator(client, nil); p.HasMorePages() && pages > 0; pages-- {
		page, err := retryable.DoValue(ctx, policy, func(ctx context.Context) (*dynamodb.ListTablesOutput, error) { return p.NextPage(ctx) })
		if err != nil && len(names) > 0 {
			return nil, fmt.Errorf("%w: %w", errPartWay, err)
		} else if err != nil {
			return nil, err
		}
		names = append(names, page.TableNames...)
	}
	return names, nil
}

var (
	errPartWay     = errors.New("the list broke off")
	errUnavailable = errors.New("the region is disabled, or lacks the service")
)

// isUnavailable reports whether a region is not enabled for the account, or has no endpoint for the service.
func isUnavailable(err error) bool {
	var lookup *net.DNSError
	disabled := classify.HasCode(err, "UnrecognizedClientException", "InvalidClientTokenId", "AuthFailure", "OptInRequired")
	return !errors.Is(err, errPartWay) && (disabled || errors.As(err, &lookup) && lookup.IsNotFound)
}
