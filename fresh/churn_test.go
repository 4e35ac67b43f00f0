package fresh_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/cloudmut/cloudmut/fresh"
	kit "github.com/cloudmut/cloudmut/internal/testkit"
)

func TestWatchDeliversConfirmedLossesFromAListThatKeepsChanging(t *testing.T) {
	for name, tt := range map[string]struct {
		vetoed bool
		maxAge time.Duration
	}{"often read": {false, time.Second}, "seldom read": {false, 0}, "unless Accept refuses": {true, 0}} {
		kit.Bubble(t, name, func(t *testing.T) {
			began := time.Now()
			firstAt := func(at time.Time) int { return int(at.Sub(began) / (50 * time.Second)) }
			confirm := fresh.ConfirmLoss(time.Minute, slices.Values[[]int])
			g := &fresh.Guard[[]int]{
				MaxAge: tt.maxAge,
				Authoritative: func(context.Context) (items []int, _ error) {
					for i := range 100 { // one is replaced every 50 s
						items = append(items, firstAt(time.Now())+i)
					}
					return items, nil
				},
				Accept: func(c fresh.Change[[]int]) error {
					if err := confirm(c); err != nil || !tt.vetoed || c.First {
						return err
					}
					return errors.New("no")
				},
			}
			var delivered []time.Duration
			err := g.Watch(kit.CancelAfter(t, 20*time.Minute, nil), func(_ context.Context, items []int) error {
				if delivered = append(delivered, time.Since(began)); len(delivered) > 1 {
					assert.LessOrEqual(t, items[0], firstAt(time.Now().Add(-time.Minute)), "a loss was not confirmed")
					assert.GreaterOrEqual(t, items[0], firstAt(time.Now().Add(-150*time.Second)), "a later reading would have done")
				}
				return nil
			})
			assert.ErrorIs(t, err, context.Canceled)
			if tt.vetoed {
				assert.Len(t, delivered, 1)
			} else if assert.GreaterOrEqual(t, len(delivered), 9) {
				assert.InDelta(t, 175, delivered[1].Seconds(), 6, "twice the time after the first loss was seen")
			}
		})
	}
}

func TestAMaxAgeShorterThanAReadKeepsTheUsualFloor(t *testing.T) {
	for maxAge, most := range map[time.Duration]int{10 * time.Millisecond: 20, 30 * time.Millisecond: 240} {
		synctest.Test(t, func(t *testing.T) {
			reads := 0
			g := &fresh.Guard[int]{MaxAge: maxAge, Authoritative: func(ctx context.Context) (int, error) {
				reads++
				return 1, kit.Sleep(ctx, 20*time.Millisecond)
			}}
			assert.Error(t, g.Watch(kit.CancelAfter(t, time.Minute, nil), func(context.Context, int) error { return nil }))
			assert.LessOrEqual(t, reads, most)
		})
	}
}
