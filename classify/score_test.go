package classify_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/classify"
)

var casesFile = flag.String("cases", "", `score this file, of one {"kind": …, "text": …} a line, instead of the built-in cases`)

type labelled struct{ Kind, Text string }

type score struct {
	cases, exact, retryRight, harmful int
	misses                            []string
}

func (s score) String() string {
	share := func(n int) string { return fmt.Sprintf("%d (%.1f%%)", n, 100*float64(n)/float64(s.cases)) }
	return fmt.Sprintf("%d cases: exact %s, retry or not %s, harmful %s", s.cases, share(s.exact), share(s.retryRight), share(s.harmful))
}

func isRetried(kind string) bool {
	return kind == "busy" || kind == "throttled" || kind == "transient" || kind == "propagating"
}

func scoreOf(cases []labelled) score {
	s := score{cases: len(cases)}
	for _, c := range cases {
		v := classify.Of(errors.New(c.Text))
		got := v.Kind.String()
		if isRetried(got) == isRetried(c.Kind) {
			s.retryRight++
		}
		if got == c.Kind {
			s.exact++
			continue
		}
		note := ""
		if got == "notfound" || isRetried(got) && !isRetried(c.Kind) {
			s.harmful++
			note = ", harmful"
		}
		s.misses = append(s.misses, fmt.Sprintf("want %s, got %s (%s%s): %q", c.Kind, got, v.Reason, note, c.Text))
	}
	return s
}

func readCases(t testing.TB, r io.Reader) (cases []labelled) {
	t.Helper()
	for d := json.NewDecoder(bufio.NewReader(r)); d.More(); {
		var c labelled
		require.NoError(t, d.Decode(&c))
		cases = append(cases, c)
	}
	require.NotEmpty(t, cases)
	return cases
}

// corpus returns the cases of the -cases file, or else the built-in ones.
func corpus(t testing.TB) []labelled {
	t.Helper()
	if *casesFile == "" {
		return builtInCases()
	}
	f, err := os.Open(*casesFile)
	require.NoError(t, err)
	defer f.Close()
	return readCases(t, f)
}

func TestAccuracyMeetsItsTargets(t *testing.T) {
	s := scoreOf(corpus(t))
	t.Log(s)
	for _, miss := range s.misses {
		t.Log(miss)
	}
	require.GreaterOrEqual(t, 100*s.exact, 85*s.cases, "exact")
	require.GreaterOrEqual(t, 100*s.retryRight, 90*s.cases, "retry or not")
	require.LessOrEqual(t, 100*s.harmful, 3*s.cases, "harmful")
}

func TestScoreCountsEachSortOfMistake(t *testing.T) {
	s := scoreOf(readCases(t, strings.NewReader(`
		{"kind": "throttled", "text": "Throttling: right"}
		{"kind": "busy", "text": "Throttling: the wrong kind, but retried"}
		{"kind": "busy", "text": "AccessDenied: not retried"}
		{"kind": "quota", "text": "Throttling: retried in vain"}
		{"kind": "denied", "text": "NoSuchKey: a live resource is forgotten"}`)))
	require.Equal(t, "5 cases: exact 1 (20.0%), retry or not 3 (60.0%), harmful 2 (40.0%)", s.String())
}
