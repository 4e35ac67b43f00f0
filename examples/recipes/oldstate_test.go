package recipes_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/examples/internal/bubble"
	"github.com/cloudmut/cloudmut/examples/recipes"
	"github.com/cloudmut/cloudmut/waiter"
)

// fakeDatabase shows its old state for a while after Modify, and then works.
type fakeDatabase struct {
	shown, next recipes.Database
	lag, work   time.Duration
	modified    time.Time
}

func (d *fakeDatabase) Modify(_ context.Context, _, class string) error {
	d.next.Class, d.modified = class, time.Now()
	return nil
}

func (d *fakeDatabase) Describe(context.Context, string) (recipes.Database, error) {
	switch since := time.Since(d.modified); {
	case d.modified.IsZero() || since < d.lag:
	case since < d.lag+d.work:
		d.shown.Status = "modifying"
	default:
		d.shown = d.next
	}
	return d.shown, nil
}

func TestTheOldStateIsNotTakenForTheEnd(t *testing.T) {
	for _, tt := range []struct {
		name, before, after string
		work, took          time.Duration
		err                 error
	}{
		{"a long change", "available", "available", 10 * time.Minute, 10*time.Minute + 30*time.Second, nil},
		{"a short change does not wait for TrustAfter", "available", "available", 20 * time.Second, 50 * time.Second, nil},
		{"a change that no poll sees", "available", "available", 0, 2 * time.Minute, nil},
		{"a repair", "incompatible-parameters", "available", time.Minute, 90 * time.Second, nil},
		{"a failure", "available", "failed", time.Minute, 90 * time.Second, waiter.ErrFailed},
	} {
		bubble.Run(t, tt.name, func(t *testing.T) {
			start := time.Now()
			db, err := recipes.ResizeDatabase(t.Context(), &fakeDatabase{
				shown: recipes.Database{Class: "small", Status: tt.before}, next: recipes.Database{Status: tt.after},
				lag: 30 * time.Second, work: tt.work,
			}, "db", "large")
			require.ErrorIs(t, err, tt.err)
			assert.Equal(t, recipes.Database{Class: "large", Status: tt.after}, db)
			assert.WithinRange(t, time.Now(), start.Add(tt.took), start.Add(tt.took+12*time.Second))
		})
	}
}
