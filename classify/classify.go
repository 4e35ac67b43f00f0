// Package classify says what a cloud error means: whether to wait and repeat,
// to read again, or to give up, and whether the request may have taken effect.
//
// [Of] knows the errors of the AWS, Azure and Google SDKs, of gRPC, Kubernetes,
// Consul and the network, and of the other vendors in docs/reference/vendors.md. It
// reads them by their types or, once they have been flattened with %v, from their
// text. Code and message outrank the HTTP status. Words in names, URLs and IDs do
// not count. When in doubt the answer is [Unknown], which is never retried. Where
// there is no SDK, make the error with [FromResponse] or [ServiceError].
//
// Use [Rules] where you know a service better than the built-in tables do, and
// [Mark] to give one error its verdict. An error type of your own joins in with
// a method
//
//	Verdict() classify.Verdict
//
// which speaks for the error and for all that it wraps.
//
// Everything here is safe on an error that goroutines share. It visits at most
// 10,000 wrapped errors, and reads the first and the last 32 KB of a text.
package classify

import (
	"slices"
	"time"

	"github.com/cloudmut/cloudmut/classify/internal/kind"
	"github.com/cloudmut/cloudmut/classify/internal/text"
	"github.com/cloudmut/cloudmut/classify/internal/typed"
	"github.com/cloudmut/cloudmut/classify/internal/words"
	"github.com/cloudmut/cloudmut/internal/tag"
)

// A Verdict is what an error means. A known Kind that is neither Ambiguous nor
// Final is a plain refusal: nothing was changed.
type Verdict struct {
	Kind       Kind
	Code       string        // the code that decided: the innermost that is known, or else the outermost
	Status     int           // the HTTP status; 0 if there was none
	RequestID  string        // for the vendor's support
	RetryAfter time.Duration // how long the server asked to be left alone
	Ambiguous  bool          // the request may have taken effect
	Final      bool          // an inner loop gave up, or the change is already made: do not repeat
	Reason     string        // which rule decided, for people; its wording may change
}

// Of judges err by the built-in rules. Of(nil) is the zero Verdict.
//
// Of joined errors, Ambiguous and Final hold if they hold for any, NotFound and
// Exists only if they hold for all, and a permanent kind outranks one that is
// retried. A context's error is Unknown and Ambiguous.
func Of(err error) Verdict {
	var all Verdict
	for i, f := range failuresOf(err, false) {
		v := f.verdict()
		saysNothing := v.Kind == Unknown && !v.Ambiguous && v.Code == "" && v.Status == 0
		v.Ambiguous = v.Ambiguous || f.outer.Repeated
		if i == 0 {
			all = v
		} else if !f.Remark || !saysNothing {
			all = join(all, v)
		}
	}
	return all
}

// Is reports whether err is of one of the kinds. A nil error is of no kind.
func Is(err error, kinds ...Kind) bool {
	return err != nil && slices.Contains(kinds, Of(err).Kind)
}

// HasCode reports whether a service answered with one of the codes, in any
// letter case, anywhere in err: nested, wrapped, joined or flattened. To learn
// whether a resource is gone, prefer [Is]: it wants all joined errors to agree.
func HasCode(err error, codes ...string) bool {
	return slices.ContainsFunc(failuresOf(err, true), func(f failure) bool {
		return slices.ContainsFunc(codes, f.hasCode)
	})
}

// Mark returns an error that wraps err and for which [Of] gives exactly v. Its
// text ends in a tag, such as "[cloudmut: busy, final]", so that Kind, Ambiguous
// and Final survive flattening. Mark(nil, v) is nil.
func Mark(err error, v Verdict) error {
	if err == nil {
		return nil
	}
	return &marked{err: err, verdict: v}
}

type marked struct {
	err     error
	verdict Verdict
}

func (m *marked) Unwrap() error    { return m.err }
func (m *marked) Verdict() Verdict { return m.verdict }

func (m *marked) Error() string {
	v, said := m.verdict, typed.WholeText(m.err)
	t := tag.Tag{Kind: kind.Parse(v.Kind.String()).String(), Ambiguous: v.Ambiguous, Final: v.Final}
	t.Joined = text.IsPlainRefusal(t) && len(text.Read(words.Clip(tag.Sanitize(said)))) > 1
	return tag.Attach(said, t)
}
