package throttled

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cloudmut/cloudmut/bench/internal/report"
)

// columns names the results of compare.
var columns = []report.Row{
	{Name: "Policy.Throttle", Ours: true},
	{Name: "awssdk.Middleware", Ours: true},
	{Name: "retryable.Do alone"},
	{Name: "Middleware, no Throttles"},
	{Name: "AWS standard"},
	{Name: "AWS adaptive"},
	{Name: "x/time/rate, told the limit"},
}

// compare runs every way on s, with 200 callers.
func compare(t *testing.T, s Scenario) []Result {
	var results []Result
	for _, way := range []Way{Policy.With, AWS.With, Policy.Without, AWS.Without, AWSStandard, AWSAdaptive, s.Told} {
		results = append(results, Run(t, way, s, Usual(200, 1)))
	}
	return results
}

// Measure compares the ways on some kinds of limit.
func Measure(t *testing.T) report.Section {
	header := []string{"Time / rejections / slowest call"}
	for _, c := range columns {
		if c.Ours {
			c.Name = "**`" + c.Name + "`**"
		}
		header = append(header, c.Name)
	}
	section := report.Section{Table: report.Table{header}}
	add := func(s Scenario) []Result {
		results := compare(t, s)
		cells := []string{s.Name}
		for _, r := range results {
			cells = append(cells, r.cell())
		}
		section.Table.Add(cells...)
		return results
	}

	section.Chart = chart(add(EC2Changes), add(Unlimited.Stray()))
	for _, s := range []Scenario{
		EC2Changes.HalvesAndDoubles(), EC2Changes.Charging(), EC2Reads.HotResource(5, 1),
		FixedMinute(300), Sliding(60, 3*time.Minute), Bucket(1, 10), Unlimited.Noisy(0.2),
	} {
		add(s)
	}
	return section
}

// MeasureGoals checks every goal, through each client that it applies to, with and without a Throttle.
func MeasureGoals(t *testing.T) report.Section {
	section := report.Section{Table: report.Table{{"Work", "Through", "With a Throttle, at worst", "With none, at worst"}}}
	for _, g := range slices.Concat(Goals(), ReportedGoals()) {
		section.Targets = append(section.Targets, g.compare(t, &section.Table))
	}
	return section
}

func (r Result) cell() string {
	if r.Failed > usualCalls/10 {
		return "**over 10% failed**"
	}
	if r.Failed > 0 { // its time is not that of the whole load
		return "**" + report.Count(r.Failed) + " failed**"
	}
	return strings.Join([]string{report.Times(r.OverLimit()), report.Number(r.Rejections()), report.Duration(r.Slowest)}, " / ")
}

func chart(bucket, stray []Result) string {
	panel := func(title, subtitle string, results []Result, value func(Result) float64, label func(float64) string) report.Panel {
		p := report.Panel{Title: title, Subtitle: subtitle}
		for _, r := range results {
			p.Values, p.Labels = append(p.Values, value(r)), append(p.Labels, label(value(r)))
		}
		return p
	}
	seconds := func(s float64) string { return report.Number(s) + " s" }
	took := func(r Result) float64 { return r.Took.Seconds() }
	rows := slices.Clone(columns)
	for i, r := range bucket {
		if r.Failed > 0 {
			rows[i].Name += fmt.Sprintf(" (%d failed)", r.Failed)
		}
	}
	const limit = "bucket of 50, 5 a second"
	return report.Chart{
		Title: "200 callers make 2,400 calls to a fake service, in virtual time. Shorter is better.",
		Note:  "* After the opening wave. The AWS retryers have 25 attempts and no retry quota. The client under the middleware is at its defaults.",
		Rows:  rows,
		Panels: []report.Panel{
			panel("Rejections per success*", limit, bucket, Result.Rejections, report.Number),
			panel("Slowest call", limit, bucket, func(r Result) float64 { return r.Slowest.Seconds() }, seconds),
			panel("Total time", limit, bucket, took, seconds),
			panel("Total time", Unlimited.Stray().Name, stray, took, seconds),
		},
	}.SVG()
}
