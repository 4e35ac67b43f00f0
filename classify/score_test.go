package classify_test

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudmut/cloudmut/classify"
)

var casesFile = flag.String("cases", "", `score this file, of one {"kind": …, "text": …, "cloud": …} a line, instead of the built-in cases`)

// A labelled case has a text, or else the code and status of an error of AWS's.
type labelled struct {
	Kind, Text, Cloud, Code string
	Status                  int
}

func (c labelled) isBigFour() bool {
	return slices.Contains([]string{"aws", "azure", "google", "gcp", "kubernetes", "k8s"}, strings.ToLower(c.Cloud))
}

type score struct {
	cases, exact, retryRight, harmful int
	resent, resentRight               int // of those judged Busy, Throttled or Propagating: all, and those that do pass
	misses                            []string
}

func (s score) String() string {
	share := func(n int) string { return fmt.Sprintf("%d (%.1f%%)", n, 100*float64(n)/float64(s.cases)) }
	return fmt.Sprintf("%d cases: exact %s, retry or not %s, harmful %s; %d of %d judged busy, throttled or propagating do pass",
		s.cases, share(s.exact), share(s.retryRight), share(s.harmful), s.resentRight, s.resent)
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
		if isRetried(got) && got != "transient" {
			s.resent++
			if isRetried(c.Kind) {
				s.resentRight++
			}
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
		if c.Text == "" && c.Code != "" {
			c.Cloud, c.Text = cmp.Or(c.Cloud, "aws"), awsV2("Call", c.Status, c.Code, "")
		}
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
	all := corpus(t)
	t.Log("all:", scoreOf(all))
	for _, group := range []struct {
		name              string
		bigFour           bool
		exact, retryRight int // percent
	}{
		{"AWS, Azure, Google and Kubernetes", true, 88, 95},
		{"others", false, 80, 88},
	} {
		s := scoreOf(slices.DeleteFunc(slices.Clone(all), func(c labelled) bool { return c.isBigFour() != group.bigFour }))
		if s.cases == 0 {
			continue
		}
		t.Logf("%s: %v", group.name, s)
		for _, miss := range s.misses {
			t.Log(miss)
		}
		assert.GreaterOrEqual(t, 100*s.exact, group.exact*s.cases, "%s: exact", group.name)
		assert.GreaterOrEqual(t, 100*s.retryRight, group.retryRight*s.cases, "%s: retry or not", group.name)
		assert.GreaterOrEqual(t, 100*s.resentRight, 97*s.resent, "%s: sent again rightly", group.name)
		assert.Less(t, 100*s.harmful, s.cases, "%s: harmful", group.name)
	}
}

func TestScoreCountsEachSortOfMistake(t *testing.T) {
	s := scoreOf(readCases(t, strings.NewReader(`
		{"kind": "throttled", "text": "Throttling: right"}
		{"kind": "busy", "text": "Throttling: the wrong kind, but retried"}
		{"kind": "busy", "text": "AccessDenied: not retried"}
		{"kind": "quota", "text": "Throttling: retried in vain"}
		{"kind": "denied", "text": "NoSuchKey: a live resource is forgotten"}`)))
	require.Equal(t, "5 cases: exact 1 (20.0%), retry or not 3 (60.0%), harmful 2 (40.0%); 2 of 3 judged busy, throttled or propagating do pass", s.String())
}

func TestACaseWithNoTextIsAnErrorOfAWSs(t *testing.T) {
	cases := readCases(t, strings.NewReader(`{"kind": "throttled", "code": "SlowDown", "status": 503, "service": "s3"} {"cloud": "vault", "text": "a"}`))
	assert.Equal(t, []bool{true, false}, []bool{cases[0].isBigFour(), cases[1].isBigFour()})
	assert.Empty(t, scoreOf(cases[:1]).misses)
}
