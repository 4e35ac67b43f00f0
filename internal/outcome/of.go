package outcome

import "github.com/cloudmut/cloudmut/classify"

// WithEffect returns err, which ends a change, so that [EffectOf] gives effect for it. Nil stays nil.
func WithEffect(err error, effect Effect) error {
	if err == nil {
		return nil
	}
	return &changeError{err, effect}
}

type changeError struct {
	err    error
	effect Effect
}

func (e *changeError) Error() string { return e.err.Error() }
func (e *changeError) Unwrap() error { return e.err }

// EffectOf is cloudmut.OutcomeOf.
func EffectOf(err error) Effect {
	if err == nil {
		return Made
	}
	budget := 10_000 // an error may wrap itself
	effect := effectOf(err, &budget)
	if effect < Unknown && classify.Of(err).Ambiguous { // a loop around the change knows of an earlier attempt
		return Unknown
	}
	return effect
}

func effectOf(err error, budget *int) Effect {
	var causes []error
	switch e := err.(type) { //nolint:errorlint // This is the walk that errors.As makes, but it sees every branch.
	case *changeError:
		return e.effect
	case interface{ WrappedErrors() []error }: // hashicorp/go-multierror
		causes = e.WrappedErrors()
	case interface{ Unwrap() []error }:
		causes = e.Unwrap()
	case interface{ Unwrap() error }:
		causes = []error{e.Unwrap()}
	}
	if *budget--; len(causes) == 0 || *budget < 0 {
		return Unknown
	}
	effect := NotSent
	for _, cause := range causes {
		effect = max(effect, effectOf(cause, budget))
	}
	return effect
}
