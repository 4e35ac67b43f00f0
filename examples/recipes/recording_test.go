package recipes_test

import (
	"context"
	"errors"
	"slices"

	"github.com/cloudmut/cloudmut/examples/recipes"
)

// A recording gives its answers in order, whatever the time.
type recording struct{ statuses []string }

func replay(times int, status string) *recording { return new(recording).then(times, status) }

func (r *recording) then(times int, status string) *recording {
	r.statuses = append(r.statuses, slices.Repeat([]string{status}, times)...)
	return r
}

func (r *recording) Modify(context.Context, string, string) error { return nil }

func (r *recording) Describe(context.Context, string) (recipes.Database, error) {
	if len(r.statuses) == 0 {
		return recipes.Database{}, errors.New("the recording has ended")
	}
	db := recipes.Database{Status: r.statuses[0]}
	r.statuses = r.statuses[1:]
	return db, nil
}
