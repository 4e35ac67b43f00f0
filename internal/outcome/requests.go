package outcome

import (
	"errors"
	"slices"

	"github.com/cloudmut/cloudmut/classify"
)

func furthest(results []Result) Effect {
	effect := NotSent
	for _, r := range results {
		effect = max(effect, r.Effect)
	}
	return effect
}

// afterRequests corrects r, which was worked out from a callback's error, by the requests
// that the callback was seen to send. Its error may be that of a poll or a read after the
// change, of one among several requests, or of the SDK's retry of one that got a 500.
func (r Result) afterRequests(requests []Result, rules classify.Rules) Result {
	if len(requests) == 0 {
		return r
	}
	earlier, last := requests[:len(requests)-1], requests[len(requests)-1]
	switch {
	case last.Effect == Failed && r.Effect == Refused && !errors.Is(r.Err, ErrFailed): // the interceptor saw how it ended
		r.Effect, r.Judged.Kind = Failed, last.Judged.Kind
		r.Err = MarkFailed(classify.Mark(r.Err, r.Judged))
	case last.Effect == Unknown && last.Err != nil && r.Effect == Unknown && r.Unclear: // the SDK has put it in words of its own
		r.Judged, r.Unclear = last.Judged, last.Unclear
	case last.Effect == Accepted && r.Effect == Refused && isOperationsCode(r.Judged):
		r.Effect, r.Err = Failed, FailedByCode(r.Err, r.Err)
		r.Judged = rules.Of(r.Err)
	}

	if r.Effect == Failed && last.Effect >= Accepted {
		requests = earlier // the last one's operation is what failed
	}
	isAboutARequest := r.Effect == Failed || slices.ContainsFunc(requests, func(q Result) bool {
		return q.Effect < Unknown && q.Judged.Kind == r.Judged.Kind
	})
	switch effect := furthest(requests); {
	case effect >= Unknown:
		if !isAboutARequest {
			r = r.WithoutExistence()
		}
		if r.Effect < Unknown {
			r.Effect, r.Unclear, r.Partial = Unknown, false, isAboutARequest && effect >= Accepted
		}
	case effect == NotSent && r.Effect == Refused && isAboutARequest:
		r.Effect = NotSent
	default:
		r.Effect = max(r.Effect, effect)
	}
	return r
}

// isOperationsCode recognises how an SDK's poller reports an operation that
// failed: by its code, with no status, or with that of the poll that showed it.
func isOperationsCode(v classify.Verdict) bool { return v.Code != "" && v.Status < 300 }
