package classify

import (
	"slices"
	"strings"

	"github.com/cloudmut/cloudmut/internal/tag"
)

// evidence is what HasCode and a Rule may know of one failure. Unlike a verdict,
// it reaches through errors that speak for themselves.
type evidence struct {
	codes    []string
	statuses []int
	message  string
	remark   bool  // no failure of its own, but a sentinel that one of our errors wraps beside the cause
	branch   error // the whole error or, in a join, this failure's part of it
	withheld bool  // an error above it spoke for it, and said Unknown
}

func (e evidence) hasCode(code string) bool {
	return code != "" && slices.ContainsFunc(e.codes, func(c string) bool {
		return strings.EqualFold(c, code) || strings.EqualFold(bareCode(c), code)
	})
}

func (e evidence) mentions(fragment string) bool {
	fragment = strings.ToLower(tidy(fragment))
	return fragment != "" && strings.Contains(strings.ToLower(tidy(e.message)), fragment)
}

func (e *evidence) add(status int, codes ...string) {
	// Clip, because the branches of a join start from the same slices.
	e.codes = append(slices.Clip(e.codes), codes...)
	e.statuses = append(slices.Clip(e.statuses), status)
}

// evidenceOf returns one evidence for each failure that err holds.
func evidenceOf(err error) []evidence {
	var w walk
	return w.gather(nil, err, evidence{branch: err}, false)
}

func (w *walk) gather(found []evidence, err error, e evidence, spokenFor bool) []evidence {
	var c chain
	w.follow(&c, err)
	e.add(c.status, c.codes...)
	switch {
	case w.exhausted():
		return append(found, e)
	case c.speaker != nil:
		e.add(c.spoken.Status, c.spoken.Code)
		e.withheld = e.withheld || c.spoken.Kind == Unknown
		return w.gatherAll(found, causesOf(c.speaker), e, true)
	case c.branches != nil:
		e.branch = nil
		return w.gatherAll(found, c.branches, e, spokenFor)
	case c.fromSDK:
		c.readCause()
		e.add(c.status, c.codes...)
		e.message = c.message
		return append(found, e)
	}
	text := w.bound(textOf(err))
	if v, ok := judgeTagged(text); ok && v.Kind == Unknown {
		e.withheld = true
	}
	for _, f := range readText(tag.Plain(text)) {
		part := e
		part.add(f.status, f.codes...)
		part.message = f.message
		part.remark = spokenFor && f.status == 0 && len(f.codes) == 0 && isSentinel(err)
		found = append(found, part)
	}
	return found
}

func (w *walk) gatherAll(found []evidence, errs []error, e evidence, spokenFor bool) []evidence {
	if len(errs) == 0 {
		return append(found, e)
	}
	for _, err := range errs {
		if w.exhausted() {
			break
		}
		if !isNil(err) {
			part := e
			if part.branch == nil {
				part.branch = err
			}
			found = w.gather(found, err, part, spokenFor)
		}
	}
	return found
}
