package outcome

import (
	"context"
	"errors"
	"fmt"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/clock"
)

// AttachTag returns text with v as its only tag.
func AttachTag(text string, v classify.Verdict) string {
	return classify.Mark(errors.New(text), v).Error()
}

// Judge judges the error of a callback that was given ctx. If ctx cut it short,
// the error may be the context's cause, which could be anything, and proves nothing.
func Judge(ctx context.Context, rules classify.Rules, err error) classify.Verdict {
	v := rules.Of(err)
	if ended := ctx.Err(); ended != nil && !errors.Is(err, ended) && (v.Kind == classify.Unknown || errors.Is(err, context.Cause(ctx))) {
		v.Kind, v.Ambiguous, v.Reason = classify.Unknown, true, "the context ended before there was an answer"
	}
	return v
}

// Interrupted reports whether v, from [Judge], tells only that ctx has ended.
func Interrupted(ctx context.Context, err error, v classify.Verdict) bool {
	ended := clock.Err(ctx)
	return ended != nil && v.Kind == classify.Unknown && (v.Ambiguous || errors.Is(err, ended))
}

// Ensure returns err with the verdict v. An error that has v already is returned as it is.
func Ensure(err error, v classify.Verdict) error {
	if err == nil || classify.Of(err) == v {
		return err
	}
	return classify.Mark(err, v)
}

// WithContextError returns err so that it also matches the error of ctx, if that has ended. Its verdict stays.
func WithContextError(ctx context.Context, err error) error {
	ended := clock.Err(ctx)
	switch {
	case ended == nil || errors.Is(err, ended):
		return err
	case err == nil: // the cause may be some other call's error, so it is not judged
		return classify.Mark(ended, classify.Verdict{Reason: "the context ended"})
	}
	return classify.Mark(fmt.Errorf("%w: %w", ended, err), classify.Of(err))
}

// UnwrapList is what an error of ours unwraps to: the real error first, so that errors.As finds that.
func UnwrapList(err error, reasons []error) []error {
	if err == nil {
		return reasons
	}
	return append([]error{err}, reasons...)
}
