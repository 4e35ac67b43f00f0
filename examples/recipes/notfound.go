package recipes

import (
	"context"
	"errors"
	"fmt"

	"github.com/cloudmut/cloudmut/classify"
)

// GatewaysClient has only a list call, which shows deleted gateways for a while.
type GatewaysClient interface {
	List(ctx context.Context, id string) ([]Gateway, error)
}

// A Gateway is an entry of that list.
type Gateway struct{ ID, State string }

// NotFoundError is a provider's own way to say that a resource is not there.
type NotFoundError struct{ ID string }

func (e *NotFoundError) Error() string { return fmt.Sprintf("%s does not exist", e.ID) }

// Verdict tells every package of cloudmut what this type means.
func (e *NotFoundError) Verdict() classify.Verdict { return classify.Verdict{Kind: classify.NotFound} }

// FindGateway turns an empty list, and a tombstone, into NotFound.
func FindGateway(ctx context.Context, client GatewaysClient, id string) (Gateway, error) {
	found, err := client.List(ctx, id)
	if err != nil {
		return Gateway{}, err
	}
	if len(found) == 0 || found[0].State == "deleted" {
		return Gateway{}, &NotFoundError{ID: id}
	}
	return found[0], nil
}

// NotFoundRule does the same for a type E that you cannot add a method to, such
// as plugin-sdk's *retry.NotFoundError. Put it in the Rules of a wait or a policy.
func NotFoundRule[E error]() classify.Rule {
	return classify.Rule{Kind: classify.NotFound, Match: func(err error) bool { return errors.As(err, new(E)) }}
}
