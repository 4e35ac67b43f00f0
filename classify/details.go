package classify

import (
	"slices"
	"time"

	"github.com/cloudmut/cloudmut/classify/internal/facts"
	"github.com/cloudmut/cloudmut/classify/internal/judge"
	"github.com/cloudmut/cloudmut/classify/internal/vendors"
	"github.com/cloudmut/cloudmut/internal/tag"
)

func init() { tag.DetailsOf, tag.RetryAfter = detailsOf, retryAfter }

func detailsOf(err error) tag.Details {
	found := slices.DeleteFunc(failuresOf(err, true), func(f failure) bool { return f.Remark && len(f.Codes) == 0 })
	d := tag.Details{WrongState: len(found) > 0}
	for _, f := range found {
		d.WrongState = d.WrongState && f.own == nil && f.Tag == nil && judge.Failure(f.Failure).WrongState
	}
	if len(found) != 1 {
		return d
	}
	f := found[0]
	d.Polled = f.Poller == facts.SawNoEnd || f.Accepted && Of(err).Ambiguous
	d.Network = f.Fault != facts.NoFault && f.Status == 0
	if len(f.Codes) > 0 {
		d.KindByCode = uint8(vendors.KindOfFailure(f.Codes[0], judge.Failure(f.Failure).Kind))
	}
	// Text, or a verdict above the error, may speak of more than the operation.
	d.OperationFailed = f.Poller == facts.SawFailure && f.own == nil || f.Poller >= facts.QuotedFailure && !Of(err).Ambiguous
	return d
}

// retryAfter knows no status, so it never takes a rate limit's reset for a delay.
func retryAfter(header map[string][]string) time.Duration {
	var f facts.Failure
	f.AddHeader(header)
	return f.RetryAfter
}
