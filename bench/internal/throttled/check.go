package throttled

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/cloudmut/cloudmut/bench/internal/report"
)

// A Trial runs one load on one service.
type Trial func(t *testing.T, way Way, seed uint64) Result

// A Series is some trials through one client. Each is repeated, with a new seed every time.
type Series struct {
	Client
	Trials  []Trial
	Repeats int
}

// through makes a Series for each client.
func through(trials []Trial, repeats int, clients ...Client) (all []Series) {
	for _, c := range clients {
		all = append(all, Series{c, trials, repeats})
	}
	return all
}

// A Goal bounds the worst results of its series.
type Goal struct {
	Work   string
	Series []Series
	Bounds []Bound
}

// isRelative reports whether g's figure is a comparison with having no Throttle.
func (g Goal) isRelative() bool { return g.Bounds[0].words == overAlone.words }

// A Bound is the worst that a figure may be. One with no limit is only shown.
type Bound struct {
	words  string // with a %s for the figure
	of     func(Result) float64
	digits int
	least  bool // more is better
	limit  *float64
}

func (b Bound) to(limit float64) Bound {
	b.limit = &limit
	return b
}

func (b Bound) text(x float64) string {
	if b.digits == 0 {
		return fmt.Sprintf(b.words, report.Count(int(math.Round(x))))
	}
	return fmt.Sprintf(b.words, strconv.FormatFloat(x, 'f', b.digits, 64))
}

func (b Bound) worse(x, y float64) float64 {
	if b.least {
		return min(x, y)
	}
	return max(x, y)
}

// The figures.
var (
	overLimit  = Bound{words: "%s× the least time", digits: 2, of: Result.OverLimit}
	withDebt   = Bound{words: "%s× the least time once the first burst's rejections are paid for", digits: 2, of: func(r Result) float64 { return r.Took.Seconds() / r.LeastWithDebt.Seconds() }}
	overAlone  = Bound{words: "%s× the time with no Throttle", digits: 2, of: func(r Result) float64 { return r.Took.Seconds() / r.Alone.Seconds() }}
	late       = Bound{words: "%s s over the least time", digits: 1, of: func(r Result) float64 { return (r.Took - r.Least).Seconds() }}
	rejections = Bound{words: "%s rejections for 100 successes", of: func(r Result) float64 { return 100 * r.Rejections() }}
	failures   = Bound{words: "%s calls fail", of: func(r Result) float64 { return float64(r.Failed) }}
	waits      = Bound{words: "%s calls wait", of: func(r Result) float64 { return float64(r.Queued) }}
	timedOut   = Bound{words: "%s%% of changes are made but time out", digits: 1, of: func(r Result) float64 { return 100 * float64(r.TimedOut) / float64(r.Served) }}
	ofLimit    = Bound{words: "%s%% of the limit succeeds", least: true, of: Result.percentSucceeded}
	ofOwnRate  = Bound{words: "the healthy keep %s%% of their rate", least: true, of: Result.percentSucceeded}
)

func (r Result) percentSucceeded() float64 { return 100 * r.Succeeded / r.Possible }

// figures has one for each of a Goal's bounds.
type figures []float64

func (g Goal) worst(t *testing.T, way Way, s Series) (worst figures) {
	for seed := range s.Repeats * len(s.Trials) {
		trial := s.Trials[seed%len(s.Trials)]
		r := trial(t, way, uint64(seed))
		if g.isRelative() {
			r.Alone = trial(t, s.Without, uint64(seed)).Took
		}
		var f figures
		for _, b := range g.Bounds {
			f = append(f, b.of(r))
		}
		worst = g.worse(worst, f)
	}
	return worst
}

func (g Goal) worse(a, b figures) figures {
	for i := range a {
		b[i] = g.Bounds[i].worse(a[i], b[i])
	}
	return b
}

func (g Goal) text(f figures) string {
	var parts []string
	for i, b := range g.Bounds {
		if b.words == failures.words && f[i] > 0 {
			return b.text(f[i]) // the other figures are not those of the whole load
		}
		parts = append(parts, b.text(f[i]))
	}
	return strings.Join(parts, ", ")
}

func (g Goal) target(f figures) report.Target {
	var goals []string
	met := true
	for i, b := range g.Bounds {
		if b.limit != nil {
			goals, met = append(goals, b.text(*b.limit)), met && b.worse(f[i], *b.limit) == *b.limit
		}
	}
	return report.Target{Work: "`throttle`: " + g.Work, Goal: strings.Join(goals, ", "), Reached: g.text(f), Met: met}
}

// Check compares g with the worst results of s, whose client has Throttles.
func (g Goal) Check(t *testing.T, s Series) report.Target {
	return g.target(g.worst(t, s.With, s))
}

// compare is Check for all g's series, with and without Throttles. It adds a row to table for each.
func (g Goal) compare(t *testing.T, table *report.Table) report.Target {
	var with, without figures
	for _, s := range g.Series {
		a, b := g.worst(t, s.With, s), figures{1}
		if !g.isRelative() {
			s.Repeats = 1 // all those rejections take long to simulate
			b = g.worst(t, s.Without, s)
		}
		table.Add(g.Work, s.Name, g.text(a), g.text(b))
		with, without = g.worse(with, a), g.worse(without, b)
	}
	target := g.target(with)
	if !g.isRelative() {
		target.Reached += ". With no Throttle: " + g.text(without)
	}
	return target
}
