package outcome

import (
	"context"
	"errors"
	"fmt"

	"github.com/cloudmut/cloudmut/classify"
	"github.com/cloudmut/cloudmut/internal/tag"
)

// ErrFailed is waiter.ErrFailed.
var ErrFailed = errors.New("the operation failed")

// MarkFailed is waiter.Failed: err is an operation's own failure.
func MarkFailed(err error) error {
	if err == nil {
		return nil
	}
	r := New(Failed, err)
	if !errors.Is(err, ErrFailed) {
		r.Err = fmt.Errorf("%w: %w", ErrFailed, err)
	}
	return classify.Mark(r.Err, r.Verdict())
}

// FailedByCode is MarkFailed for a failure that no user has judged. If its kind is one that is
// retried, the code of cause must say so too: its words can be the output of a script that has run.
func FailedByCode(err, cause error) error {
	v := classify.Of(err)
	if byCode := classify.Kind(tag.DetailsOf(cause).KindByCode); passes(v.Kind) && byCode != v.Kind {
		v.Kind, v.Reason = byCode, "an operation that failed is judged by its code"
		err = classify.Mark(err, v)
	}
	return MarkFailed(err)
}

// IsRefusal reports whether k says that the same request can succeed later, and that nothing was changed.
func IsRefusal(k classify.Kind) bool {
	return k == classify.Busy || k == classify.Throttled || k == classify.Propagating
}

func passes(k classify.Kind) bool { return IsRefusal(k) || k == classify.Transient }

// AsFailure returns err, made to match ErrFailed, if it is an operation's own
// failure. Otherwise it returns nil. err came from a callback that was given ctx.
func AsFailure(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil && errors.Is(err, context.Cause(ctx)):
		// The cause of a cancel may be some other operation's failure, as under an errgroup.
	case errors.Is(err, ErrFailed):
		// An error can wrap a failure and still be Ambiguous, as that of a Run whose Settle failed is.
		if !classify.Of(err).Ambiguous {
			return err
		}
	case err != nil && tag.DetailsOf(err).OperationFailed:
		return FailedByCode(err, err)
	}
	return nil
}
