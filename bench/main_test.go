package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/bench/internal/report"
)

func writePage(t *testing.T, text string) string {
	page := filepath.Join(t.TempDir(), "page.md")
	require.NoError(t, os.WriteFile(page, []byte(text), 0o600))
	return page
}

func TestBadArgumentsFailBeforeAnythingIsMeasured(t *testing.T) {
	for want, args := range map[string]struct {
		only, page string
		rest       []string
	}{
		`unexpected argument "locks"`: {rest: []string{"locks"}},
		`there is no table "lock"`:    {only: "waits,lock"},
		"cannot go with -only":        {only: "waits", page: "page.md"},
		"missing.md":                  {page: filepath.Join(t.TempDir(), "missing.md")},
		"there is no <!-- bench:":     {page: writePage(t, "# No tables\n")},
	} {
		_, err := plan(args.only, args.page, args.rest)
		assert.ErrorContains(t, err, want)
	}
}

func TestOnlyChoosesTablesInTheirUsualOrder(t *testing.T) {
	chosen, err := plan("scaling,waits", "", nil)
	require.NoError(t, err)
	require.Len(t, chosen, 2)
	assert.Equal(t, []string{"waits", "scaling"}, []string{chosen[0].name, chosen[1].name})
}

func TestThePerformancePageHasAPlaceForEveryTable(t *testing.T) {
	chosen, err := plan("", "../docs/reference/benchmarks.md", nil)
	require.NoError(t, err)
	assert.Len(t, chosen, len(sections))
}

func TestThePageGetsWhatWasPrinted(t *testing.T) {
	var printed, places strings.Builder
	blocks, charts := measure(t, &printed, []section{{"one", func(*testing.T) report.Section {
		return report.Section{Table: report.Table{{"Way"}, {"ours"}}, Targets: []report.Target{{Work: "w", Goal: "1", Reached: "2"}}, Chart: "<svg/>"}
	}, true}, {"two", func(*testing.T) report.Section { return report.Section{Table: report.Table{{"only printed"}}} }, false}})
	assert.Contains(t, printed.String(), "only printed")
	for _, name := range []string{machineBlock, "one", targetsBlock} {
		places.WriteString("<!-- bench:" + name + " -->stale<!-- /bench:" + name + " -->\n")
	}
	page := writePage(t, places.String())
	require.NoError(t, rewrite(page, blocks, charts))

	chart, err := os.ReadFile(filepath.Join(filepath.Dir(page), "one.svg"))
	require.NoError(t, err)
	assert.Equal(t, "<svg/>", string(chart))

	written, err := os.ReadFile(page)
	require.NoError(t, err)
	assert.NotContains(t, string(written), "stale")
	for _, want := range []string{"GOMAXPROCS", "| Way |\n|---|\n| ours |\n", "| w | 1 | 2 | **no** |"} {
		assert.Contains(t, printed.String(), want)
		assert.Contains(t, string(written), want)
	}
}
