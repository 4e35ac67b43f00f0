// Package simulation has only tests. They run the library, through its public
// API, against a model cloud that misbehaves, and check its promises from the
// cloud's side.
//
// Each seed is one world in virtual time: a few processes, tens of callers, and
// its own rates of faults. A failure prints its seed and its history.
//
//	go test ./internal/simulation                       # 1,000 seeds, and the stress test
//	go test ./internal/simulation -run Faults -seeds 100000 -timeout 0
//	go test ./internal/simulation -run Faults -seed 42  # one seed; -v prints its history
//
// A seed fixes every choice but the order in which goroutines run within one
// instant. Some worlds have a coarse clock, so that such ties are common; give
// -count to repeat one of those.
package simulation
