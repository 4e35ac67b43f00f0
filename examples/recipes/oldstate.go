package recipes

import (
	"context"
	"time"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/waiter"
)

// DatabasesClient is shaped like RDS: an instance stays "available" for a while after Modify.
type DatabasesClient interface {
	Modify(ctx context.Context, id, class string) error
	Describe(ctx context.Context, id string) (Database, error)
}

// A Database is an instance as it is described.
type Database struct{ Class, Status string }

// ResizeDatabase returns the instance as it is after the change.
func ResizeDatabase(ctx context.Context, client DatabasesClient, id, class string) (db Database, err error) {
	states := waiter.States[string]{
		Target: []string{"available"},
		Failed: []string{"failed", "incompatible-parameters"},
		// "available" counts at once after "modifying". Without that, as when the
		// change was quick or changed nothing, it counts after this long.
		TrustAfter: 2 * time.Minute,
	}
	describe := func(ctx context.Context) (Database, string, error) {
		db, err := client.Describe(ctx, id)
		return db, db.Status, err
	}
	err = cloudmut.Run(ctx, cloudmut.Mutation{
		Name:       "resize " + id,
		Keys:       []string{"rds/" + id},
		Timeout:    80 * time.Minute,
		Idempotent: true,
		Apply:      func(ctx context.Context) error { return client.Modify(ctx, id, class) },
		Settle: func(ctx context.Context) (err error) {
			db, err = waiter.ForState(ctx, waiter.Options{}, states, describe)
			return err
		},
	})
	return db, err
}
