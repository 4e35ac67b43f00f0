// Package replay plays incidents on a virtual clock and prints what came of them.
package replay

import (
	"context"
	"fmt"
)

// An Incident is one failure, met in several ways.
type Incident struct {
	Title string
	Ways  []Way
}

// A Way is one row of the table. Make it with [Without] or [With].
type Way struct {
	name  string
	cured bool
	play  func(context.Context) (r Result, expected bool, err error)
}

// A Result is what came of one way.
type Result interface {
	fmt.Stringer
	// Calls is the number of requests that the fake received.
	Calls() int
}

// A Scenario sets up a new fake and plays one way against it. An error means that
// the replay itself broke: what befell the code under trial is in the result.
type Scenario[R Result] interface {
	Play(context.Context) (R, error)
}

// Without is a way that does not use the library. It must show the disease.
func Without[R Result](name string, s Scenario[R], diseased func(R) bool) Way {
	return way(name, false, s, diseased)
}

// With is a way that uses the library. It must come out healthy.
func With[R Result](name string, s Scenario[R], healthy func(R) bool) Way {
	return way(name, true, s, healthy)
}

func way[R Result](name string, cured bool, s Scenario[R], expected func(R) bool) Way {
	return Way{name: name, cured: cured, play: func(ctx context.Context) (Result, bool, error) {
		r, err := s.Play(ctx)
		return r, err == nil && expected(r), err
	}}
}
