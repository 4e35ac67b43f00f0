package waiter_test

import (
	"context"
	"fmt"
	"time"

	"github.com/cloudmut/cloudmut"
	"github.com/cloudmut/cloudmut/waiter"
)

func ExampleForState() {
	// Just after a change, the database still shows its old state.
	type database struct{ status, size string }
	answers := []database{{"available", "small"}, {"modifying", "small"}, {"available", "large"}}
	describe := func(context.Context) (database, string, error) {
		db := answers[0]
		answers = answers[1:]
		return db, db.status, nil
	}

	ctx := cloudmut.SkipDelays(context.Background()) // so that the example takes no time
	db, err := waiter.ForState(ctx, waiter.Options{Expected: 5 * time.Minute}, waiter.States[string]{
		Target:     []string{"available"},
		Failed:     []string{"incompatible-parameters"},
		TrustAfter: time.Minute,
	}, describe)
	fmt.Println(db.size, err)
	// Output: large <nil>
}
