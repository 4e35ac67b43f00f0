package fresh

import (
	"errors"
	"fmt"
	"iter"

	"github.com/cloudmut/cloudmut/internal/tag"
)

// RefuseEmpty returns a brake for [Guard.Accept] that refuses a value with no
// items, the first value too. items lists those of a value, as [slices.Values]
// and [maps.Keys] do. With a nil items, the brake refuses everything and says why.
func RefuseEmpty[T, Item any](items func(T) iter.Seq[Item]) func(Change[T]) error {
	if items == nil {
		return misbuilt[T](tag.Misuse("fresh: RefuseEmpty: items is nil"))
	}
	return func(c Change[T]) error {
		for range items(c.New) {
			return nil
		}
		return errors.New("the value is empty")
	}
}

// RefuseLoss returns a brake for [Guard.Accept] that refuses a value which lacks
// more than share of the held value's distinct items: 0 allows no loss, 0.25 a
// quarter, and 1 any. New items do not make up for lost ones, since a consumer
// would destroy those all the same. With a nil items, or a share outside 0 to 1,
// the brake refuses everything and says why.
//
// It measures one step, from the last value that was accepted. So it passes a
// slow drain, and the first value whatever that is: pair it with [RefuseEmpty].
func RefuseLoss[T any, Item comparable](share float64, items func(T) iter.Seq[Item]) func(Change[T]) error {
	if items == nil {
		return misbuilt[T](tag.Misuse("fresh: RefuseLoss: items is nil"))
	}
	if valid := share >= 0 && share <= 1; !valid { // NaN fails both
		return misbuilt[T](tag.Misuse("fresh: RefuseLoss: share is %v, and must be from 0 to 1", share))
	}
	return func(c Change[T]) error {
		if c.First {
			return nil
		}
		lost := map[Item]struct{}{}
		for item := range items(c.Old) {
			lost[item] = struct{}{}
		}
		held := len(lost)
		for item := range items(c.New) {
			delete(lost, item)
		}
		// A quotient rounds as the caller's literal did; share*held can fall just short.
		if held > 0 && float64(len(lost))/float64(held) > share {
			return fmt.Errorf("%d of %d items would be lost, and the limit is %.4g%%", len(lost), held, 100*share)
		}
		return nil
	}
}

// misbuilt is a brake that fails closed, from the first value on.
func misbuilt[T any](err error) func(Change[T]) error {
	return func(Change[T]) error { return err }
}
