// Command bench measures cloudmut beside its peers, and prints Markdown tables.
//
//	go run ./bench                               # print every table
//	go run ./bench -only waits,locks             # print some
//	go run ./bench -write docs/reference/benchmarks.md    # also update the page, and the chart beside it
//
// A missed target is printed as missed. The command fails only if a measurement is broken.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cloudmut/cloudmut/bench/internal/locks"
	"github.com/cloudmut/cloudmut/bench/internal/merged"
	"github.com/cloudmut/cloudmut/bench/internal/overhead"
	"github.com/cloudmut/cloudmut/bench/internal/plainhttp"
	"github.com/cloudmut/cloudmut/bench/internal/regions"
	"github.com/cloudmut/cloudmut/bench/internal/report"
	"github.com/cloudmut/cloudmut/bench/internal/scaling"
	"github.com/cloudmut/cloudmut/bench/internal/serial"
	"github.com/cloudmut/cloudmut/bench/internal/throttled"
	"github.com/cloudmut/cloudmut/bench/internal/waits"
)

type section struct {
	name    string
	measure func(*testing.T) report.Section
	onPage  bool // the page has its table, and not only its targets
}

// The order is that of the targets. The last two come last because the heap and goroutines that they leave would slow the others' collections.
var sections = []section{
	{"throttle", throttled.Measure, true},
	{"throttlegoals", throttled.MeasureGoals, false},
	{"http", plainhttp.MeasureLimits, true},
	{"merged", merged.Measure, false},
	{"serial", serial.Measure, false},
	{"waits", waits.Measure, false},
	{"regions", regions.Measure, false},
	{"locks", locks.MeasureTime, true},
	{"requests", plainhttp.MeasureCPU, true},
	{"retry", overhead.MeasureRetry, false},
	{"classify", overhead.MeasureClassify, false},
	{"memory", locks.MeasureMemory, false},
	{"scaling", scaling.Measure, false},
}

const machineBlock, targetsBlock = "machine", "targets"

func main() {
	only := flag.String("only", "", "measure only these `tables`, with commas between: "+strings.Join(names(), ", "))
	page := flag.String("write", "", "replace the tables in this Markdown `file`")
	flag.Parse()
	chosen, err := plan(*only, *page, flag.Args())
	exitOn(err, 2)
	log.SetOutput(io.Discard) // StateChangeConf logs every poll

	// Go's virtual clock is to be had only with a *testing.T, and testing.Main is
	// how a program gets one. Exiting from inside keeps its "PASS" off the tables.
	matchAll := func(_, _ string) (bool, error) { return true, nil }
	testing.Main(matchAll, []testing.InternalTest{{Name: "bench", F: func(t *testing.T) {
		blocks, charts := measure(t, os.Stdout, chosen)
		if *page != "" {
			exitOn(rewrite(*page, blocks, charts), 1)
		}
		os.Exit(0)
	}}}, nil, nil)
}

func exitOn(err error, code int) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(code)
	}
}

func names() []string {
	var all []string
	for _, s := range sections {
		all = append(all, s.name)
	}
	return all
}

// plan checks the arguments before minutes are spent, and returns what to measure.
func plan(only, page string, rest []string) ([]section, error) {
	switch {
	case len(rest) > 0:
		return nil, fmt.Errorf("unexpected argument %q", rest[0])
	case only != "" && page != "":
		return nil, errors.New("-write cannot go with -only: a page's figures come from one run on one machine")
	case page != "":
		blank := map[string]string{machineBlock: "", targetsBlock: ""}
		for _, s := range sections {
			if s.onPage {
				blank[s.name] = ""
			}
		}
		_, err := spliced(page, blank)
		return sections, err
	case only == "":
		return sections, nil
	}
	wanted := strings.Split(only, ",")
	for _, name := range wanted {
		if !slices.Contains(names(), name) {
			return nil, fmt.Errorf("there is no table %q; there are %s", name, strings.Join(names(), ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(sections), func(s section) bool { return !slices.Contains(wanted, s.name) }), nil
}

// measure prints each block as it is ready, and returns the page's blocks and charts by name.
func measure(t *testing.T, w io.Writer, chosen []section) (blocks, charts map[string]string) {
	blocks, charts = map[string]string{}, map[string]string{}
	emit := func(name, text string) {
		blocks[name] = text
		fmt.Fprintf(w, "## %s\n\n%s\n", name, text)
	}
	emit(machineBlock, report.Machine())
	var targets []report.Target
	for _, s := range chosen {
		result := s.measure(t)
		if t.Failed() {
			t.FailNow()
		}
		emit(s.name, result.Table.String())
		if !s.onPage {
			delete(blocks, s.name)
		}
		targets = append(targets, result.Targets...)
		if result.Chart != "" {
			charts[s.name] = result.Chart
		}
	}
	emit(targetsBlock, report.Summary(targets).String())
	return blocks, charts
}

func spliced(page string, blocks map[string]string) (string, error) {
	old, err := os.ReadFile(page)
	if err != nil {
		return "", err
	}
	text, err := report.Splice(string(old), blocks)
	if err != nil {
		return "", fmt.Errorf("%s: %w", page, err)
	}
	return text, nil
}

func rewrite(page string, blocks, charts map[string]string) error {
	text, err := spliced(page, blocks)
	if err != nil {
		return err
	}
	for name, chart := range charts {
		if err := os.WriteFile(filepath.Join(filepath.Dir(page), name+".svg"), []byte(chart), 0o644); err != nil {
			return err
		}
	}
	return os.WriteFile(page, []byte(text), 0o644)
}
