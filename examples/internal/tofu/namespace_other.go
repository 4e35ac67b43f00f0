//go:build !linux

package tofu

import "testing"

// WithOnlyLoopback skips the test.
func WithOnlyLoopback(t *testing.T, _ func(*testing.T)) {
	t.Skip("the providers run only in a network namespace of their own, which needs Linux")
}
